/* routed.c - a target that is a table for each period or value, as copy makes them. */
#include "command/verify/comparison.h"

typedef struct {
    comparison *all;
    side *target;
    column_list source;
    GArray *described; /* of column_list, for each table that was listed */
    ddl_fields fields;
    char *first, *last; /* the suffixes of --from and --to, or NULL */
} search;

/* Asks a [load] entry. An absent one gives no rows. */
static partread_status ask(const search *s, const char *key, GPtrArray **rows, partread_error *err)
{
    const char *template = target_entry(&s->all->whole->target, "load", key, NULL);
    g_autofree char *sql = template != NULL ? template_expand(template, s->fields.values) : NULL;

    if (sql != NULL)
        return database_rows(session_leader(s->target->from), sql, rows, err);
    *rows = g_ptr_array_new();
    return PARTREAD_OK;
}

static partread_status ask_text(const search *s, const char *key, char **text, partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    TRY(ask(s, key, &rows, err));
    *text = rows->len > 0 ? g_strdup(answer_text(rows, 0, 0)) : NULL;
    return PARTREAD_OK;
}

static partread_status find_home(search *s, partread_error *err)
{
    routed_target *tables = &s->all->tables;
    g_autofree char *name_case = NULL;

    if (s->all->whole->target.entries == NULL ||
        target_entry(&s->all->whole->target, "load", "tables", NULL) == NULL)
        return error_input(err, "its tables cannot be listed; verify each with --target-table and --where");
    TRY(naming_home(s->all, &tables->home, err));
    s->fields = fields_new(&s->all->whole->target, tables->home.schema);
    fields_set_name(&s->fields, "table", tables->home.stem);
    if (tables->home.schema == NULL)
        TRY(ask_text(s, "schema", &tables->home.schema, err));
    if (tables->home.schema == NULL)
        return error_input(err, "it names no database or schema; write --target-table SCHEMA.TABLE");
    fields_clear(&s->fields);
    s->fields = fields_new(&s->all->whole->target, tables->home.schema);
    fields_set_name(&s->fields, "table", tables->home.stem);
    TRY(ask_text(s, "name_case", &name_case, err));
    tables->folds_names = g_strcmp0(name_case, "1") == 0;
    return PARTREAD_OK;
}

static partread_status read_limits(search *s, partread_error *err)
{
    g_autoptr(router) routes = NULL;
    int32_t first = 0, last = 0;

    TRY(router_new(&s->all->request->route, NULL, (router_options){0}, &routes, err));
    const bool is_limited = router_limits(routes, &first, &last);
    if (is_limited || s->all->request->route.keep > 0)
        s->first = calendar_name(router_calendar(routes), first, "");
    if (is_limited)
        s->last = calendar_name(router_calendar(routes), last, "");
    return PARTREAD_OK;
}

static bool is_suffix(const search *s, const char *suffix)
{
    if (s->all->request->route.per == PERIOD_NONE)
        return true;
    if (!calendar_is_name(s->all->request->route.per, suffix))
        return s->last == NULL && strcmp(suffix, "default") == 0;
    return (s->first == NULL || strcmp(suffix, s->first) >= 0) &&
           (s->last == NULL || strcmp(suffix, s->last) <= 0);
}

/* How many of the source's columns a table has. */
static size_t count_shared(column_list source, const name_index *table)
{
    size_t count = 0, place = 0;

    for (size_t n = 0; n < source.count; n++)
        count += name_index_match(table, source.at[n].name, &place) > 0;
    return count;
}

/* Straight after the table was looked up, while the server still has it open. */
static partread_status describe_member(const search *s, const partread_relation *table, partread_error *err)
{
    column_list columns;
    g_autofree char *stored = NULL;

    TRY(database_stored_columns(session_leader(s->target->from), s->target->rows->now.shape.dialect, table,
                                &stored, err));
    g_autofree char *sql = g_strdup_printf("SELECT %s FROM %s", stored, table->sql_name);
    TRY(database_describe(session_leader(s->target->from), sql, &columns, err));
    g_array_append_val(s->described, columns);
    return PARTREAD_OK;
}

/* A value can be any word, so only its columns tell orders_open from orders_items. One that has lost a few is
 * still one of them if it has none that the source lacks, or has the routing column and their stem.
 */
static bool is_member(const search *s, column_list columns, const name_index *names, size_t most)
{
    const size_t shared = count_shared(s->source, names);
    size_t place = 0;

    if (s->all->request->route.per != PERIOD_NONE || shared == most)
        return true;
    if (2 * shared <= s->source.count)
        return false;
    return shared == columns.count ||
           (s->all->request->route.into_field == NULL &&
            name_index_match(names, s->source.at[s->all->routing].name, &place) > 0);
}

