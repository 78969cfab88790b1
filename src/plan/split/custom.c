/* custom.c - the custom method: a program lists each slice's keys, which go to the server in batches.
 *
 * Only the server knows which rows a key matches, so it is asked for each batch's keys, and then for all.
 * That shows a row in two buckets, or in none, before any is read. */
#include "base/json_text.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "plan/split/coverage.h"
#include "plan/split/state.h"
#include "plan/sql/names.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { BATCH_KEYS = 1000, BATCH_COMPOSITE_KEYS = 250, BATCH_PARTITIONS = 100 };

typedef struct {
    planner *p;
    database db;
    uint32_t count;
    json_t *question;
    json_t **answers;
    atomic_uint next;
    atomic_bool has_failed;
    size_t sql_bytes;
} program_calls;

static bool is_plain_select(const planner *p)
{
    return !span_is_empty(p->inner.span);
}

/* A plain SELECT has no OR, and its server fetches all the partitions of a list at once. */
static size_t batch_size(const planner *p)
{
    if (p->shape->keys->len > 1)
        return is_plain_select(p) ? 1 : BATCH_COMPOSITE_KEYS;
    return is_plain_select(p) ? BATCH_PARTITIONS : BATCH_KEYS;
}

static const char *key_names(const planner *p)
{
    const char *names = KEY_AT(p->shape->keys, 0)->name;

    for (guint n = 1; n < p->shape->keys->len; n++)
        names = keep(p, "%s%s%s", names, p->spec->split.key_delimiter, KEY_AT(p->shape->keys, n)->name);
    return names;
}

static json_t *make_question(const planner *p, uint32_t count)
{
    const partread_relation *table = p->select->table;
    g_auto(GStrv) parts = table != NULL ? name_parse(p->dialect, table->sql_name) : NULL;
    g_autofree char *source = program_source_name(p->spec->connection.source.url);

    return json_pack("{so so so sI so so so so}", "interface", text_to_json(source), "schema",
                     text_to_json(parts != NULL && parts[1] != NULL ? parts[g_strv_length(parts) - 2] : ""),
                     "table", text_to_json(table != NULL ? table->name : ""), "PartitionsNum",
                     (json_int_t)count, "interfaceType", text_to_json(p->dialect_name), "customizedKey",
                     text_to_json(key_names(p)), "delimiter", text_to_json(p->spec->split.key_delimiter),
                     "excludeCondition",
                     text_to_json(p->spec->query.exclude != NULL ? p->spec->query.exclude : ""));
}

static partread_status blame(const program_calls *all, uint32_t slice, partread_error *err)
{
    return error_prefix(err, "slice %" PRIu32 " of %" PRIu32 ": %s", slice, all->count,
                        all->p->spec->split.program);
}

static bool is_over(void *context)
{
    const program_calls *all = context;

    return all->has_failed || all->p->program.is_stopping(all->p->program.context);
}

static void give_up(void *all)
{
    ((program_calls *)all)->has_failed = true;
}

static partread_status ask_programs(void *context, G_GNUC_UNUSED size_t thread, partread_error *err)
{
    program_calls *all = context;
    const program_call call = {all->p->spec, is_over, all};

    for (uint32_t slice; !all->has_failed && (slice = all->next++) < all->count;) {
        json_auto_t *question = json_deep_copy(all->question);
        json_object_set_new(question, "PartitionID", json_integer(slice));
        if (program_ask(&call, question, &all->answers[slice], err) != PARTREAD_OK)
            return blame(all, slice, err);
    }
    return PARTREAD_OK;
}

/* Fills parts with text, or NULL for SQL's NULL. */
static bool split_value(const planner *p, const json_t *value, GPtrArray *parts)
{
    if (json_is_string(value) && p->shape->keys->len > 1) {
        g_auto(GStrv) texts = g_strsplit(json_string_value(value), p->spec->split.key_delimiter, -1);
        for (char **text = texts; *text != NULL; text++)
            g_ptr_array_add(parts, g_strdup(*text));
        return true;
    }
    for (size_t n = 0; n < (json_is_array(value) ? json_array_size(value) : 1); n++) {
        const json_t *part = json_is_array(value) ? json_array_get(value, n) : value;
        if (!json_is_string(part) && !json_is_integer(part) && !json_is_null(part))
            return false;
        g_ptr_array_add(parts, json_is_integer(part)
                                   ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(part))
                                   : g_strdup(json_string_value(part)));
    }
    return true;
}

