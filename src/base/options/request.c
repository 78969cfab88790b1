/* request.c - make a request, and set its options by name. */
#include "base/options/spec.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/options/parse.h"
#include "base/options/query_file.h"

#include <sched.h>
#include <string.h>

enum { MOST_SKIPPED_LINES = 1000000, DEFAULT_MAX_DIFFERENCES = 1000 };

static const char *const method_names[] = {
    [METHOD_AUTO] = "auto",     [METHOD_RANGE] = "range", [METHOD_MODULUS] = "modulus",
    [METHOD_HASH] = "hash",     [METHOD_VALUE] = "value", [METHOD_PHYSICAL] = "physical",
    [METHOD_CUSTOM] = "custom", [METHOD_NONE] = "none",   [METHOD_NONE + 1] = NULL,
};

static const char *const snapshot_names[] = {
    [SNAPSHOT_AUTO] = "auto",
    [SNAPSHOT_REQUIRE] = "require",
    [SNAPSHOT_OFF] = "off",
    [SNAPSHOT_OFF + 1] = NULL,
};

static const char *const period_names[] = {"", "day", "month", "year", NULL};
static const char *const mode_names[] = {"", "append", "replace", "overwrite", "upsert", NULL};
static const char *const compression_names[] = {"snappy", "zstd", "none", NULL};
static const char *const escape_names[] = {"none", "backslash", "postgresql", "mysql", NULL};
static const char *const zero_date_names[] = {"error", "null", NULL};

typedef enum {
    TEXT_SQL,     /* UTF-8, and neither blank nor a URL */
    TEXT_LITERAL, /* UTF-8 */
    TEXT_PATH,    /* any bytes but a URL, since messages repeat it */
    TEXT_SOURCE
} text_kind;

/* The options that are kept as they were typed. */
static const struct {
    const char *name;
    size_t offset;
    text_kind kind;
} text_options[] = {
    {"source", offsetof(partread_request, source), TEXT_SOURCE},
    {"dialect", offsetof(partread_request, dialect), TEXT_SQL},
    {"table", offsetof(partread_request, table), TEXT_SQL},
    {"query", offsetof(partread_request, query), TEXT_SQL},
    {"columns", offsetof(partread_request, columns), TEXT_SQL},
    {"where", offsetof(partread_request, where), TEXT_SQL},
    {"exclude", offsetof(partread_request, exclude), TEXT_SQL},
    {"match", offsetof(partread_request, match), TEXT_SQL},
    {"in-encoding", offsetof(partread_request, in_encoding), TEXT_SQL},
    {"in-null", offsetof(partread_request, in_null), TEXT_LITERAL},
    {"in-types", offsetof(partread_request, in_types), TEXT_SQL},
    {"key", offsetof(partread_request, key), TEXT_SQL},
    {"lower", offsetof(partread_request, lower), TEXT_LITERAL},
    {"upper", offsetof(partread_request, upper), TEXT_LITERAL},
    {"bounds-table", offsetof(partread_request, bounds_table), TEXT_SQL},
    {"bounds-column", offsetof(partread_request, bounds_column), TEXT_SQL},
    {"plan", offsetof(partread_request, plan), TEXT_PATH},
    {"temp-dir", offsetof(partread_request, temp_dir), TEXT_PATH},
    {"output", offsetof(partread_request, output), TEXT_PATH},
    {"format", offsetof(partread_request, format), TEXT_SQL},
    {"null", offsetof(partread_request, null_text), TEXT_LITERAL},
    {"into", offsetof(partread_request, into), TEXT_SQL},
    {"types", offsetof(partread_request, types), TEXT_SQL},
    {"target-dialect", offsetof(partread_request, target_dialect), TEXT_SQL},
    {"templates", offsetof(partread_request, templates), TEXT_PATH},
    {"by", offsetof(partread_request, by), TEXT_SQL},
    {"into-field", offsetof(partread_request, into_field), TEXT_SQL},
    {"zone", offsetof(partread_request, zone), TEXT_SQL},
    {"from", offsetof(partread_request, from), TEXT_SQL},
    {"to", offsetof(partread_request, to), TEXT_SQL},
    {"target", offsetof(partread_request, target), TEXT_SOURCE},
    {"match-key", offsetof(partread_request, match_key), TEXT_SQL},
    {"target-table", offsetof(partread_request, target_table), TEXT_SQL},
    {"target-query", offsetof(partread_request, target_query), TEXT_SQL},
    {"target-where", offsetof(partread_request, target_where), TEXT_SQL},
    {"ignore-columns", offsetof(partread_request, ignore_columns), TEXT_SQL},
    {"tolerance", offsetof(partread_request, tolerance), TEXT_SQL},
    {"split-with", offsetof(partread_request, split_with), TEXT_PATH},
    {"key-delimiter", offsetof(partread_request, key_delimiter), TEXT_LITERAL},
    {"watermark", offsetof(partread_request, watermark), TEXT_SQL},
    {"state", offsetof(partread_request, state), TEXT_PATH},
    {"lookback", offsetof(partread_request, lookback), TEXT_SQL},
};

