/* request.c - make a request, and set its options by the table. */
#include "base/options/request.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/options/option_file.h"
#include "base/options/parse.h"
#include "base/store/store.h"

#include <sched.h>
#include <string.h>

static bool starts_as_url(const char *text)
{
    const size_t scheme = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+");

    return (scheme > 0 && g_str_has_prefix(text + scheme, "://")) || g_str_has_prefix(text, "odbc:");
}

static partread_status check_text(const char *name, const char *text, option_kind kind, partread_error *err)
{
    const bool is_blank = text[strspn(text, " \t\r\n")] == '\0';

    if (kind == AS_URL)
        return is_blank ? error_input(err, "the %s is empty; give a URL or a file", name) : PARTREAD_OK;
    if (is_blank && kind != AS_LITERAL)
        return error_input(err, "--%s is empty; give it a value, or leave it out", name);
    if (kind == AS_PATH)
        return strstr(text, "://") != NULL ? error_input(err, "--%s cannot be a URL; give a local path", name)
                                           : PARTREAD_OK;
    /* A message about the name or the SQL would repeat it, with its password. */
    if (kind == AS_SQL && starts_as_url(text))
        return error_input(err, "--%s cannot be a URL; give the source once, with no flag before it", name);
    if (strlen(text) > LIMIT_SQL_BYTES)
        return error_input(err, "--%s is over the limit of %d MB; move long lists into a table", name,
                           LIMIT_SQL_BYTES >> 20);
    if (!g_utf8_validate(text, -1, NULL))
        return error_input(err, "--%s is not UTF-8 text; convert it, or use a UTF-8 locale", name);
    return PARTREAD_OK;
}

static partread_status set_query_file(query_spec *query, given_option *given, partread_error *err)
{
    TRY(check_text("query-file", given->value, AS_PATH, err));
    if (given->content == NULL)
        TRY(query_file_read(given->value, &given->content, err));
    if (given->content[strspn(given->content, " \t\r\n")] == '\0')
        return error_input(err, "the query file %s is empty; put one SELECT in it", given->value);
    query->sql = given->content;
    query->file = given->value;
    return PARTREAD_OK;
}

static partread_status add_param(GHashTable *params, char *text, partread_error *err)
{
    const size_t size = strcspn(text, "=[] \t\r\n");

    TRY(check_text("param", text, AS_LITERAL, err));
    if (size == 0 || text[size] != '=')
        return error_input(err, "--param needs a name and a value; write it as --param NAME=VALUE");
    g_hash_table_replace(params, g_strndup(text, size), text + size + 1);
    return PARTREAD_OK;
}

static partread_status add_item(partread_request *request, const option *which, char *text,
                                partread_error *err)
{
    GPtrArray *list = G_STRUCT_MEMBER(GPtrArray *, request, (glong)which->offset);
    const bool is_table = list == request->tables;

    TRY(check_text(is_table ? "table" : which->name, text,
                   list == request->csv.in_nulls ? AS_LITERAL : AS_SQL, err));
    if (which->most > 0 && list->len == which->most)
        return error_input(err, "there are more %s than the limit of %u; %s", is_table ? "tables" : "steps",
                           which->most, is_table ? "take them in several runs" : "join some of them");
    g_ptr_array_set_size(list, which->kind == AS_TABLE ? 0 : (gint)list->len);
    g_ptr_array_add(list, text);
    if (is_table)
        request->query.table = list->pdata[0];
    return PARTREAD_OK;
}

static partread_status set_word(const option *which, const char *text, void *member, partread_error *err)
{
    static const char *const truths[] = {"false", "true", NULL};
    size_t index = 0;

    TRY(parse_word(which->name, text, which->kind == AS_SWITCH ? truths : which->words, &index, err));
    const uint32_t number = which->least + (uint32_t)index;
    memcpy(member, which->size == sizeof(bool) ? (const void *)&(bool){number != 0} : &number, which->size);
    return PARTREAD_OK;
}

/* A failure leaves the request as it was. */
static partread_status set_member(partread_request *request, given_option *given, partread_error *err)
{
    const option *which = given->which;
    void *member = G_STRUCT_MEMBER_P(request, (glong)which->offset);
    const query_spec *query = &request->query;

    if (member == &query->sql ? query->file != NULL
                              : member == &query->file && query->file == NULL && query->sql != NULL)
        return error_input(err, "--query and --query-file cannot go together; give one of them");
    switch (which->kind) {
    case AS_SWITCH:
    case AS_WORD:
        return set_word(which, given->value, member, err);
    case AS_COUNT:
        return parse_count(which->name, given->value, which->least, which->most, member, err);
    case AS_SECONDS:
        return parse_seconds(which->name, given->value, member, err);
    case AS_SIZE:
        return parse_size(which->name, given->value, member, err);
    case AS_DELIMITER:
        return parse_delimiter(which->name, given->value, member, err);
    case AS_QUOTE:
        return parse_quote(which->name, given->value, member, err);
    case AS_LIST:
    case AS_TABLE:
        return add_item(request, which, given->value, err);
    case AS_QUERY_FILE:
        return set_query_file(&request->query, given, err);
    case AS_TEXT:
        *(const char **)member = given->value;
        return PARTREAD_OK;
    case AS_PARAM:
        return add_param(query->params, given->value, err);
    case AS_VALUES:
        TRY(check_text(which->name, given->value, AS_LITERAL, err));
        return parse_values(given->value, member, err);
    default:
        TRY(member == &request->file.path && store_is_remote(given->value)
                ? store_check_path(given->value, err)
                : check_text(which->name, given->value, which->kind, err));
        *(const char **)member = given->value;
        return PARTREAD_OK;
    }
}