static void note_gaps(const search *s, const name_index *best, const name_index *names, const char *member)
{
    for (size_t n = 0, place = 0; n < s->source.count; n++) {
        const char *column = s->source.at[n].name;
        if (name_index_match(names, column, &place) == 0 && name_index_match(best, column, &place) > 0)
            g_hash_table_insert(s->all->tables.gaps, (void *)column, (void *)member);
    }
}

/* Drops the tables that are strangers, and notes the columns that the others lack. */
static void sift_members(const search *s, const column_list *described, const name_index *best)
{
    const routed_target *tables = &s->all->tables;
    const size_t most = count_shared(s->source, best);

    for (guint n = tables->names->len; n-- > 0;) {
        g_autoptr(name_index) names = columns_index(described[n]);
        if (is_member(s, described[n], names, most)) {
            note_gaps(s, best, names, tables->names->pdata[n]);
            continue;
        }
        run_warn(s->all->run, "%s has other columns, so it is not taken for one of the target's tables",
                 (const char *)tables->names->pdata[n]);
        g_ptr_array_remove_index(tables->names, n);
        g_ptr_array_remove_index(tables->relations, n);
    }
}

/* The table that is most like the source gives the target its columns, but for those that another lacks. */
static partread_status choose_columns(const search *s, partread_error *err)
{
    routed_target *tables = &s->all->tables;
    const column_list *described = (const void *)s->described->data;
    column_list best = s->source;
    size_t most = s->source.count / 2, place = 0;

    for (guint n = tables->names->len; n-- > 0;) {
        g_autoptr(name_index) names = columns_index(described[n]);
        const size_t shared = count_shared(s->source, names);
        best = shared >= most ? described[n] : best;
        most = MAX(most, shared);
    }
    g_autoptr(name_index) names = columns_index(best);
    g_autofree bool *is_lacked = g_new0(bool, best.count + 1);
    tables->gaps = g_hash_table_new(g_str_hash, g_str_equal);
    sift_members(s, described, names);
    for (size_t n = 0; n < s->source.count; n++) {
        if (g_hash_table_contains(tables->gaps, s->source.at[n].name) &&
            name_index_match(names, s->source.at[n].name, &place) > 0)
            is_lacked[place] = true;
    }
    tables->columns = g_array_new(FALSE, FALSE, sizeof(partread_column));
    for (size_t n = 0; n < best.count; n++)
        g_array_append_vals(tables->columns, &best.at[n], !is_lacked[n]);
    if (tables->columns->len == 0)
        return error_input(
            err, "its tables have no column in common; rename or drop those that are not from this source");
    s->target->rows->now.shape.columns =
        (column_list){(const void *)tables->columns->data, tables->columns->len};
    return PARTREAD_OK;
}

const char *routed_member_without(const routed_target *tables, const char *column)
{
    return tables->gaps != NULL ? g_hash_table_lookup(tables->gaps, column) : NULL;
}

/* The server's own tables have names that copy would refuse. */
static bool could_be_made(const search *s, const char *name)
{
    g_autoptr(GHashTable) claimed = target_names_new();

    return !g_str_has_prefix(name, "partread_sta") &&
           target_claim_name(&s->all->whole->target, claimed, "table", name, &(partread_error){0}) ==
               PARTREAD_OK;
}

static partread_status add_member(search *s, const char *name, char *known_as, partread_error *err)
{
    const routed_target *tables = &s->all->tables;
    const partread_relation *table = NULL;

    g_ptr_array_add(tables->names, known_as);
    if (tables->names->len > s->all->request->route.max_tables)
        return error_input(err, "it has more than %u such tables; raise --max-tables",
                           tables->names->len - 1);
    fields_set_name(&s->fields, "table", name);
    TRY(s->target->from->driver->relation(s->target->from->leader, fields_get(&s->fields, "table"), &table,
                                          err));
    g_ptr_array_add(tables->relations, (void *)table);
    return table != NULL
               ? describe_member(s, table, err)
               : error_system(err, PARTREAD_CAUSE_CONFLICT, "the table %s was dropped meanwhile", name);
}

