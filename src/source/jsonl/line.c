#include "source/jsonl/line.h"

#include "base/bytes.h"
#include "base/limits.h"
#include "base/value/utf8.h"

enum { MOST_NESTING = 1000, HIGH_HALF = 0xD800, LOW_HALF = 0xDC00, HALF_MASK = 0xFC00, ESCAPE_BYTES = 6 };

/* Each call that returns false leaves it at the fault. */
typedef struct {
    const char *at, *end;
    const char *why; /* where there is more to say than that it is no JSON */
} scanner;

INLINE char peek(const scanner *self)
{
    return (char)(self->at < self->end ? *self->at : '\0');
}

INLINE void skip_spaces(scanner *self)
{
    for (char c; (c = peek(self)) <= ' ' && (c == ' ' || c == '\t' || c == '\r');)
        self->at++;
}

INLINE bool take(scanner *self, char wanted)
{
    const bool is_there = peek(self) == wanted;

    self->at += is_there;
    return is_there;
}

/* With any spaces before it. */
INLINE bool take_mark(scanner *self, char wanted)
{
    skip_spaces(self);
    return take(self, wanted);
}

INLINE bool take_word(scanner *self, const char *word)
{
    const bool is_there =
        (size_t)(self->end - self->at) >= strlen(word) && memcmp(self->at, word, strlen(word)) == 0;

    self->at += is_there ? strlen(word) : 0;
    return is_there;
}

INLINE bool take_digits(scanner *self)
{
    const char *start = self->at;

    while ((uint8_t)(peek(self) - '0') < 10)
        self->at++;
    return self->at > start;
}

/* What \uXXXX says, or -1. */
static int32_t code_at(const char *at, const char *end)
{
    if (end - at < ESCAPE_BYTES || at[0] != '\\' || at[1] != 'u')
        return -1;
    for (size_t n = 2; n < ESCAPE_BYTES; n++)
        if (!g_ascii_isxdigit(at[n]))
            return -1;
    return hex_byte(at + 2) << 8 | hex_byte(at + 4);
}

static bool take_escape(scanner *self, gunichar *out)
{
    static const char letters[] = "\"\\/bfnrt", meant[] = "\"\\/\b\f\n\r\t";
    const char *known = self->end - self->at > 1 ? memchr(letters, self->at[1], sizeof letters - 1) : NULL;

    if (known != NULL) {
        *out = (gunichar)meant[known - letters];
        self->at += 2;
        return true;
    }
    const int32_t code = code_at(self->at, self->end);
    if (code < 0)
        return false;
    const int32_t low = (code & HALF_MASK) == HIGH_HALF ? code_at(self->at + ESCAPE_BYTES, self->end) : -1;
    const bool is_pair = low >= 0 && (low & HALF_MASK) == LOW_HALF;
    if (!is_pair && code >= HIGH_HALF && code < 0xE000) {
        self->why = "has half of a surrogate pair, which is not a character,";
        return false;
    }
    *out = (gunichar)(is_pair ? 0x10000 + ((code - HIGH_HALF) << 10) + low - LOW_HALF : code);
    self->at += is_pair ? 2 * ESCAPE_BYTES : ESCAPE_BYTES;
    return true;
}

/* After its first quote. */
INLINE bool take_string(scanner *self, bool *has_escapes)
{
    const uint64_t ones = UINT64_MAX / 255;
    gunichar unused;

    for (;;) {
        for (uint64_t marks = 0; marks == 0 && self->end - self->at >= 8;) {
            const uint64_t word = load_le64(self->at);
            marks = ((word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones)) &
                    ~word & ones << 7;
            self->at += marks != 0 ? __builtin_ctzll(marks) / 8 : 8;
        }
        const char c = peek(self);
        *has_escapes |= c == '\\';
        if ((uint8_t)c < ' ' || (c == '\\' && !take_escape(self, &unused)))
            return false;
        self->at += c != '\\';
        if (c == '"')
            return true;
    }
}

INLINE bool take_number(scanner *self, bool is_top, json_kind *kind)
{
    const bool is_negative = take(self, '-');

    *kind = TOKEN_IS_NOT_FINITE;
    if (!take(self, '0') && !take_digits(self))
        return is_top && (take_word(self, "Infinity") || (!is_negative && take_word(self, "NaN")));
    *kind = take(self, '.') ? TOKEN_IS_FRACTION : TOKEN_IS_WHOLE;
    if (*kind == TOKEN_IS_FRACTION && !take_digits(self))
        return false;
    if (!take(self, 'e') && !take(self, 'E'))
        return true;
    *kind = TOKEN_IS_SCIENTIFIC;
    self->at += peek(self) == '+' || peek(self) == '-';
    return take_digits(self);
}

static bool take_parts(scanner *self, char closer, uint32_t depth);

INLINE bool take_value(scanner *self, uint32_t depth, json_token *out)
{
    skip_spaces(self);
    const char first = peek(self);
    bool is_sound = false;

    *out = (json_token){self->at, .kind = first == 'n' ? TOKEN_IS_NULL : TOKEN_IS_TRUTH};
    if (first == '"' || first == '[' || first == '{') {
        self->at++;
        out->kind = first == '"' ? TOKEN_IS_STRING : first == '[' ? TOKEN_IS_ARRAY : TOKEN_IS_OBJECT;
        is_sound = first == '"' ? take_string(self, &out->has_escapes)
                                : take_parts(self, first == '[' ? ']' : '}', depth + 1);
    } else if (first >= 'a') {
        is_sound = take_word(self, "null") || take_word(self, "true") || take_word(self, "false");
    } else {
        is_sound = take_number(self, depth == 0, &out->kind);
    }
    out->size = (size_t)(self->at - out->text);
    return is_sound;
}

