/* Each type maps its two ends to whole numbers, and the numbers between back to text. */
#include "plan/split/interpolate.h"

#include "plan/db/database.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef __int128 wide;

enum { MOST_DIGITS = 33, EXTRA_DECIMALS = 3, TEXT_PLACES = 8, HEX_PLACES = 15, PRINTABLE = '~' - ' ' + 1 };
#define DAY_MICROSECONDS (G_GINT64_CONSTANT(86400) * G_USEC_PER_SEC)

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

/* Takes text. */
static void store(const job *j, size_t index, char *text)
{
    j->cuts[index] = strdup(text);
    g_free(text);
}

static size_t decimals_of(const char *number)
{
    const char *point = strchr(number, '.');
    return point != NULL ? strlen(point + 1) : 0;
}

static bool parse_scaled(const char *number, size_t scale, wide *out)
{
    size_t digits = scale - decimals_of(number);

    *out = 0;
    for (const char *c = number + strspn(number, "+-"); *c != '\0'; c++) {
        if (*c != '.' && (!g_ascii_isdigit(*c) || ++digits > MOST_DIGITS))
            return false;
        if (*c != '.')
            *out = *out * 10 + (*c - '0');
    }
    for (size_t i = decimals_of(number); i < scale; i++)
        *out *= 10;
    *out = number[0] == '-' ? -*out : *out;
    return true;
}

static char *format_scaled(wide value, size_t scale)
{
    GString *text = g_string_new(NULL);

    for (wide rest = value < 0 ? -value : value, place = 0; rest > 0 || place <= (wide)scale;
         rest /= 10, place++) {
        if (place == (wide)scale && text->len > 0)
            g_string_prepend_c(text, '.');
        if (place >= (wide)scale || text->len > 0 || rest % 10 != 0)
            g_string_prepend_c(text, (char)('0' + (int)(rest % 10)));
    }
    if (value < 0)
        g_string_prepend_c(text, '-');
    return g_string_free(text, FALSE);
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
            store(j, i, format_scaled(cut_at(low, high, i, j->parts), scale));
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
        store(j, i, g_strdup(g_ascii_dtostr(text, sizeof text, last)));
    }
    return true;
}

typedef struct {
    int64_t local;  /* microseconds on its own clock since the day before 0001-01-01, or since midnight */
    int64_t offset; /* microseconds east */
    bool has_date, has_time;
    char separator;
    char zone[8]; /* as written */
} moment;

static int64_t matched_number(const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    return text != NULL ? g_ascii_strtoll(text, NULL, 10) : 0;
}

static bool parse_moment(const char *text, moment *out)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^(?:(\\d{4})-(\\d\\d)-(\\d\\d))?([ "
                    "T])?(?:(\\d\\d):(\\d\\d)(?::(\\d\\d)(\\.\\d+)?)?(Z|([-+]\\d\\d):?(\\d\\d)?)?)?\\z",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GDate date;

    if (!g_regex_match(pattern, text, 0, &match))
        return false;
    g_autofree char *fraction = g_match_info_fetch(match, 8);
    g_autofree char *zone = g_match_info_fetch(match, 9);
    *out = (moment){.has_date = strlen(text) >= 10 && text[4] == '-',
                    .has_time = strchr(text, ':') != NULL,
                    .separator = strchr(text, 'T') != NULL ? 'T' : ' '};
    g_strlcpy(out->zone, zone != NULL ? zone : "", sizeof out->zone);
    out->offset =
        (matched_number(match, 10) * 60 + matched_number(match, 11) * (out->zone[0] == '-' ? -1 : 1)) * 60 *
        G_USEC_PER_SEC;
    out->local =
        ((matched_number(match, 5) * 60 + matched_number(match, 6)) * 60 + matched_number(match, 7)) *
            G_USEC_PER_SEC +
        (fraction != NULL ? llround(g_ascii_strtod(fraction, NULL) * G_USEC_PER_SEC) : 0);
    if (!out->has_date)
        return out->has_time;

    const GDateDay day = (GDateDay)matched_number(match, 3);
    const GDateMonth month = (GDateMonth)matched_number(match, 2);
    const GDateYear year = (GDateYear)matched_number(match, 1);
    if (!g_date_valid_dmy(day, month, year))
        return false;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, day, month, year);
    out->local += g_date_get_julian(&date) * DAY_MICROSECONDS;
    return true;
}

static char *format_moment(const moment *like, int64_t local, bool with_time)
{
    const int64_t time = like->has_date ? local % DAY_MICROSECONDS : local, seconds = time / G_USEC_PER_SEC;
    GString *text = g_string_new(NULL);
    GDate date;

    if (like->has_date) {
        g_date_clear(&date, 1);
        g_date_set_julian(&date, (guint32)(local / DAY_MICROSECONDS));
        g_string_printf(text, "%04d-%02d-%02d", g_date_get_year(&date), (int)g_date_get_month(&date),
                        g_date_get_day(&date));
    }
    if (with_time && like->has_date)
        g_string_append_c(text, like->separator);
    if (with_time) {
        g_string_append_printf(text, "%02" PRId64 ":%02" PRId64 ":%02" PRId64, seconds / 3600,
                               seconds / 60 % 60, seconds % 60);
        if (time % G_USEC_PER_SEC != 0)
            g_string_append_printf(text, ".%06" PRId64, time % G_USEC_PER_SEC);
        g_string_append(text, like->zone);
    }
    return g_string_free(text, FALSE);
}

static bool cut_moments(const job *j, partread_kind kind)
{
    moment low, high;

    if (!parse_moment(j->low, &low) || !parse_moment(j->high, &high) || low.has_date != high.has_date ||
        (kind == PARTREAD_KIND_TIME && low.has_date) ||
        ((kind == PARTREAD_KIND_DATE || kind == PARTREAD_KIND_TIMESTAMP) && !low.has_date))
        return false;
    if (low.zone[0] != '\0' && high.zone[0] != '\0')
        high.local += low.offset - high.offset;
    const bool with_time =
        kind == PARTREAD_KIND_TIMESTAMP || (kind != PARTREAD_KIND_DATE && (low.has_time || high.has_time));
    /* Whole seconds read better, where the span is wide enough for them. */
    const int64_t unit = !with_time ? DAY_MICROSECONDS
                         : (high.local - low.local) / G_USEC_PER_SEC > 100 * (int64_t)j->parts
                             ? G_USEC_PER_SEC
                             : 1;
    for (size_t i = 0; low.local <= high.local && i + 1 < j->parts; i++)
        store(j, i,
              format_moment(&low, (int64_t)cut_at(low.local / unit, high.local / unit, i, j->parts) * unit,
                            with_time));
    return low.local <= high.local;
}

/* The hex digits of a UUID or of bytes, or NULL. */
static char *hex_digits(const char *text)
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
    g_autofree char *low = hex_digits(j->low);
    g_autofree char *high = hex_digits(j->high);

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
        store(j, i, g_string_free(is_uuid ? text : g_string_prepend(text, "\\x"), FALSE));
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
        store(j, i, g_string_free(text, FALSE));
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
