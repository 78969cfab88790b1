/* reader.c - words, names, strings, numbers and symbols. */
#include "rows/steps/expr/parse.h"

#include <stdarg.h>
#include <string.h>

static bool is_word_byte(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (uint8_t)c >= 0x80;
}

static bool spells(const char *text, size_t size, const char *word)
{
    return strlen(word) == size && g_ascii_strncasecmp(text, word, size) == 0;
}

static bool is_reserved(const char *text, size_t size)
{
    static const char *const words[] = {"and", "or",   "not",  "is",    "in",   "like",  "between", "as",
                                        "by",  "null", "true", "false", "from", "where", "using"};

    for (size_t n = 0; n < G_N_ELEMENTS(words); n++) {
        if (spells(text, size, words[n]))
            return true;
    }
    return false;
}

bool reader_is_plain_name(const char *name)
{
    size_t size = 0;

    while (is_word_byte(name[size]))
        size++;
    return size > 0 && name[size] == '\0' && !g_ascii_isdigit(name[0]) && !is_reserved(name, size);
}

void reader_fail(word_reader *reader, uint32_t at, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (reader->error.status == PARTREAD_OK)
        expression_error(reader->source, at, &reader->error, "%s", words);
    reader->kind = LEXEME_END;
}

static const char *skip_space(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f");
        const char *closer = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        if (closer != NULL)
            at = closer + 2;
        else if (at[0] == '-' && at[1] == '-')
            at += strcspn(at, "\n");
        else
            return at;
    }
}

/* NULL if it is never closed. */
static const char *skip_quoted(const char *at)
{
    const char quote = *at;

    do {
        at = strchr(at + 1, quote);
    } while (at != NULL && *++at == quote);
    return at;
}

static const char *skip_number(const char *at)
{
    at += strspn(at, G_CSET_DIGITS);
    at += *at == '.' ? 1 + strspn(at + 1, G_CSET_DIGITS) : 0;
    if (*at != 'e' && *at != 'E')
        return at;
    const char *power = at + 1 + (at[1] == '-' || at[1] == '+');
    return g_ascii_isdigit(*power) ? power + strspn(power, G_CSET_DIGITS) : at;
}

static const char *skip_symbol(const char *at)
{
    static const char *const pairs[] = {"<=", ">=", "<>", "!=", "==", "||"};

    for (size_t n = 0; n < G_N_ELEMENTS(pairs); n++) {
        if (strncmp(at, pairs[n], 2) == 0)
            return at + 2;
    }
    return at + 1;
}

void reader_advance(word_reader *reader)
{
    if (reader->error.status != PARTREAD_OK)
        return;
    const char *const text = reader->source.text, *const at = skip_space(text + reader->end), *end = at;

    reader->taken = reader->end;
    reader->start = (uint32_t)(at - text);
    if (*at == '\0') {
        reader->kind = LEXEME_END;
    } else if (strchr("'\"`", *at) != NULL) {
        reader->kind = *at == '\'' ? LEXEME_STRING : LEXEME_NAME;
        end = skip_quoted(at);
    } else if (g_ascii_isdigit(at[*at == '.'])) {
        reader->kind = LEXEME_NUMBER;
        end = skip_number(at);
    } else if (is_word_byte(*at)) {
        reader->kind = LEXEME_WORD;
        while (is_word_byte(*end))
            end++;
    } else {
        reader->kind = LEXEME_SYMBOL;
        end = skip_symbol(at);
    }
    if (end == NULL)
        reader_fail(reader, reader->start, "this quote is never closed");
    else if (reader->kind == LEXEME_NUMBER && is_word_byte(*end))
        reader_fail(reader, reader->start,
                    "this is not a number; a name that starts with a digit needs double quotes");
    else
        reader->end = (uint32_t)(end - text);
}

word_reader reader_start(quoted_text source, arena *memory)
{
    word_reader reader = {.source = source, .memory = memory};

    reader_advance(&reader);
    return reader;
}

partread_status reader_finish(word_reader *reader, partread_error *err)
{
    if (reader->kind != LEXEME_END)
        reader_fail(reader, reader->start, "nothing more was expected here%s",
                    reader->kind == LEXEME_WORD ? "; a name with a space needs double quotes" : "");
    if (reader->error.status != PARTREAD_OK)
        *err = reader->error;
    return reader->error.status;
}

bool reader_sees(const word_reader *reader, const char *word)
{
    return (reader->kind == LEXEME_WORD || reader->kind == LEXEME_SYMBOL) &&
           spells(reader->source.text + reader->start, reader->end - reader->start, word);
}

bool reader_sees_call(const word_reader *reader, const char *word)
{
    return reader_sees(reader, word) && *skip_space(reader->source.text + reader->end) == '(';
}

bool reader_take(word_reader *reader, const char *word)
{
    const bool is_there = reader_sees(reader, word);

    if (is_there)
        reader_advance(reader);
    return is_there;
}

void reader_expect(word_reader *reader, const char *word)
{
    if (!reader_take(reader, word))
        reader_fail(reader, reader->start, "'%s' was expected", word);
}

bool reader_sees_name(const word_reader *reader)
{
    return reader->kind == LEXEME_NAME ||
           (reader->kind == LEXEME_WORD &&
            !is_reserved(reader->source.text + reader->start, reader->end - reader->start));
}

const char *reader_take_text(word_reader *reader)
{
    const char *const at = reader->source.text + reader->start;
    const size_t size = reader->kind != LEXEME_END ? reader->end - reader->start : 0;
    char *const text = arena_text(reader->memory, at, size);

    if (reader->kind == LEXEME_NAME || reader->kind == LEXEME_STRING) {
        char *to = text;
        for (size_t n = 1; n + 1 < size; n += 1 + (size_t)(at[n] == at[0]))
            *to++ = at[n];
        *to = '\0';
    }
    reader_advance(reader);
    return text;
}

const char *reader_expect_name(word_reader *reader, const char *what)
{
    if (!reader_sees_name(reader))
        reader_fail(reader, reader->start, "%s was expected", what);
    return reader_take_text(reader);
}
