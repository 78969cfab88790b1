#include "sink/ddl/script.h"

#include "base/limits.h"
#include "rows/route/routes.h"
#include "sink/ddl/fields.h"

#include <inttypes.h>

typedef struct {
    const target_spec *spec;
    const ddl_target *target;
    const partread_column *routing; /* or NULL */
    const char *partitioning;       /* or NULL */
    const table_home *home;
    const ddl_fields *fields;
    GHashTable *claimed;
    GString *sql;
} writer;

static const char *entry(const writer *w, const char *key, const char *variant)
{
    return target_entry(w->target, "sql", key, variant);
}

static partread_status set_name(const writer *w, const char *field, const char *name, partread_error *err)
{
    TRY(home_claim(w->target, w->claimed, name, err));
    fields_set_name(w->fields, field, name);
    return PARTREAD_OK;
}

/* A guard runs the statement, given as a string, only if what it makes is missing. */
static partread_status write_statement(const writer *w, const char *template, const char *guard_name,
                                       partread_error *err)
{
    g_autofree char *sql = template_expand(template, w->fields->values);
    const char *guard = entry(w, "guard", guard_name);

    if (guard != NULL) {
        fields_set(w->fields, "statement", target_quote_string(w->target, sql));
        g_free(sql);
        sql = template_expand(guard, w->fields->values);
    }
    g_string_append_printf(w->sql, "%s\n", sql);
    if (w->sql->len > LIMIT_SCRIPT_BYTES)
        return error_input(err, "the script is over the limit of %d MB; ask for fewer tables at a time",
                           LIMIT_SCRIPT_BYTES >> 20);
    return PARTREAD_OK;
}

static partread_status write_tables(const writer *w, const GPtrArray *routes, partread_error *err)
{
    if (routes == NULL) {
        TRY(set_name(w, "table", w->home->stem, err));
        return write_statement(w, entry(w, "table", NULL), "table", err);
    }
    for (guint i = 0; i < routes->len; i++) {
        g_autofree char *name = home_name(w->home, &w->spec->route, routes->pdata[i]);
        TRY(set_name(w, "table", name, err));
        TRY(write_statement(w, entry(w, "table", NULL), "table", err));
    }
    return PARTREAD_OK;
}

/* Hive's partitions have no names, so no value can make a bad one. */
static bool names_partitions(const writer *w)
{
    const char *const templates[] = {entry(w, "parent", w->partitioning),
                                     entry(w, "partition", w->partitioning),
                                     entry(w, "partition", "range_default"),
                                     entry(w, "partition", "list_default"), entry(w, "guard", "partition")};

    for (size_t i = 0; i < G_N_ELEMENTS(templates); i++)
        if (templates[i] != NULL && strstr(templates[i], "{partition") != NULL)
            return true;
    return false;
}

/* Sets the fields of partition i, and gives the variant of its template. */
static partread_status set_partition(const writer *w, const GPtrArray *routes, guint i, const char **variant,
                                     partread_error *err)
{
    const route *r = routes != NULL ? routes->pdata[i] : NULL;
    g_autofree char *number = g_strdup_printf("%u", i);

    const bool is_null =
        r != NULL &&
        (r->text == NULL ||
         (r->text[0] == '\0' && g_strcmp0(entry(w, "empty_is_null", w->partitioning), "true") == 0));
    *variant = !is_null                            ? w->partitioning
               : w->spec->route.per != PERIOD_NONE ? "range_default"
                                                   : "list_default";
    if (r != NULL)
        fields_set_route(w->fields, r, w->routing->value_type.id);
    fields_set(w->fields, "index", g_strdup(number));
    g_autofree char *name = g_strconcat(w->home->stem, "_", r != NULL ? r->suffix : number, NULL);
    return names_partitions(w) ? set_name(w, "partition", name, err) : PARTREAD_OK;
}