static bool take_parts(scanner *self, char closer, uint32_t depth)
{
    json_token part = {0};

    if (depth > MOST_NESTING) {
        self->why = "is nested deeper than the limit of 1,000";
        return false;
    }
    if (take_mark(self, closer))
        return true;
    do {
        if (closer == '}' &&
            !(take_mark(self, '"') && take_string(self, &part.has_escapes) && take_mark(self, ':')))
            return false;
        if (!take_value(self, depth, &part))
            return false;
    } while (take_mark(self, ','));
    return take(self, closer);
}

bool token_next_element(const json_token *array, const char **at, json_token *out)
{
    scanner from = {*at != NULL ? *at : array->text + 1, array->text + array->size, NULL};

    take_mark(&from, ',');
    const bool is_there = take_value(&from, 1, out);
    *at = from.at;
    return is_there;
}

partread_field token_text(const json_token *token, arena *memory)
{
    if (token->kind != TOKEN_IS_STRING)
        return (partread_field){token->text, token->size, PARTREAD_FIELD_TEXT};
    if (!token->has_escapes)
        return (partread_field){token->text + 1, token->size - 2, PARTREAD_FIELD_TEXT};
    char *const start = arena_bytes(memory, token->size), *to = start;
    gunichar meant = 0;
    for (scanner from = {token->text + 1, token->text + token->size - 1, NULL}; from.at < from.end;) {
        if (*from.at == '\\' && take_escape(&from, &meant))
            to += g_unichar_to_utf8(meant, to);
        else
            *to++ = *from.at++;
    }
    return (partread_field){start, (size_t)(to - start), PARTREAD_FIELD_TEXT};
}

/* Returns NULL, or why it cannot name a column. */
static const char *find_key(line_parser *self, const partread_field *name, uint32_t *place)
{
    const char *text = arena_text(&self->scratch, name->data, name->size);

    if (self->places == NULL)
        self->places = g_hash_table_new(g_str_hash, g_str_equal);
    if (strlen(text) < name->size)
        return "has a key with a zero byte";
    if ((*place = GPOINTER_TO_UINT(g_hash_table_lookup(self->places, text)) - 1) != UINT32_MAX)
        return NULL;
    if (self->key_count == LIMIT_COLUMNS)
        return "brings more keys than the limit of 20,000 columns";
    if (self->key_count == self->capacity) {
        self->capacity = 2 * self->capacity + 16;
        self->keys = g_renew(json_key, self->keys, self->capacity);
        self->members = g_renew(json_token, self->members, self->capacity);
    }
    self->keys[ *place = self->key_count++] =
        (json_key){arena_text(&self->names, text, name->size), .size = name->size};
    g_hash_table_insert(self->places, (char *)self->keys[*place].name, GUINT_TO_POINTER(self->key_count));
    return NULL;
}

/* Most lines have the keys of the one before, in the same order. */
INLINE const char *add_member(line_parser *self, const json_token *key, json_token value)
{
    const partread_field name = token_text(key, &self->scratch);
    const uint32_t before = self->count > 0 ? self->members[self->count - 1].key : 0;
    const char *why = NULL;

    value.key = self->count > 0 ? self->keys[before].follower : self->first;
    if (G_UNLIKELY(value.key >= self->key_count || self->keys[value.key].size != name.size ||
                   memcmp(self->keys[value.key].name, name.data, name.size) != 0)) {
        if ((why = find_key(self, &name, &value.key)) != NULL)
            return why;
        *(self->count > 0 ? &self->keys[before].follower : &self->first) = value.key;
    }
    if (G_UNLIKELY(self->keys[value.key].line == self->lines)) {
        g_autofree char *shown = g_utf8_make_valid(name.data, (gssize)MIN(name.size, 60));
        g_snprintf(self->reason, sizeof self->reason, "has the key %s twice", shown);
        return self->reason;
    }
    self->keys[value.key].line = self->lines;
    self->members[self->count++] = value;
    return NULL;
}

static const char *refuse(line_parser *self, const scanner *from, const char *text)
{
    if (from->at == from->end && from->why == NULL)
        return "ends inside its object, so the file is cut short or does not have one object on each line";
    g_snprintf(self->reason, sizeof self->reason, "%s at its byte %zu",
               from->why != NULL ? from->why : "is not JSON", (size_t)(from->at - text) + 1);
    return self->reason;
}

const char *line_parse(line_parser *self, const char *text, size_t size)
{
    scanner from = {text, text + size, NULL};
    json_token key, value;
    const char *why = NULL;

    self->count = 0;
    self->lines++;
    if (self->scratch.size > 0)
        arena_empty(&self->scratch);
    if (!utf8_is_valid(text, size))
        return "is not text in UTF-8; give the file's character set, as in --in-encoding windows-1252";
    if (!take_mark(&from, '{'))
        return peek(&from) == '[' ? "is an array; write one object on each line" : "is no JSON object";
    for (bool goes_on = !take_mark(&from, '}'); goes_on;) {
        skip_spaces(&from);
        if (peek(&from) != '"' || !take_value(&from, 0, &key) || !take_mark(&from, ':') ||
            !take_value(&from, 0, &value))
            return refuse(self, &from, text);
        if ((why = add_member(self, &key, value)) != NULL)
            return why;
        if (!(goes_on = take_mark(&from, ',')) && !take(&from, '}'))
            return refuse(self, &from, text);
    }
    skip_spaces(&from);
    return from.at == from.end ? NULL : "goes on after its object";
}

void line_parser_clear(line_parser *self)
{
    g_free(self->members);
    g_free(self->keys);
    g_clear_pointer(&self->places, g_hash_table_unref);
    arena_clear(&self->names);
    arena_clear(&self->scratch);
}
