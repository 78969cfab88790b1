#include "query.h"

enum { MODE_ANSI_QUOTES = 1 << 2, MODE_MSSQL = 1 << 10, MODE_NO_BACKSLASH_ESCAPES = 1 << 20 };

/* By a collation's number. One that is missed only makes a statement count as foreign. */
static bool is_utf8(uint64_t id)
{
    return id == 33 || id == 45 || id == 46 || id == 83 || (id >= 192 && id <= 247) ||
           (id >= 255 && id <= 323) || (id >= 2048 && id < 2560);
}

/* Returns the client's collation. The settings that matter come first. */
static uint64_t take_settings(cursor settings, logged_query *out)
{
    enum { FLAGS, SQL_MODE, AUTO_INCREMENT = 3, CHARSET, CATALOG = 6 };

    while (settings.left > 0) {
        const uint64_t code = take_le(&settings, 1);
        if (code == SQL_MODE)
            out->sql_mode = take_le(&settings, 8);
        else if (code == FLAGS || code == AUTO_INCREMENT || code == CATALOG)
            take(&settings, code == CATALOG ? take_le(&settings, 1) : 4);
        else
            return code == CHARSET ? take_le(&settings, 2) : 0;
    }
    return 0;
}

static query_kind take_kind(cursor *sql)
{
    static const char *const starts[] = {[QUERY_BEGIN] = "BEGIN",
                                         [QUERY_COMMIT] = "COMMIT",
                                         [QUERY_ROLLBACK] = "ROLLBACK",
                                         [QUERY_SAVEPOINT] = "SAVEPOINT ",
                                         [QUERY_ROLLBACK_TO] = "ROLLBACK TO ",
                                         [QUERY_XA_START] = "XA START ",
                                         [QUERY_XA_END] = "XA END ",
                                         [QUERY_XA_COMMIT] = "XA COMMIT ",
                                         [QUERY_XA_ROLLBACK] = "XA ROLLBACK "};

    for (query_kind kind = QUERY_BEGIN; kind <= QUERY_XA_ROLLBACK; kind++)
        if (kind <= QUERY_ROLLBACK ? cursor_is(*sql, starts[kind]) : skip_prefix(sql, starts[kind]))
            return kind;
    return QUERY_OTHER;
}

bool query_read(const binlog_event *event, byte_buffer *room, logged_query *out)
{
    cursor body = event->body;

    take(&body, 8);
    const uint64_t schema_size = take_le(&body, 1), error = take_le(&body, 2);
    *out = (logged_query){.is_doubtful = error != 0 || event->uses_temporary};
    const uint64_t collation = take_settings(take(&body, take_le(&body, 2)), out);
    out->schema = take(&body, schema_size);
    take(&body, 1);
    buffer_empty(room, KEPT_BYTES);
    if (body.is_bad || (event->is_compressed && !events_inflate(body, room)))
        return false;
    out->sql = event->is_compressed ? (cursor){room->data, room->size, false} : body;
    out->kind = take_kind(&out->sql);
    for (size_t i = 0; !is_utf8(collation) && !out->is_foreign && i < out->sql.left; i++)
        out->is_foreign = out->sql.at[i] >= 0x80;
    return true;
}

static void skip_past(cursor *rest, const char *end)
{
    while (rest->left > 0 && !skip_prefix(rest, end))
        take(rest, 1);
}

/* A comment with a version is code: the server has spoilt the mark of each one that it did not run. */
static bool skip_blank(word_reader *words)
{
    cursor *rest = &words->rest;

    if (rest->left > 0 && g_ascii_isspace(rest->at[0])) {
        take(rest, 1);
    } else if (skip_prefix(rest, "/*!") || (words->is_mariadb && skip_prefix(rest, "/*M!"))) {
        while (rest->left > 0 && g_ascii_isdigit(rest->at[0]))
            take(rest, 1);
    } else if (skip_prefix(rest, "/*")) {
        skip_past(rest, "*/");
    } else if (skip_prefix(rest, "#") || (rest->left > 2 && rest->at[2] <= ' ' && skip_prefix(rest, "--"))) {
        skip_past(rest, "\n");
    } else {
        return skip_prefix(rest, "*/") || skip_prefix(rest, "\v");
    }
    return true;
}

static bool is_word_byte(uint8_t byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

static void skip_quoted(cursor *rest, uint8_t closer, bool has_escapes)
{
    while (rest->left > 0) {
        const uint64_t byte = take_le(rest, 1);
        if (byte == closer && (rest->left == 0 || rest->at[0] != closer))
            return;
        if (byte == closer || (byte == '\\' && has_escapes))
            take(rest, 1);
    }
}

void words_next(word_reader *words)
{
    const uint64_t mode = words->query->sql_mode;
    cursor *rest = &words->rest;

    while (skip_blank(words))
        continue;
    words->word = *rest;
    const uint8_t first = (uint8_t)take_le(rest, 1);
    if (words->word.left == 0) {
        words->kind = WORD_END;
    } else if (is_word_byte(first)) {
        words->kind = WORD_BARE;
        while (rest->left > 0 && is_word_byte(rest->at[0]))
            take(rest, 1);
    } else if (first == '`' || (first == '"' && (mode & MODE_ANSI_QUOTES) != 0) ||
               (first == '[' && (mode & MODE_MSSQL) != 0)) {
        words->kind = WORD_QUOTED;
        skip_quoted(rest, first == '[' ? ']' : first, false);
    } else if (first == '\'' || first == '"') {
        words->kind = WORD_STRING;
        skip_quoted(rest, first, (mode & MODE_NO_BACKSLASH_ESCAPES) == 0);
    } else {
        words->kind = WORD_SYMBOL;
        words->depth += (first == '(') - (first == ')');
    }
    words->word.left -= rest->left;
}

word_reader words_start(const logged_query *query, bool is_mariadb)
{
    word_reader words = {.query = query, .is_mariadb = is_mariadb, .rest = query->sql};

    words_next(&words);
    return words;
}

bool word_is(const word_reader *words, const char *list)
{
    return (words->kind == WORD_BARE || words->kind == WORD_SYMBOL) &&
           words_contain(list, (const char *)words->word.at, words->word.left);
}

bool words_skip(word_reader *words, const char *list)
{
    const bool is_listed = word_is(words, list);

    if (is_listed)
        words_next(words);
    return is_listed;
}

char *words_take_name(word_reader *words)
{
    const cursor word = words->word;
    const bool is_quoted = words->kind == WORD_QUOTED || words->kind == WORD_STRING;
    GString *name = g_string_new(NULL);

    for (size_t i = is_quoted; i + is_quoted < word.left; i++) {
        g_string_append_c(name, (char)word.at[i]);
        i += is_quoted && word.at[i] == word.at[word.left - 1];
    }
    words_next(words);
    return g_string_free(name, FALSE);
}
