/* Each type maps its two ends to whole numbers, and the numbers between back to text. */
#include "plan/split/interpolate.h"

#include "base/value/exact.h"
#include "base/value/moment.h"
#include "plan/db/database.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 33, EXTRA_DECIMALS = 3, TEXT_PLACES = 8, HEX_PLACES = 15, PRINTABLE = '~' - ' ' + 1 };

typedef struct {
    const char *low, *high;
    size_t parts;
    char **cuts;
} job;

/* Both ends count, so that 0 to 99 in four gives 25, 50 and 75. */
static wide cut_at(wide low, wide high, size_t index, size_t parts)
{
    return low + (high - low + 1) * (wide)(index + 1) / (wide)parts;
}

static size_t decimals_of(const char *number)
{
    const char *point = strchr(number, '.');
    return point != NULL ? strlen(point + 1) : 0;
}

/* Nodes cut by themselves, so which numbers go this way must not change. */
static bool parse_scaled(const char *number, size_t scale, wide *out)
{
    const char *digits = number + strspn(number, "+-");
    cell value = {0};
    const bool is_read = strpbrk(number, "eE") == NULL && strcspn(digits, ".") + scale <= MOST_DIGITS &&
                         exact_read(number, strlen(number), &value) && exact_rescale(&value, (int32_t)scale);

    *out = value.digits;
    return is_read;
}

static char *format_scaled(wide digits, size_t scale)
{
    char room[EXACT_ROOM + 1] = "";
    cell value = cell_exact(digits, (int32_t)scale);

    exact_trim(&value, 0);
    return g_strdup(exact_write(&value, room + EXACT_ROOM));
}

static bool cut_numbers(const job *j, bool is_whole)
{
    const size_t given = MAX(decimals_of(j->low), decimals_of(j->high));
    const size_t scale = is_whole && given == 0 ? 0 : given + EXTRA_DECIMALS;
    wide low = 0, high = 0;

    if (!text_is_number(j->low) || !text_is_number(j->high))
        return false;
    if (parse_scaled(j->low, scale, &low) && parse_scaled(j->high, scale, &high)) {
        for (size_t i = 0; low <= high && i + 1 < j->parts; i++)
            j->cuts[i] = format_scaled(cut_at(low, high, i, j->parts), scale);
        return low <= high;
    }

    const double from = g_ascii_strtod(j->low, NULL), to = g_ascii_strtod(j->high, NULL);
    double last = from;
    if (!isfinite(from) || !isfinite(to) || from > to)
        return false;
    for (size_t i = 0; i + 1 < j->parts; i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        const double share = (double)(i + 1) / (double)j->parts;
        last = MAX(last, from * (1 - share) + to * share);
        j->cuts[i] = g_strdup(g_ascii_dtostr(text, sizeof text, last));
    }
    return true;
}

typedef struct {
    int64_t local;  /* microseconds on its own clock since 0001-01-01, or since midnight */
    int64_t offset; /* microseconds east */
    bool has_date, has_time;
    const char *separator, *zone; /* as written */
} bound;

static bool parse_moment(const char *text, bound *out)
{
    const char *time = strchr(text, ':');
    moment local = {0}, utc = {0};

    *out = (bound){.has_date = strlen(text) >= 10 && text[4] == '-',
                   .has_time = time != NULL,
                   .separator = strchr(text, 'T') != NULL ? "T" : " ",
                   .zone = time != NULL ? time + strcspn(time, "Z+-") : ""};
    if (!g_regex_match_simple(
            "^(\\d{4}-\\d\\d-\\d\\d)?[ T]?(\\d\\d:\\d\\d[\\d:.]*(Z|[-+]\\d\\d(:?\\d\\d)?)?)?\\z", text,
            G_REGEX_RAW, 0))
        return false;
    g_autofree char *midnight = g_strconcat("1970-01-01 00:00", out->zone, NULL);
    const size_t size = strlen(text) - strlen(out->zone);
    if (moment_read(midnight, strlen(midnight), &utc) != MOMENT_FINITE ||
        !(out->has_date ? moment_read(text, size, &local) == MOMENT_FINITE
                        : moment_read_time(text, size, &local)))
        return false;
    out->offset = -(utc.days * DAY_MICROS + utc.micros);
    out->local = (out->has_date ? local.days - FIRST_COMMON_DAY : 0) * DAY_MICROS + local.micros;
    return true;
}

static char *format_moment(const bound *like, int64_t local, bool with_time)
{
    char date[MOMENT_ROOM] = "", time[MOMENT_ROOM] = "";

    if (like->has_date)
        moment_write_date(MIN(FIRST_COMMON_DAY + local / DAY_MICROS, LAST_COMMON_DAY), date);
    if (with_time)
        moment_write_time(like->has_date ? local % DAY_MICROS : local, time);
    return g_strconcat(date, with_time && like->has_date ? like->separator : "", time,
                       with_time ? like->zone : "", NULL);
}