static const struct {
    const char *name;
    size_t offset;
} switch_options[] = {
    {"no-header", offsetof(partread_request, no_header)},
    {"for-spreadsheet", offsetof(partread_request, for_spreadsheet)},
    {"in-no-header", offsetof(partread_request, in_no_header)},
    {"no-optimize", offsetof(partread_request, never_optimizes)},
    {"native", offsetof(partread_request, is_native)},
    {"drop-by", offsetof(partread_request, drops_by)},
    {"no-create", offsetof(partread_request, never_creates)},
    {"dry-run", offsetof(partread_request, is_dry_run)},
    {"verify", offsetof(partread_request, verifies)},
    {"show-values", offsetof(partread_request, shows_values)},
    {"no-digest", offsetof(partread_request, never_digests)},
    {"allow-empty", offsetof(partread_request, allows_empty)},
    {"allow-filter", offsetof(partread_request, allows_filter)},
    {"no-sync", offsetof(partread_request, never_syncs)},
    {"resume", offsetof(partread_request, resumes)},
};

static const struct {
    const char *name;
    size_t offset;
    uint32_t least, most;
} count_options[] = {
    {"jobs", offsetof(partread_request, jobs), 1, LIMIT_JOBS},
    {"slices", offsetof(partread_request, slices), 1, LIMIT_SLICES},
    {"retries", offsetof(partread_request, retries), 0, LIMIT_RETRIES},
    {"ahead", offsetof(partread_request, ahead), 0, LIMIT_TABLES},
    {"partitions", offsetof(partread_request, partitions), 1, LIMIT_TABLES},
    {"max-differences", offsetof(partread_request, max_differences), 0, INT32_MAX},
    {"max-tables", offsetof(partread_request, max_tables), 1, LIMIT_TABLES},
};

static char **text_member(partread_request *request, size_t index)
{
    return G_STRUCT_MEMBER_P(request, (glong)text_options[index].offset);
}

const char *request_text(const partread_request *request, const char *name)
{
    for (size_t n = 0; n < G_N_ELEMENTS(text_options); n++) {
        if (strcmp(name, text_options[n].name) == 0 && text_options[n].kind != TEXT_SOURCE)
            return G_STRUCT_MEMBER(const char *, request, (glong)text_options[n].offset);
    }
    return NULL;
}

bool option_is_among(const char *name, const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);

    return g_strv_contains((const char *const *)list, name);
}

const char *request_first_given(const partread_request *request, const char *names)
{
    for (guint n = 0; n < request->given->len; n += 2) {
        if (option_is_among(request->given->pdata[n], names))
            return request->given->pdata[n];
    }
    return NULL;
}

const char *split_method_name(split_method method)
{
    return method_names[method];
}

bool split_method_find(const char *name, split_method *out)
{
    for (size_t n = 0; method_names[n] != NULL; n++) {
        if (g_strcmp0(name, method_names[n]) == 0) {
            *out = (split_method)n;
            return true;
        }
    }
    return false;
}

const char *period_unit_name(period_unit unit)
{
    return period_names[unit];
}