/* The same keys as conditions on the query, and on the key rows. */
typedef struct {
    GString *sql[2];
    size_t count;
    uint32_t slice;
} key_batch;

static char *literal_of(const program_calls *all, const partread_column *column, const char *text)
{
    if (!is_plain_select(all->p))
        return database_user_literal(all->db, column, text);
    g_autofree partread_field *value = user_value(column, text);
    return database_literal(all->db, column, value, true);
}

static partread_status add_test(const program_calls *all, key_batch *keys, guint n, const char *text,
                                partread_error *err)
{
    const split_key *key = KEY_AT(all->p->shape->keys, n);
    const bool is_listed = all->p->shape->keys->len == 1 && text != NULL;
    g_autofree char *literal = text != NULL ? literal_of(all, &key->column, text) : NULL;
    g_autofree char *numbered = g_strdup_printf("k%u", n + 1);

    if (text != NULL && literal == NULL)
        return error_input(err, "gave a key that is no value for %s (%s)", key->name, key->column.type);
    /* An untyped 5 may be '5'. */
    g_autofree char *values = text != NULL && key->column.kind == PARTREAD_KIND_ANY && text_is_number(literal)
                                  ? g_strdup_printf("%s, '%s'", literal, literal)
                                  : g_strdup(literal);
    for (size_t form = 0; form < G_N_ELEMENTS(keys->sql); form++) {
        const char *column = form == 0 || is_plain_select(all->p) ? key->sql : numbered;
        GString *sql = keys->sql[form];
        if (is_listed && keys->count > 0) {
            g_string_append_printf(g_string_truncate(sql, sql->len - 1), ", %s)", values);
            continue;
        }
        g_autofree char *test =
            text != NULL ? g_strdup_printf("%s IN (%s)", column, values)
                         : template_fill(dialect_template_for(all->p->dialect, "is_null", key->column.kind),
                                         "key", column, NULL);
        g_string_append_printf(sql, "%s%s", n > 0 ? " AND " : keys->count > 0 ? " OR " : "", test);
    }
    return PARTREAD_OK;
}

/* The keys of the rows that meet the condition, or with NULL of all. */
static char *select_keys(const planner *p, const char *condition)
{
    if (!is_plain_select(p))
        return g_strdup_printf("SELECT * FROM (%s)%sr WHERE %s", p->shape->key_rows,
                               dialect_before_alias(p->dialect), condition != NULL ? condition : "1=1");
    g_autofree char *rows = plain_select_narrow(p->select->text, p->select->span, &p->inner, condition);
    GString *sql = g_string_new(NULL);
    for (guint n = 0; n < p->shape->keys->len; n++)
        g_string_append_printf(sql, "%s%s", n > 0 ? ", " : "SELECT ", KEY_AT(p->shape->keys, n)->sql);
    g_string_append_printf(sql, " FROM (%s) r", rows);
    return g_string_free(sql, FALSE);
}

/* The statement for the rows that meet the condition, or with NULL for none. */
static char *select_rows(const program_calls *all, const char *condition, uint32_t slice)
{
    const planner *p = all->p;

    if (!is_plain_select(p))
        return shape_render_predicate(p->shape, condition != NULL ? condition : "1=0", slice, all->count);
    return condition != NULL ? plain_select_narrow(p->select->text, p->select->span, &p->inner, condition)
                             : g_strdup_printf("SELECT * FROM (%s) r WHERE FALSE", p->unsplit_sql);
}

static partread_status end_batch(program_calls *all, key_batch *keys, coverage *seen, plan_slice *slice,
                                 partread_error *err)
{
    if (keys->count == 0)
        return PARTREAD_OK;
    char *sql = select_rows(all, keys->sql[0]->str, keys->slice);
    if (slice->sql == NULL)
        slice->sql = sql;
    else
        g_ptr_array_add(slice->further, sql);
    all->sql_bytes += strlen(sql);
    if (all->sql_bytes > LIMIT_PLAN_BYTES)
        return error_input(err, "the keys pass the limit of %d MiB of SQL; use --split range or hash",
                           LIMIT_PLAN_BYTES >> 20);
    g_autofree char *matched = select_keys(all->p, keys->sql[1]->str);
    TRY(coverage_add(seen, keys->slice, matched, err));
    keys->count = 0;
    g_string_truncate(keys->sql[0], 0);
    g_string_truncate(keys->sql[1], 0);
    return PARTREAD_OK;
}