static partread_status list_members(search *s, partread_error *err)
{
    routed_target *tables = &s->all->tables;
    g_autofree char *start =
        s->all->request->route.into_field != NULL ? g_strdup("") : g_strconcat(tables->home.stem, "_", NULL);
    g_autoptr(GPtrArray) rows = NULL;

    fields_set_pattern(&s->fields, start, "%");
    TRY(ask(s, "tables", &rows, err));
    tables->names = g_ptr_array_new_with_free_func(g_free);
    tables->expected = g_ptr_array_new_with_free_func(g_free);
    tables->relations = g_ptr_array_new();
    for (guint n = 0; n < rows->len; n++) {
        const partread_field *row = rows->pdata[n];
        const char *suffix = row->data + MIN(strlen(start), row->size);
        if (!g_str_has_suffix(row[1].data, "table") || !is_suffix(s, suffix) ||
            (start[0] == '\0' && !could_be_made(s, row->data)))
            continue;
        g_autofree char *name = g_strconcat(start, suffix, NULL);
        TRY(add_member(s, row->data, tables->folds_names ? g_utf8_strdown(name, -1) : g_strdup(name), err));
    }
    if (rows->len == 0)
        run_warn(s->all->run, "the target has no table whose name starts with %s", start);
    else if (tables->names->len == 0 && s->all->request->route.per != PERIOD_NONE)
        run_warn(s->all->run, "no table such as %s is named for one of these periods; check --per",
                 ((const partread_field *)rows->pdata[0])->data);
    return PARTREAD_OK;
}

static partread_status search_tables(search *s, partread_error *err)
{
    result_shape *shape = &s->target->rows->now.shape;
    g_autoptr(GPtrArray) partitioning = NULL;

    TRY(find_home(s, err));
    /* The server keeps each row of a partitioned table in its place. */
    TRY(ask(s, "partitioning", &partitioning, err));
    if (partitioning->len > 0 && s->all->request->route.by != NULL)
        return PARTREAD_OK;
    TRY(read_limits(s, err));
    TRY(dialect_of_server(&s->target->from->server, &shape->dialect, err));
    TRY(list_members(s, err));
    return choose_columns(s, err);
}

partread_status routed_find(comparison *all, partread_error *err)
{
    g_autoptr(GArray) described = g_array_new(FALSE, FALSE, sizeof(column_list));
    search s = {
        .described = described, .all = all, .target = &all->sides[SIDE_TARGET], .source = all->spelled};

    if ((all->request->route.by == NULL && all->request->route.into_field == NULL) ||
        all->request->route.is_native)
        return PARTREAD_OK;
    const partread_status status = search_tables(&s, err);
    fields_clear(&s.fields);
    g_free(s.first);
    g_free(s.last);
    return status;
}

static partread_status add_slice(side *target, guint n, partread_error *err)
{
    const routed_target *tables = &target->all->tables;
    const partread_relation *table = tables->relations->pdata[n];
    g_autofree char *name = database_quote(session_leader(target->from), tables->names->pdata[n]);
    query_spec one = target->spec.query;
    g_autoptr(statement) select = NULL;

    if (name == NULL)
        return error_input(err, "the name of the table %s is not valid text; rename it", table->sql_name);
    one.table = table->sql_name;
    TRY(statement_build(&one, session_leader(target->from), target->rows->now.shape.dialect, table, &select,
                        err));
    g_autofree char *whole = sql_render(select->text, select->span);
    char *sql = g_strdup_printf("SELECT %s AS partread_table,%s", name, whole + strlen("SELECT"));
    g_ptr_array_add(target->own_plan->slices, plan_slice_new(sql, table->rows));
    return PARTREAD_OK;
}

partread_status routed_plan(side *target, partread_error *err)
{
    const GPtrArray *relations = target->all->tables.relations;
    read_plan *plan = target->own_plan = plan_new();

    target->rows->now.plan = plan;
    plan->method = METHOD_VALUE;
    plan->reason = g_strdup("one slice for each table");
    for (guint n = 0; relations != NULL && n < relations->len; n++)
        TRY(add_slice(target, n, err));
    transfer_announce(target->rows);
    if (relations == NULL || relations->len == 0)
        return PARTREAD_OK;
    target->rows->now.scope =
        (partread_scope){.queries = (const char *const *)&((const plan_slice *)plan->slices->pdata[0])->sql,
                         .query_count = 1,
                         .tables = (const partread_relation *const *)relations->pdata,
                         .table_count = relations->len};
    return PARTREAD_OK;
}

void routed_clear(routed_target *tables)
{
    home_clear(&tables->home);
    g_clear_pointer(&tables->names, g_ptr_array_unref);
    g_clear_pointer(&tables->relations, g_ptr_array_unref);
    g_clear_pointer(&tables->columns, g_array_unref);
    g_clear_pointer(&tables->gaps, g_hash_table_unref);
    g_clear_pointer(&tables->expected, g_ptr_array_unref);
}