const char *load_mode_name(load_mode mode)
{
    return mode_names[mode];
}

uint32_t request_jobs(const partread_request *request)
{
    if (request->jobs != 0)
        return request->jobs;
    cpu_set_t allowed;
    const uint32_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed)
                                                                               : g_get_num_processors();
    return CLAMP(cores, 2, 8);
}

const char *request_temp_dir(const partread_request *request)
{
    return request->temp_dir != NULL ? request->temp_dir : g_get_tmp_dir();
}

const char *request_key_delimiter(const partread_request *request)
{
    return request->key_delimiter != NULL ? request->key_delimiter : "|";
}

partread_request *partread_request_new(void)
{
    partread_request *request = g_new0(partread_request, 1);

    request->given = g_ptr_array_new_with_free_func(g_free);
    request->setup = g_ptr_array_new_with_free_func(g_free);
    request->target_setup = g_ptr_array_new_with_free_func(g_free);
    request->steps = g_ptr_array_new_with_free_func(g_free);
    request->params = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    request->lock_timeout = 2;
    request->retries = 3;
    request->max_differences = DEFAULT_MAX_DIFFERENCES;
    request->max_tables = DEFAULT_MAX_TABLES;
    request->memory = UINT64_C(256) << 20;
    return request;
}

static void *copy_text(const void *text, G_GNUC_UNUSED void *context)
{
    return g_strdup(text);
}

static void copy_param(void *name, void *value, void *params)
{
    g_hash_table_insert(params, g_strdup(name), g_strdup(value));
}

partread_request *request_copy(const partread_request *request)
{
    partread_request *copy = g_memdup2(request, sizeof *request);

    for (size_t n = 0; n < G_N_ELEMENTS(text_options); n++)
        *text_member(copy, n) = g_strdup(*text_member(copy, n));
    copy->query_file = g_strdup(request->query_file);
    copy->given = g_ptr_array_copy(request->given, copy_text, NULL);
    copy->setup = g_ptr_array_copy(request->setup, copy_text, NULL);
    copy->target_setup = g_ptr_array_copy(request->target_setup, copy_text, NULL);
    copy->steps = g_ptr_array_copy(request->steps, copy_text, NULL);
    copy->values = request->values != NULL ? g_ptr_array_copy(request->values, copy_text, NULL) : NULL;
    copy->params = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_foreach(request->params, copy_param, copy->params);
    return copy;
}

void partread_request_free(partread_request *request)
{
    if (request == NULL)
        return;
    for (size_t n = 0; n < G_N_ELEMENTS(text_options); n++)
        g_free(*text_member(request, n));
    g_free(request->query_file);
    g_ptr_array_unref(request->given);
    g_ptr_array_unref(request->setup);
    g_ptr_array_unref(request->target_setup);
    g_ptr_array_unref(request->steps);
    g_hash_table_unref(request->params);
    g_clear_pointer(&request->values, g_ptr_array_unref);
    g_free(request);
}

void request_replace(char **member, char *text)
{
    g_free(*member);
    *member = text;
}

static bool starts_as_url(const char *text)
{
    const size_t scheme = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+");

    return scheme > 0 && g_str_has_prefix(text + scheme, "://");
}

static partread_status check_text(const char *name, const char *text, text_kind kind, partread_error *err)
{
    const bool is_blank = text[strspn(text, " \t\r\n")] == '\0';

    if (kind == TEXT_SOURCE)
        return is_blank ? error_input(err, "the %s is empty; give a URL or a file", name) : PARTREAD_OK;
    if (is_blank && kind != TEXT_LITERAL)
        return error_input(err, "--%s is empty; give it a value, or leave it out", name);
    if (kind == TEXT_PATH)
        return strstr(text, "://") != NULL ? error_input(err, "--%s cannot be a URL; give a local path", name)
                                           : PARTREAD_OK;
    /* A message about the name or the SQL would repeat it, with its password. */
    if (kind == TEXT_SQL && starts_as_url(text))
        return error_input(err, "--%s cannot be a URL; give the source once, with no flag before it", name);
    if (strlen(text) > LIMIT_SQL_BYTES)
        return error_input(err, "--%s is over the limit of %d MB; move long lists into a table", name,
                           LIMIT_SQL_BYTES >> 20);
    if (!g_utf8_validate(text, -1, NULL))
        return error_input(err, "--%s is not UTF-8 text; convert it, or use a UTF-8 locale", name);
    return PARTREAD_OK;
}

