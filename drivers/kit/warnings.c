#include "warnings.h"

#include "plan/sql/text.h"
#include "sqltext.h"

enum { LEVEL, CODE, MESSAGE };
enum { MOST_WARNINGS = 10, LONGEST_MESSAGE = 300, MOST_NESTED_DEFINITIONS = 20 };

/* A part of one of the dialect's cuts, or NULL. */
static const char *cut_entry(const inquiry *server, const char *cut, const char *part)
{
    g_autofree char *key = g_strjoin(".", "cut", cut, part, NULL);

    return dialect_template(server->dialect, key);
}

static bool matches(const char *pattern, const char *text)
{
    return pattern != NULL && g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* A message can quote any of the data. */
static char *printable(const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message != NULL ? message : "", -1);
    GString *text = g_string_new(NULL);

    for (const char *c = valid; *c != '\0' && text->len < LONGEST_MESSAGE; c = g_utf8_next_char(c))
        g_string_append_unichar(text, g_unichar_iscntrl(g_utf8_get_char(c)) ? '?' : g_utf8_get_char(c));
    return g_string_free(text, FALSE);
}

typedef struct {
    char *key; /* the code, and the message up to its first value */
    char *code;
    char *message;
} warning_kind;

static void clear_kind(void *data)
{
    warning_kind *kind = data;

    g_free(kind->key);
    g_free(kind->code);
    g_free(kind->message);
}

/* The first warning of each kind, without the notes. */
static GArray *kinds_of(const rowset *warnings)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GArray *kinds = g_array_new(FALSE, FALSE, sizeof(warning_kind));

    g_array_set_clear_func(kinds, clear_kind);
    for (size_t i = 0; i < warnings->count; i++) {
        const char *code = rowset_text(warnings, i, CODE), *message = rowset_text(warnings, i, MESSAGE);
        if (code == NULL || message == NULL || rowset_is(warnings, i, LEVEL, "Note"))
            continue;
        g_autofree char *key =
            g_strdup_printf("%s %.*s", code, (int)strcspn(message, "'\"0123456789"), message);
        if (g_hash_table_contains(seen, key))
            continue;
        const warning_kind kind = {g_steal_pointer(&key), g_strdup(code), printable(message)};
        g_hash_table_add(seen, kind.key);
        g_array_append_val(kinds, kind);
    }
    return kinds;
}

static partread_status refuse_cut(const inquiry *server, char *const *cuts, const warning_kind *kind,
                                  partread_error *err)
{
    g_autofree char *line = g_strconcat(kind->code, " ", kind->message, NULL);

    for (; *cuts != NULL; cuts++)
        if (matches(cut_entry(server, *cuts, NULL), line))
            return error_input(err, "the server cut the result (%s); %s", kind->message,
                               cut_entry(server, *cuts, "advice"));
    return PARTREAD_OK;
}

/* A statement, and the views and functions that it may use. */
typedef struct {
    GString *text;
    GString *names; /* every word in that, as a list of strings */
    GHashTable *seen;
    bool is_partial; /* some definition is out of sight */
} reach;

