/* login.c - odbc:NAME or odbc:KEY=VALUE;KEY={VALUE};... and the secrets in it. No message quotes the string.
 */
#include "odbc.h"

#define SECRET_KEY "pwd|pass|secret|token|credential|key$"
/* What can follow a password without being the rest of one that had a semicolon. */
static const char common_keys[] = "driver dsn server servername host hostname port database db dbq uid user "
                                  "username schema charset socket sslmode encrypt protocol timeout";

enum { LONGEST_STRING = 4000, SHORTEST_PART = 4 };

static partread_status refuse(const char *problem, partread_error *err)
{
    return error_input(err,
                       "the ODBC connection string has %s; write odbc:DSN or odbc:KEY=VALUE;KEY=VALUE, with "
                       "braces around a value that holds a semicolon, and }} for a } in there",
                       problem);
}

/* Returns what follows the value, or NULL. */
static const char *read_value(const char *at, GString *value)
{
    if (*at != '{') {
        g_string_append_len(value, at, (gssize)strcspn(at, ";"));
        return at + value->len;
    }
    for (at++; *at != '\0'; at++) {
        if (*at == '}' && *++at != '}')
            return at + strspn(at, " ");
        g_string_append_c(value, *at);
    }
    return NULL;
}

/* A driver may take the value apart in another way, and quote any piece. */
static void add_secret(odbc_login *login, const char *text)
{
    g_auto(GStrv) pieces = g_strsplit_set(text, ";={} '\"", -1);

    if (text[0] != '\0')
        g_ptr_array_add(login->secrets, g_strdup(text));
    for (char **piece = pieces; *piece != NULL; piece++)
        if (strlen(*piece) >= SHORTEST_PART)
            g_ptr_array_add(login->secrets, g_strdup(*piece));
}

static int longest_first(const void *a, const void *b)
{
    return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

static partread_status read_pairs(odbc_login *login, partread_error *err)
{
    bool is_in_secret = false;

    for (const char *at = login->text; *(at += strspn(at, "; ")) != '\0';) {
        const size_t length = strcspn(at, "=;");
        g_autofree char *written = g_strchomp(g_strndup(at, length));
        g_autoptr(GString) value = g_string_new(NULL);
        if (at[length] != '=')
            return refuse("a part without =", err);
        const char *start = at + length + 1 + strspn(at + length + 1, " ");
        at = read_value(start, value);
        if (at == NULL || (*at != '\0' && *at != ';'))
            return refuse(at == NULL ? "a brace that is never closed" : "text after a closing brace", err);

        char *key = g_ascii_strdown(written, -1);
        const bool is_secret =
            g_regex_match_simple(SECRET_KEY, key, G_REGEX_RAW, 0) ||
            g_regex_match_simple("(pwd|password) *=|://.*@", value->str, G_REGEX_RAW | G_REGEX_CASELESS, 0);
        is_in_secret = is_in_secret && !words_contain(common_keys, key, strlen(key));
        if (is_secret || (is_in_secret && value->len >= SHORTEST_PART))
            add_secret(login, value->str);
        if (is_in_secret && length >= SHORTEST_PART)
            add_secret(login, written);
        is_in_secret = is_secret ? *start != '{' : is_in_secret;
        g_hash_table_insert(login->values, key, g_strdup(value->str));
    }
    g_ptr_array_sort(login->secrets, longest_first);
    return PARTREAD_OK;
}

partread_status login_parse(const char *source, odbc_login *out, partread_error *err)
{
    const char *given = source + strlen("odbc:");

    *out = (odbc_login){.text = g_strconcat(strchr(given, '=') == NULL ? "DSN=" : "", given, NULL),
                        .values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        .secrets = g_ptr_array_new_with_free_func(g_free)};
    if (given[0] == '\0' || g_str_has_prefix(given, "//"))
        return refuse(given[0] == '\0' ? "nothing in it" : "the form of a URL", err);
    if (strlen(given) > LONGEST_STRING)
        return error_input(
            err, "the ODBC connection string is over the limit of %d bytes; put its settings in a DSN",
            LONGEST_STRING);
    return read_pairs(out, err);
}

void login_clear(odbc_login *login)
{
    g_free(login->text);
    g_clear_pointer(&login->values, g_hash_table_unref);
    g_clear_pointer(&login->secrets, g_ptr_array_unref);
}

char *login_with(const odbc_login *login, const char *options)
{
    g_auto(GStrv) pairs = g_strsplit(options, ";", -1);
    GString *text = g_string_new(login->text);

    for (char **pair = pairs; *pair != NULL; pair++) {
        g_autofree char *key = g_ascii_strdown(*pair, (gssize)strcspn(*pair, "="));
        if (key[0] != '\0' && !g_hash_table_contains(login->values, key))
            g_string_append_printf(text, "%s%s", g_str_has_suffix(text->str, ";") ? "" : ";", *pair);
    }
    return g_string_free(text, FALSE);
}

/* Inside a word, a very short secret is more given away by hiding it than by leaving it. */
char *login_hide_secrets(const odbc_login *login, const char *message)
{
    GString *text = g_string_new(NULL);

    for (const char *at = message; *at != '\0';) {
        size_t hidden = 0;
        for (guint i = 0; hidden == 0 && i < login->secrets->len; i++) {
            const char *secret = login->secrets->pdata[i];
            const size_t size = strlen(secret);
            if (g_ascii_strncasecmp(at, secret, size) == 0 &&
                (size >= SHORTEST_PART ||
                 ((at == message || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[size]))))
                hidden = size;
        }
        g_string_append_len(text, hidden > 0 ? "***" : at, hidden > 0 ? 3 : 1);
        at += MAX(hidden, 1);
    }
    return g_string_free(text, FALSE);
}