static partread_status write_partitions(const writer *w, const GPtrArray *routes, partread_error *err)
{
    const guint count = routes != NULL ? routes->len : w->spec->route.partitions;
    const uint32_t most =
        MIN(target_limit(w->target, "dialect", "most_partitions", NULL), w->spec->route.max_tables);

    if (count > most)
        return error_input(err, "%u partitions are over the limit of %" PRIu32 " that %s sets; ask for fewer",
                           count, most, most == w->spec->route.max_tables ? "--max-tables" : w->target->name);
    TRY(set_name(w, "table", w->home->stem, err));
    fields_set(w->fields, "count", g_strdup_printf("%u", count));
    for (guint i = 0; i < count; i++) {
        const char *variant = NULL;
        TRY(set_partition(w, routes, i, &variant, err));
        /* Some databases cannot make the parent without its first partition. */
        if (i == 0)
            TRY(write_statement(w, entry(w, "parent", w->partitioning), "table", err));
        if (entry(w, "partition", variant) != NULL)
            TRY(write_statement(w, entry(w, "partition", variant), "partition", err));
    }
    return PARTREAD_OK;
}

static void set_constants(const writer *w, const table_layout *layout)
{
    fields_set(w->fields, "columns", layout_definitions(layout, true));
    if (w->routing == NULL)
        return;
    g_autofree char *name = target_column_name(w->target, w->routing->name);
    g_autofree char *period = g_strconcat(name, "_", period_names[w->spec->route.per], NULL);
    fields_set(w->fields, "column", target_quote_name(w->target, name));
    fields_set(w->fields, "period_column", target_quote_name(w->target, period));
    fields_set(w->fields, "type", g_strdup(layout->routing_type));
}

static void warn(GPtrArray *warnings, const char *text)
{
    if (text != NULL)
        g_ptr_array_add(warnings, g_strdup(text));
}

partread_status ddl_script(const target_spec *spec, const result_shape *shape, GString *sql,
                           GPtrArray *warnings, partread_error *err)
{
    g_auto(ddl_target) target = {0};
    g_auto(table_layout) layout = {0};
    g_auto(table_home) home = {0};
    g_autoptr(router) found = NULL;
    g_autoptr(GPtrArray) routes = NULL;
    g_autoptr(GHashTable) claimed = target_names_new();
    writer w = {.spec = spec, .target = &target, .home = &home, .claimed = claimed, .sql = sql};
    size_t routing = NOT_ROUTED;

    if (spec->dialect == NULL && shape->has_written_values)
        return error_input(err, "a file has no tables of its own; name the database with --target-dialect");
    TRY(target_load(spec->dialect != NULL ? spec->dialect : shape->dialect_name, spec->templates, &target,
                    err));
    target.names = spec->load.names;
    TRY(home_read(spec, shape, &target, &home, err));
    TRY(router_column(&spec->route, shape, &routing, err));
    w.routing = routing != NOT_ROUTED ? &shape->columns.at[routing] : NULL;
    if (spec->route.partitions > 0 || spec->route.is_native) {
        w.partitioning = spec->route.partitions > 0       ? "hash"
                         : spec->route.per != PERIOD_NONE ? "range"
                                                          : "list";
        if (entry(&w, "parent", w.partitioning) == NULL)
            return error_input(err, "%s has no %s partitions; leave %s out for plain tables", target.name,
                               w.partitioning, spec->route.partitions > 0 ? "--partitions" : "--native");
        warn(warnings, entry(&w, "warning", w.partitioning));
    }
    TRY(layout_make(spec, shape, &target, routing, w.partitioning, &layout, err));
    warn(warnings, layout.warning);
    if (w.routing != NULL && spec->route.partitions == 0) {
        const router_options options = {.reads_instants = w.routing->value_type.id == PARTREAD_TYPE_INSTANT};
        TRY(router_new(&spec->route, w.routing, options, &found, err));
        TRY(routes_survey(&spec->route, shape, routing, found, err));
        routes = router_list(found);
    }

    g_auto(ddl_fields) fields = fields_new(&target, home.schema);
    w.fields = &fields;
    set_constants(&w, &layout);
    if (entry(&w, "preamble", NULL) != NULL)
        g_string_append_printf(sql, "%s\n", entry(&w, "preamble", NULL));
    return w.partitioning != NULL ? write_partitions(&w, routes, err) : write_tables(&w, routes, err);
}