static void reach_clear(reach *all)
{
    g_string_free(all->text, TRUE);
    g_string_free(all->names, TRUE);
    g_hash_table_unref(all->seen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reach, reach_clear)

static void reach_name(reach *all, const sql_dialect *dialect, const char *name)
{
    char *string = sql_quote_string(name, strlen(name), dialect_has(dialect, TRAIT_BACKSLASH_ESCAPES));

    if (g_hash_table_add(all->seen, string))
        g_string_append_printf(all->names, ", %s", string);
}

static void reach_add(reach *all, const sql_dialect *dialect, const char *sql)
{
    g_autoptr(sql_text) text = NULL;
    partread_error ignored;

    if (sql == NULL || sql[0] == '\0' || sql_lex(dialect, sql, &text, &ignored) != PARTREAD_OK) {
        all->is_partial = true;
        return;
    }
    g_string_append_printf(all->text, "%s\n", sql);
    for (uint32_t i = 0; i < text->count; i++) {
        const token_type type = token_at(text, i)->type;
        if (type != TOKEN_WORD && type != TOKEN_NAME && type != TOKEN_QUOTED)
            continue;
        reach_name(all, dialect, token_name(text, i));
    }
}

/* The catalog garbles the escapes in strings, so whatever looks like a name there may be one. */
static void reach_into_strings(reach *all, const sql_dialect *dialect, const char *sql)
{
    if (sql == NULL || strpbrk(sql, "'\"") == NULL)
        return;
    g_autoptr(GRegex) names =
        g_regex_new("(?|`(?=([^`]{1,192})`)|([\\w$\\x80-\\xff]+))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(names, sql, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        reach_name(all, dialect, name);
    }
}

/* A question that the server refuses gives one row of NULL. */
static partread_status ask_about(const inquiry *server, const char *template, const char *names, rowset *rows,
                                 partread_error *err)
{
    g_autofree char *sql = template_fill(template, "names", names + strlen(", "), NULL);
    const partread_status status = server->rows(server->conn, sql, rows, err);

    if (status != PARTREAD_ERR_INPUT)
        return status;
    rowset_clear(rows);
    rows->receiver.row(&rows->receiver, &(partread_field){.form = PARTREAD_FIELD_NULL}, 1);
    return PARTREAD_OK;
}

static partread_status reach_definitions(const inquiry *server, reach *all, partread_error *err)
{
    const char *template = dialect_template(server->dialect, "definitions");

    for (size_t asked = 0, depth = 0; asked < all->names->len && !all->is_partial; depth++) {
        g_autoptr(rowset) rows = rowset_new();
        all->is_partial = template == NULL || depth == MOST_NESTED_DEFINITIONS;
        if (!all->is_partial)
            TRY(ask_about(server, template, all->names->str + asked, rows, err));
        asked = all->names->len;
        for (size_t i = 0; i < rows->count; i++) {
            reach_add(all, server->dialect, rowset_text(rows, i, 0));
            reach_into_strings(all, server->dialect, rowset_text(rows, i, 0));
        }
    }
    return PARTREAD_OK;
}

/* Appends the advice for each cut that the statement cannot be shown to be safe from. */
static partread_status find_suspects(const inquiry *server, char *const *cuts, const char *sql,
                                     GString *advice, partread_error *err)
{
    g_auto(reach) all = {.text = g_string_new(NULL),
                         .names = g_string_new(", 'select'"),
                         .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};

    reach_add(&all, server->dialect, sql);
    TRY(reach_definitions(server, &all, err));
    for (; *cuts != NULL; cuts++) {
        const char *cause = cut_entry(server, *cuts, "cause"), *when = cut_entry(server, *cuts, "when");
        const char *own = cut_entry(server, *cuts, "advice");
        g_autoptr(rowset) rows = rowset_new();
        if (cause == NULL || !(all.is_partial || matches(cause, all.text->str)) ||
            strstr(advice->str, own) != NULL)
            continue;
        if (when != NULL)
            TRY(ask_about(server, when, all.names->str, rows, err));
        if (when == NULL || rows->count > 0)
            g_string_append_printf(advice, "; %s", own);
    }
    return PARTREAD_OK;
}

static partread_status refuse_unseen(const inquiry *server, char *const *cuts, const char *sql,
                                     const GArray *kinds, partread_error *err)
{
    g_autoptr(GString) advice = g_string_new(NULL);

    TRY(find_suspects(server, cuts, sql, advice, err));
    if (advice->len == 0)
        return PARTREAD_OK;
    return error_input(
        err,
        "the server gave more warnings than max_error_count keeps, so one may say that it cut the "
        "result%s; or fix the cause of the warnings%s%s",
        advice->str, kinds->len > 0 ? ": " : "",
        kinds->len > 0 ? g_array_index(kinds, warning_kind, 0).message : "");
}

static void pass_on(const inquiry *server, const char *key, const char *message)
{
    const partread_settings *settings = server->base->settings;

    if (settings->warn == NULL || settings->is_planning ||
        !memo_claim(server->base->notes, key, MOST_WARNINGS))
        return;
    g_autofree char *line = g_strconcat("the server says: ", message, NULL);
    settings->warn(settings, line);
}

static void pass_all_on(const inquiry *server, const GArray *kinds)
{
    const char *quiet = dialect_words(server->dialect, "quiet_warnings");

    for (guint i = 0; i < kinds->len; i++) {
        const warning_kind *kind = &g_array_index(kinds, warning_kind, i);
        if (!words_contain(quiet, kind->code, strlen(kind->code)))
            pass_on(server, kind->key, kind->message);
    }
}

static GStrv list_cuts(const inquiry *server)
{
    g_auto(GStrv) names = g_strsplit(dialect_words(server->dialect, "cuts"), " ", -1);
    GPtrArray *cuts = g_ptr_array_new();

    for (char **name = names; *name != NULL; name++)
        if (cut_entry(server, *name, "advice") != NULL)
            g_ptr_array_add(cuts, g_strdup(*name));
    g_ptr_array_add(cuts, NULL);
    return (GStrv)g_ptr_array_free(cuts, FALSE);
}

static partread_status ask(const inquiry *server, const char *entry, rowset *rows, partread_error *err)
{
    const char *sql = dialect_template(server->dialect, entry);

    return sql != NULL ? server->rows(server->conn, sql, rows, err) : PARTREAD_OK;
}

partread_status warnings_judge(const inquiry *server, const char *sql, partread_error *err)
{
    g_autoptr(rowset) count = rowset_new();
    TRY(ask(server, "warnings.count", count, err));

    const double raised = rowset_number(count, 0, 0);
    if (raised == 0)
        return PARTREAD_OK;

    g_autoptr(rowset) warnings = rowset_new();
    TRY(ask(server, "warnings", warnings, err));
    rowset_clear(count);
    TRY(ask(server, "warnings.clear", count, err));

    g_autoptr(GArray) kinds = kinds_of(warnings);
    g_auto(GStrv) cuts = list_cuts(server);
    for (guint i = 0; i < kinds->len; i++)
        TRY(refuse_cut(server, cuts, &g_array_index(kinds, warning_kind, i), err));
    if (raised > (double)warnings->count)
        TRY(refuse_unseen(server, cuts, sql, kinds, err));
    pass_all_on(server, kinds);
    if (warnings->count == 0)
        pass_on(server, "", "there are warnings, but max_error_count keeps none");
    return PARTREAD_OK;
}