static partread_status add_key(program_calls *all, key_batch *keys, coverage *seen, plan_slice *slice,
                               const GPtrArray *parts, partread_error *err)
{
    /* NULL cannot be in a list. */
    const bool stands_alone = parts->len == 1 && parts->pdata[0] == NULL;

    if (stands_alone)
        TRY(end_batch(all, keys, seen, slice, err));
    for (guint n = 0; n < parts->len; n++)
        TRY(add_test(all, keys, n, parts->pdata[n], err));
    return ++keys->count == batch_size(all->p) || stands_alone ? end_batch(all, keys, seen, slice, err)
                                                               : PARTREAD_OK;
}

static partread_status make_slice(program_calls *all, uint32_t index, coverage *seen, partread_error *err)
{
    const planner *p = all->p;
    const char *names = member_text(all->question, "customizedKey");
    g_autoptr(GString) in_query = g_string_new(NULL);
    g_autoptr(GString) in_keys = g_string_new(NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    key_batch keys = {.sql = {in_query, in_keys}, .slice = index};
    plan_slice *slice = plan_slice_new(NULL, (double)json_array_size(all->answers[index]));

    slice->further = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(p->plan->slices, slice);
    for (size_t n = 0; n < json_array_size(all->answers[index]); n++) {
        json_t *row = json_array_get(all->answers[index], n);
        g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
        void *member = json_object_size(row) == 1 ? json_object_iter(row) : NULL;
        const json_t *value = json_object_iter_value(member);
        if (member == NULL || g_ascii_strcasecmp(json_object_iter_key(member), names) != 0 ||
            !split_value(p, value, parts))
            return error_input(err, "its element %zu is not of the form {\"%s\": \"VALUE\"}", n + 1, names);
        if (parts->len != p->shape->keys->len)
            return error_input(err,
                               "its element %zu has %u values for %s; if one holds the delimiter, choose "
                               "another with --key-delimiter",
                               n + 1, parts->len, names);
        /* A key that is not unique may come once for each of its rows. */
        if (g_hash_table_add(listed, json_dumps(value, JSON_ENCODE_ANY)))
            TRY(add_key(all, &keys, seen, slice, parts, err));
    }
    TRY(end_batch(all, &keys, seen, slice, err));
    if (slice->sql == NULL)
        slice->sql = select_rows(all, NULL, index);
    return PARTREAD_OK;
}

static partread_status make_slices(program_calls *all, coverage *seen, partread_error *err)
{
    for (uint32_t n = 0; n < all->count; n++) {
        if (make_slice(all, n, seen, err) != PARTREAD_OK)
            return blame(all, n, err);
        g_clear_pointer(&all->answers[n], json_decref);
    }
    g_autofree char *every_key = select_keys(all->p, NULL);
    return coverage_confirm(seen, every_key, err);
}

partread_status cut_custom(planner *p, database db, partread_error *err)
{
    const uint32_t count = p->spec->split.slices > 0 ? p->spec->split.slices : p->spec->resources.jobs;
    const size_t threads = MIN(count, p->spec->resources.jobs);
    g_autofree json_t **answers = g_new0(json_t *, count);
    g_autoptr(coverage) seen = coverage_new(db);
    program_calls all = {
        .p = p, .db = db, .count = count, .question = make_question(p, count), .answers = answers};

    const partread_status status = try_in_parallel(ask_programs, give_up, &all, threads, err) == PARTREAD_OK
                                       ? make_slices(&all, seen, err)
                                       : err->status;
    for (uint32_t n = 0; n < count; n++)
        json_decref(answers[n]);
    json_decref(all.question);
    if (status == PARTREAD_OK && !is_plain_select(p) && key_index(p, KEY_AT(p->shape->keys, 0)) == NULL)
        warn_of_scans(p, keep(p, "no index can be used for %s", KEY_AT(p->shape->keys, 0)->name));
    return status;
}