static void clear_given(void *given)
{
    g_free(((given_option *)given)->value);
    g_free(((given_option *)given)->content);
}

/* Takes the text of given. */
static partread_status set_option(partread_request *request, given_option given, partread_error *err)
{
    if (set_member(request, &given, err) != PARTREAD_OK) {
        clear_given(&given);
        return err->status;
    }
    if (given.which->flag_offset != 0)
        G_STRUCT_MEMBER(bool, request, (glong)given.which->flag_offset) = true;
    g_array_append_val(request->given, given);
    return PARTREAD_OK;
}

partread_status partread_request_set(partread_request *request, const char *name, const char *value,
                                     partread_error *err)
{
    if (name == NULL || value == NULL)
        return error_input(err, "an option's name or value is a null pointer; give both");
    const option *which = option_find(name);
    if (which == NULL || which->kind == AS_FLAG) {
        error_input(err, "%s is not an option; the names are the long flags of partread", parse_shown(name));
        return error_code(err, "HY092");
    }
    return set_option(request, (given_option){which, g_strdup(value), NULL}, err);
}

partread_request *partread_request_new(void)
{
    partread_request *request = g_new0(partread_request, 1);
    cpu_set_t allowed;
    const uint32_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed)
                                                                               : g_get_num_processors();

    request->given = g_array_new(FALSE, FALSE, sizeof(given_option));
    g_array_set_clear_func(request->given, clear_given);
    request->sections = g_ptr_array_new_with_free_func((GDestroyNotify)partread_request_free);
    request->query.params = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    request->resources = (resource_spec){.jobs = CLAMP(cores, 2, 8), .temp_dir = g_get_tmp_dir()};
    for (const option *each = option_table; each->name != NULL; each++) {
        if (each->kind == AS_LIST)
            G_STRUCT_MEMBER(GPtrArray *, request, (glong)each->offset) = g_ptr_array_new();
        if (each->preset != NULL)
            set_member(request, &(given_option){each, (char *)each->preset, NULL}, &(partread_error){0});
    }
    return request;
}

void partread_request_free(partread_request *request)
{
    if (request == NULL)
        return;
    for (const option *each = option_table; each->name != NULL; each++) {
        if (each->kind == AS_LIST || each->kind == AS_VALUES)
            g_clear_pointer(&G_STRUCT_MEMBER(GPtrArray *, request, (glong)each->offset), g_ptr_array_unref);
    }
    g_ptr_array_unref(request->sections);
    g_hash_table_unref(request->query.params);
    g_array_unref(request->given);
    g_free(request);
}

partread_status request_take(partread_request *request, const partread_request *from, uint32_t mask,
                             uint32_t wanted, partread_error *err)
{
    for (guint n = 0; n < from->given->len; n++) {
        const given_option *given = GIVEN_AT(from, n);
        if ((given->which->traits & mask) == wanted)
            TRY(set_option(request,
                           (given_option){given->which, g_strdup(given->value), g_strdup(given->content)},
                           err));
    }
    return PARTREAD_OK;
}

const option *request_find(const partread_request *request, uint32_t trait, uint32_t commands)
{
    for (guint n = request->given->len; n-- > 0;) {
        const option *which = GIVEN_AT(request, n)->which;
        const bool can_be_off =
            which->kind == AS_SWITCH || (which->kind == AS_COUNT && which->flag_offset == 0);
        const uint32_t used_by =
            which->commands | ((which->traits & OPTION_DDL_LAX) != 0 ? COMMAND_BIT(COMMAND_DDL) : 0);
        if ((which->traits & trait) != 0 && (used_by & commands) == 0 &&
            !(can_be_off &&
              memcmp(G_STRUCT_MEMBER_P(request, (glong)which->offset), &(uint32_t){0}, which->size) == 0))
            return which;
    }
    return NULL;
}

const char *request_text(const partread_request *request, const char *name)
{
    const option *which = option_find(name);

    if (which != NULL && which->kind == AS_TABLE)
        return request->query.table;
    return which != NULL && which->kind >= AS_SQL && which->kind <= AS_PATH
               ? G_STRUCT_MEMBER(const char *, request, (glong)which->offset)
               : NULL;
}