static bool cut_moments(const job *j, partread_kind kind)
{
    bound low, high;

    if (!parse_moment(j->low, &low) || !parse_moment(j->high, &high) || low.has_date != high.has_date ||
        (kind == PARTREAD_KIND_TIME && low.has_date) ||
        ((kind == PARTREAD_KIND_DATE || kind == PARTREAD_KIND_TIMESTAMP) && !low.has_date))
        return false;
    if (low.zone[0] != '\0' && high.zone[0] != '\0')
        high.local += low.offset - high.offset;
    const bool with_time =
        kind == PARTREAD_KIND_TIMESTAMP || (kind != PARTREAD_KIND_DATE && (low.has_time || high.has_time));
    /* Whole seconds read better, where the span is wide enough for them. */
    const int64_t unit = !with_time ? DAY_MICROS
                         : (high.local - low.local) / G_USEC_PER_SEC > 100 * (int64_t)j->parts
                             ? G_USEC_PER_SEC
                             : 1;
    for (size_t i = 0; low.local <= high.local && i + 1 < j->parts; i++)
        j->cuts[i] = format_moment(
            &low, (int64_t)cut_at(low.local / unit, high.local / unit, i, j->parts) * unit, with_time);
    return low.local <= high.local;
}

/* The hex digits of a UUID or of bytes, or NULL. */
static char *digits_of(const char *text)
{
    g_autoptr(GString) digits = g_string_new(NULL);

    for (const char *c = g_str_has_prefix(text, "\\x") ? text + 2 : text; *c != '\0'; c++) {
        if (g_ascii_isxdigit(*c))
            g_string_append_c(digits, g_ascii_tolower(*c));
        else if (*c != '-')
            return NULL;
    }
    return g_strdup(digits->str);
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;

    while (a[length] != '\0' && a[length] == b[length])
        length++;
    return length;
}

/* The first places characters as a number. Past its end a string reads as zeros. */
static wide places_value(const char *text, size_t places, bool is_hex)
{
    wide value = 0;

    for (size_t i = 0; i < places; i++, text += *text != '\0') {
        const int digit = *text == '\0' ? 0
                          : is_hex      ? g_ascii_xdigit_value(*text)
                                        : CLAMP((unsigned char)*text - ' ', 0, PRINTABLE - 1);
        value = value * (is_hex ? 16 : PRINTABLE) + digit;
    }
    return value;
}

static bool cut_hex(const job *j, bool is_uuid)
{
    g_autofree char *low = digits_of(j->low);
    g_autofree char *high = digits_of(j->high);

    if (low == NULL || high == NULL || strcmp(low, high) > 0 ||
        (is_uuid && (strlen(low) != 32 || strlen(high) != 32)))
        return false;
    const size_t common = common_length(low, high);
    const size_t places =
        is_uuid ? MIN((size_t)HEX_PLACES, 32 - common) : HEX_PLACES - (HEX_PLACES + common) % 2;
    for (size_t i = 0; i + 1 < j->parts; i++) {
        const wide value = cut_at(places_value(low + common, places, true),
                                  places_value(high + common, places, true), i, j->parts);
        GString *text = g_string_new_len(low, (gssize)common);
        if (places > 0)
            g_string_append_printf(text, "%0*" PRIx64, (int)places, (uint64_t)value);
        while (is_uuid && text->len < 32)
            g_string_append_c(text, '0');
        for (gssize dash = 8; is_uuid && dash <= 23; dash += 5)
            g_string_insert_c(text, dash, '-');
        j->cuts[i] = g_string_free(is_uuid ? text : g_string_prepend(text, "\\x"), FALSE);
    }
    return true;
}

static bool cut_words(const job *j)
{
    size_t common = common_length(j->low, j->high);

    if (!g_utf8_validate(j->low, -1, NULL) || !g_utf8_validate(j->high, -1, NULL) ||
        strcmp(j->low, j->high) > 0)
        return false;
    while (common > 0 && (j->high[common] & 0xc0) == 0x80)
        common--;
    const char *low = j->low + common, *high = j->high + common;
    const gunichar first = g_utf8_get_char(low), last = g_utf8_get_char(high);
    const wide from = places_value(low, TEXT_PLACES, false),
               to = MAX(from, places_value(high, TEXT_PLACES, false));

    for (size_t i = 0; i + 1 < j->parts; i++) {
        GString *text = g_string_new_len(j->low, (gssize)common);
        if (last > '~') {
            const gunichar letter = (gunichar)cut_at(MAX(first, ' '), last, i, j->parts);
            g_string_append_unichar(text, g_unichar_validate(letter) ? letter : 0xe000);
        } else {
            for (wide rest = cut_at(from, to, i, j->parts); text->len < common + TEXT_PLACES;
                 rest /= PRINTABLE)
                g_string_insert_c(text, (gssize)common, (char)(' ' + (int)(rest % PRINTABLE)));
        }
        j->cuts[i] = g_string_free(text, FALSE);
    }
    return true;
}

bool interpolate(partread_kind kind, const char *low, const char *high, size_t parts, char **cuts)
{
    const job j = {low, high, parts, cuts};

    switch (kind) {
    case PARTREAD_KIND_INTEGER:
    case PARTREAD_KIND_DECIMAL:
    case PARTREAD_KIND_FLOAT:
        return cut_numbers(&j, kind == PARTREAD_KIND_INTEGER);
    case PARTREAD_KIND_DATE:
    case PARTREAD_KIND_TIME:
    case PARTREAD_KIND_TIMESTAMP:
        return cut_moments(&j, kind);
    case PARTREAD_KIND_UUID:
    case PARTREAD_KIND_BINARY:
        return cut_hex(&j, kind == PARTREAD_KIND_UUID);
    case PARTREAD_KIND_ANY:
        if (text_is_number(low) && text_is_number(high))
            return cut_numbers(&j, true);
        return cut_moments(&j, kind) || cut_words(&j);
    case PARTREAD_KIND_TEXT:
        return cut_moments(&j, kind) || cut_words(&j);
    default:
        return false;
    }
}