static partread_status refuse_two_queries(partread_error *err)
{
    return error_input(err, "--query and --query-file cannot go together; give one of them");
}

static partread_status set_query_file(partread_request *request, const char *path, partread_error *err)
{
    g_autofree char *sql = NULL;

    if (request->query != NULL && request->query_file == NULL)
        return refuse_two_queries(err);
    TRY(check_text("query-file", path, TEXT_PATH, err));
    TRY(query_file_read(path, &sql, err));
    if (sql[strspn(sql, " \t\r\n")] == '\0')
        return error_input(err, "the query file %s is empty; put one SELECT in it", path);
    request_replace(&request->query, g_steal_pointer(&sql));
    request_replace(&request->query_file, g_strdup(path));
    return PARTREAD_OK;
}

static partread_status add_param(partread_request *request, const char *text, partread_error *err)
{
    const size_t size = strcspn(text, "=[] \t\r\n");

    TRY(check_text("param", text, TEXT_LITERAL, err));
    if (size == 0 || text[size] != '=')
        return error_input(err, "--param needs a name and a value; write it as --param NAME=VALUE");
    g_hash_table_replace(request->params, g_strndup(text, size), g_strdup(text + size + 1));
    return PARTREAD_OK;
}

static partread_status add_setup(const char *name, GPtrArray *setup, const char *sql, partread_error *err)
{
    TRY(check_text(name, sql, TEXT_SQL, err));
    g_ptr_array_add(setup, g_strdup(sql));
    return PARTREAD_OK;
}

static partread_status set_values(partread_request *request, const char *text, partread_error *err)
{
    GPtrArray *values = NULL;

    TRY(check_text("values", text, TEXT_LITERAL, err));
    TRY(parse_values(text, &values, err));
    g_clear_pointer(&request->values, g_ptr_array_unref);
    request->values = values;
    return PARTREAD_OK;
}

static partread_status add_step(partread_request *request, const char *text, partread_error *err)
{
    if (request->steps->len == LIMIT_STEPS)
        return error_input(err, "there are more steps than the limit of %d; join some of them", LIMIT_STEPS);
    return add_setup("then", request->steps, text, err);
}

static partread_status refuse_name(const char *name, partread_error *err)
{
    return error_input(err, "%s is not an option; the names are the long flags of partread",
                       parse_shown(name));
}

static partread_status set_file_option(partread_request *request, const char *name, const char *value,
                                       partread_error *err)
{
    size_t index = 0;

    if (strcmp(name, "in-delimiter") == 0)
        return parse_delimiter(name, value, &request->in_delimiter, err);
    if (strcmp(name, "in-skip") == 0) {
        TRY(parse_count(name, value, 0, MOST_SKIPPED_LINES, &request->in_skip, err));
        request->has_in_skip = true;
    } else if (strcmp(name, "in-quote") == 0) {
        TRY(parse_quote(name, value, &request->in_quote, err));
        request->has_in_quote = true;
    } else if (strcmp(name, "in-escape") == 0) {
        TRY(parse_word(name, value, escape_names, &index, err));
        request->in_escape = (escape_style)(index + 1);
    } else if (strcmp(name, "in-date-order") == 0) {
        TRY(parse_word(name, value, (const char *const[]){"dmy", "mdy", NULL}, &index, err));
        request->in_style.dates = (date_order)(index + 1);
    } else if (strcmp(name, "in-decimal") == 0) {
        TRY(parse_word(name, value, (const char *const[]){"point", "comma", NULL}, &index, err));
        request->in_style.decimals = (decimal_mark)(index + 1);
    } else if (strcmp(name, "in-empty-rows") == 0) {
        TRY(parse_word(name, value, (const char *const[]){"skip", "keep", NULL}, &index, err));
        request->has_empty_rows = true;
        request->keeps_empty_rows = index == 1;
    } else {
        return refuse_name(name, err);
    }
    return PARTREAD_OK;
}

