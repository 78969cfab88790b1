/* canonical_json.c - one spelling for a JSON document. Jansson would round its numbers. */
#include "base/bytes.h"
#include "rows/compare/canonical.h"

#include <stdlib.h>

enum { DEEPEST = 200, ESCAPE_DIGITS = 4, FIRST_HIGH = 0xD800, FIRST_LOW = 0xDC00, PAST_LOW = 0xE000 };

typedef struct {
    const char *at, *end;
    byte_buffer *to;
} json_rewriter;

typedef struct {
    const uint8_t *text;
    size_t start, name_size, size;
} json_member;

static bool put_value(json_rewriter *w, uint32_t depth);

static void skip_space(json_rewriter *w)
{
    while (w->at < w->end && (*w->at == ' ' || *w->at == '\n' || *w->at == '\t' || *w->at == '\r'))
        w->at++;
}

static bool take(json_rewriter *w, char wanted)
{
    skip_space(w);
    if (w->at == w->end || *w->at != wanted)
        return false;
    w->at++;
    return true;
}

static bool read_unit(const char *at, const char *end, gunichar *unit)
{
    if (end - at < 2 + ESCAPE_DIGITS || at[0] != '\\' || at[1] != 'u')
        return false;
    *unit = 0;
    for (size_t n = 2; n < 2 + ESCAPE_DIGITS; n++) {
        if (!g_ascii_isxdigit(at[n]))
            return false;
        *unit = *unit << 4 | (gunichar)g_ascii_xdigit_value(at[n]);
    }
    return true;
}

static bool take_escape(json_rewriter *w, gunichar *character)
{
    static const char letters[] = "\"\\/bfnrt", meant[] = "\"\\/\b\f\n\r\t";
    const char *known = w->end - w->at > 1 ? memchr(letters, w->at[1], sizeof letters - 1) : NULL;
    gunichar low = 0;

    if (known != NULL) {
        *character = (gunichar)meant[known - letters];
        w->at += 2;
        return true;
    }
    if (!read_unit(w->at, w->end, character))
        return false;
    w->at += 2 + ESCAPE_DIGITS;
    if (*character >= FIRST_HIGH && *character < FIRST_LOW && read_unit(w->at, w->end, &low) &&
        low >= FIRST_LOW && low < PAST_LOW) {
        *character = 0x10000 + ((*character - FIRST_HIGH) << 10) + (low - FIRST_LOW);
        w->at += 2 + ESCAPE_DIGITS;
    }
    return true;
}

/* Follows its opening quote. Only what has to be escaped stays so. */
static bool put_string(json_rewriter *w)
{
    buffer_append_byte(w->to, '"');
    for (;;) {
        const char *start = w->at;
        char spelled[8];
        gunichar character = 0;

        while (w->at < w->end && *w->at != '"' && *w->at != '\\')
            w->at++;
        buffer_append(w->to, start, (size_t)(w->at - start));
        if (w->at < w->end && *w->at == '"') {
            buffer_append_byte(w->to, (uint8_t)*w->at++);
            return true;
        }
        if (!take_escape(w, &character))
            return false;
        const bool is_special = character < ' ' || character == '"' || character == '\\' ||
                                (character >= FIRST_HIGH && character < PAST_LOW);
        buffer_append(w->to, spelled,
                      (size_t)(is_special ? g_snprintf(spelled, sizeof spelled, "\\u%04x", character)
                                          : g_unichar_to_utf8(character, spelled)));
    }
}

static bool put_word(json_rewriter *w)
{
    static const char *const words[] = {"true", "false", "null"};
    const char *start = w->at;

    while (w->at < w->end && (g_ascii_isalnum(*w->at) || *w->at == '-' || *w->at == '+' || *w->at == '.'))
        w->at++;
    const size_t size = (size_t)(w->at - start);
    for (size_t n = 0; n < G_N_ELEMENTS(words); n++) {
        if (size == strlen(words[n]) && memcmp(start, words[n], size) == 0) {
            buffer_append(w->to, start, size);
            return true;
        }
    }
    return size > 0 && g_ascii_isdigit(w->at[-1]) &&
           canonical_put_number(&(canonical_form){0}, start, size, w->to);
}

static bool put_array(json_rewriter *w, uint32_t depth)
{
    buffer_append_byte(w->to, '[');
    for (bool is_first = true; !take(w, ']'); is_first = false) {
        if (!is_first && !take(w, ','))
            return false;
        buffer_append(w->to, ",", !is_first);
        if (!put_value(w, depth))
            return false;
    }
    buffer_append_byte(w->to, ']');
    return true;
}

static int compare_names(const json_member *a, const json_member *b)
{
    return a->name_size != b->name_size ? (a->name_size > b->name_size) - (a->name_size < b->name_size)
                                        : memcmp(a->text, b->text, a->name_size);
}

static int compare_members(const void *first, const void *second)
{
    const json_member *a = first, *b = second;
    const int order = compare_names(a, b);

    return order != 0 ? order : (a->start > b->start) - (a->start < b->start);
}

/* Of two members with one name the later counts, as it does in the databases. */
static void put_sorted(byte_buffer *to, size_t start, json_member *members, size_t count)
{
    g_auto(byte_buffer) copy = {0};

    buffer_append(&copy, to->data + start, to->size - start);
    to->has_failed = to->has_failed || copy.has_failed;
    if (to->has_failed)
        return;
    for (size_t n = 0; n < count; n++)
        members[n].text = copy.data + (members[n].start - start);
    qsort(members, count, sizeof *members, compare_members);
    to->size = start;
    for (size_t n = 0; n < count; n++) {
        if (n + 1 < count && compare_names(&members[n], &members[n + 1]) == 0)
            continue;
        buffer_append(to, ",", to->size > start);
        buffer_append(to, members[n].text, members[n].size);
    }
}

static bool put_object(json_rewriter *w, uint32_t depth)
{
    g_auto(byte_buffer) members = {0};

    buffer_append_byte(w->to, '{');
    const size_t start = w->to->size;
    while (!take(w, '}')) {
        json_member member = {.start = w->to->size};
        if ((member.start > start && !take(w, ',')) || !take(w, '"') || !put_string(w) || !take(w, ':'))
            return false;
        member.name_size = w->to->size - member.start;
        buffer_append_byte(w->to, ':');
        if (!put_value(w, depth))
            return false;
        member.size = w->to->size - member.start;
        buffer_append(&members, &member, sizeof member);
    }
    w->to->has_failed = w->to->has_failed || members.has_failed;
    if (members.size > sizeof(json_member))
        put_sorted(w->to, start, (json_member *)(void *)members.data, members.size / sizeof(json_member));
    buffer_append_byte(w->to, '}');
    return true;
}

static bool put_value(json_rewriter *w, uint32_t depth)
{
    if (depth == DEEPEST)
        return false;
    return take(w, '{')   ? put_object(w, depth + 1)
           : take(w, '[') ? put_array(w, depth + 1)
           : take(w, '"') ? put_string(w)
                          : put_word(w);
}

bool canonical_put_json(const char *text, size_t size, byte_buffer *to)
{
    json_rewriter w = {text, text + size, to};

    if (!put_value(&w, 0))
        return false;
    skip_space(&w);
    return w.at == w.end;
}