static partread_status set_parsed(partread_request *request, const char *name, const char *value,
                                  partread_error *err)
{
    size_t index = 0;

    if (strcmp(name, "query-file") == 0)
        return set_query_file(request, value, err);
    if (strcmp(name, "param") == 0)
        return add_param(request, value, err);
    if (strcmp(name, "setup") == 0)
        return add_setup(name, request->setup, value, err);
    if (strcmp(name, "target-setup") == 0)
        return add_setup(name, request->target_setup, value, err);
    if (strcmp(name, "values") == 0)
        return set_values(request, value, err);
    if (strcmp(name, "timeout") == 0)
        return parse_seconds(name, value, &request->timeout, err);
    if (strcmp(name, "lock-timeout") == 0)
        return parse_seconds(name, value, &request->lock_timeout, err);
    if (strcmp(name, "memory") == 0)
        return parse_size(name, value, &request->memory, err);
    if (strcmp(name, "delimiter") == 0)
        return parse_delimiter(name, value, &request->delimiter, err);
    if (strcmp(name, "then") == 0)
        return add_step(request, value, err);

    if (strcmp(name, "slice") == 0) {
        TRY(parse_count(name, value, 0, LIMIT_SLICES - 1, &request->slice, err));
        request->has_slice = true;
    } else if (strcmp(name, "split") == 0) {
        TRY(parse_word(name, value, method_names, &index, err));
        request->method = (split_method)index;
    } else if (strcmp(name, "snapshot") == 0) {
        TRY(parse_word(name, value, snapshot_names, &index, err));
        request->snapshot = (snapshot_mode)index;
    } else if (strcmp(name, "compression") == 0) {
        TRY(parse_word(name, value, compression_names, &index, err));
        request->compression = (page_compression)(index + 1);
    } else if (strcmp(name, "per") == 0) {
        TRY(parse_word(name, value, period_names + 1, &index, err));
        request->per = (period_unit)(index + 1);
    } else if (strcmp(name, "mode") == 0) {
        TRY(parse_word(name, value, mode_names + 1, &index, err));
        request->mode = (load_mode)(index + 1);
    } else if (strcmp(name, "zero-dates") == 0) {
        TRY(parse_word(name, value, zero_date_names, &index, err));
        request->zero_dates_are_null = index == 1;
    } else {
        return set_file_option(request, name, value, err);
    }
    return PARTREAD_OK;
}

static partread_status set_option(partread_request *request, const char *name, const char *value,
                                  partread_error *err)
{
    if (strcmp(name, "query") == 0 && request->query_file != NULL)
        return refuse_two_queries(err);

    for (size_t n = 0; n < G_N_ELEMENTS(text_options); n++) {
        if (strcmp(name, text_options[n].name) == 0) {
            TRY(check_text(name, value, text_options[n].kind, err));
            request_replace(text_member(request, n), g_strdup(value));
            return PARTREAD_OK;
        }
    }
    for (size_t n = 0; n < G_N_ELEMENTS(switch_options); n++) {
        if (strcmp(name, switch_options[n].name) == 0)
            return parse_switch(name, value, G_STRUCT_MEMBER_P(request, (glong)switch_options[n].offset),
                                err);
    }
    for (size_t n = 0; n < G_N_ELEMENTS(count_options); n++) {
        if (strcmp(name, count_options[n].name) == 0)
            return parse_count(name, value, count_options[n].least, count_options[n].most,
                               G_STRUCT_MEMBER_P(request, (glong)count_options[n].offset), err);
    }
    return set_parsed(request, name, value, err);
}

partread_status partread_request_set(partread_request *request, const char *name, const char *value,
                                     partread_error *err)
{
    if (name == NULL || value == NULL)
        return error_input(err, "an option's name or value is a null pointer; give both");
    TRY(set_option(request, name, value, err));
    g_ptr_array_add(request->given, g_strdup(name));
    g_ptr_array_add(request->given, g_strdup(value));
    return PARTREAD_OK;
}
