#include "ddl/script.h"

#include "base/limits.h"
#include "ddl/layout.h"
#include "route/routes.h"
#include "sql/names.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const partread_request *request;
    const ddl_target *target;
    const partread_column *routing; /* or NULL */
    const char *partitioning;       /* or NULL */
    const char *schema;             /* or NULL */
    const char *stem;
    GHashTable *fields; /* what the templates' {fields} stand for at present */
    GHashTable *claimed;
    GString *sql;
} writer;

/* Takes value. */
static void set(const writer *w, const char *field, char *value)
{
    g_hash_table_insert(w->fields, g_strdup(field), value);
}

static const char *entry(const writer *w, const char *key, const char *variant)
{
    return target_entry(w->target, "sql", key, variant);
}

static char *catalog_string(const writer *w, const char *name)
{
    g_autofree char *folded = target_fold_name(w->target, name);

    return target_quote_string(w->target, folded);
}

/* Sets {FIELD} with its schema, {FIELD.bare} without, and each of them as a string. */
static partread_status set_name(const writer *w, const char *field, const char *name, partread_error *err)
{
    if (target_claim_name(w->target, w->claimed, "table", name, err) != PARTREAD_OK)
        return error_hint(err, "choose another --into, or change the routing values in a query");

    g_autofree char *schema = w->schema != NULL ? target_quote_name(w->target, w->schema) : NULL;
    char *bare = target_quote_name(w->target, name);
    char *full = schema != NULL ? g_strconcat(schema, ".", bare, NULL) : g_strdup(bare);
    g_hash_table_insert(w->fields, g_strconcat(field, ".string", NULL), target_quote_string(w->target, full));
    g_hash_table_insert(w->fields, g_strconcat(field, ".bare_string", NULL), catalog_string(w, name));
    g_hash_table_insert(w->fields, g_strconcat(field, ".bare", NULL), bare);
    set(w, field, full);
    return PARTREAD_OK;
}

static partread_status set_suffixed_name(const writer *w, const char *field, const char *suffix,
                                         partread_error *err)
{
    g_autofree char *name = g_strconcat(w->stem, "_", suffix, NULL);

    return set_name(w, field, name, err);
}

static char *literal(const writer *w, const char *text)
{
    const partread_type_id id = w->routing->value_type.id;
    const char *kind = id == PARTREAD_TYPE_INSTANT                                  ? "instant"
                       : id == PARTREAD_TYPE_TIMESTAMP                              ? "timestamp"
                       : id == PARTREAD_TYPE_DATE || w->request->per != PERIOD_NONE ? "date"
                                                                                    : NULL;

    if (id == PARTREAD_TYPE_BOOLEAN && (strcmp(text, "true") == 0 || strcmp(text, "false") == 0))
        return g_strdup(entry(w, "literal", text) != NULL ? entry(w, "literal", text) : text);
    if (id >= PARTREAD_TYPE_INT8 && id <= PARTREAD_TYPE_NUMERIC && text_is_number(text))
        return g_strdup(text);
    if (kind == NULL || entry(w, "literal", kind) == NULL || text[strspn(text, G_CSET_DIGITS "-: ")] != '\0')
        return target_quote_string(w->target, text);
    return template_fill(entry(w, "literal", kind), "text", text, NULL);
}

static void set_route(const writer *w, const route *r)
{
    set(w, "value", r->text != NULL && r->low == NULL ? literal(w, r->text) : g_strdup("NULL"));
    if (r->text == NULL || r->low == NULL)
        return;
    set(w, "low", literal(w, r->low));
    set(w, "high", literal(w, r->high));
    set(w, "period", target_quote_string(w->target, r->text));
}

/* A guard runs the statement, given as a string, only if what it makes is missing. */
static partread_status write_statement(const writer *w, const char *template, const char *guard_name,
                                       partread_error *err)
{
    g_autofree char *sql = template_expand(template, w->fields);
    const char *guard = entry(w, "guard", guard_name);

    if (guard != NULL) {
        set(w, "statement", target_quote_string(w->target, sql));
        g_free(sql);
        sql = template_expand(guard, w->fields);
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
        TRY(set_name(w, "table", w->stem, err));
        return write_statement(w, entry(w, "table", NULL), "table", err);
    }
    for (guint i = 0; i < routes->len; i++) {
        const route *r = routes->pdata[i];
        TRY(w->request->into_field != NULL && r->text != NULL
                ? set_name(w, "table", r->text, err)
                : set_suffixed_name(w, "table", r->suffix, err));
        TRY(write_statement(w, entry(w, "table", NULL), "table", err));
    }
    return PARTREAD_OK;
}

/* Sets the fields of partition i, and gives the variant of its template. */
static partread_status set_partition(const writer *w, const GPtrArray *routes, guint i, const char **variant,
                                     partread_error *err)
{
    const route *r = routes != NULL ? routes->pdata[i] : NULL;
    g_autofree char *number = g_strdup_printf("%u", i);

    *variant = r == NULL || r->text != NULL     ? w->partitioning
               : w->request->per != PERIOD_NONE ? "range_default"
                                                : "list_default";
    if (r != NULL)
        set_route(w, r);
    set(w, "index", g_strdup(number));
    return set_suffixed_name(w, "partition", r != NULL ? r->suffix : number, err);
}

static partread_status write_partitions(const writer *w, const GPtrArray *routes, partread_error *err)
{
    const guint count = routes != NULL ? routes->len : w->request->partitions;
    const uint32_t most =
        MIN(target_limit(w->target, "dialect", "most_partitions", NULL), w->request->max_tables);

    if (count > most)
        return error_input(err, "%u partitions are over the limit of %" PRIu32 " that %s sets; ask for fewer",
                           count, most, most == w->request->max_tables ? "--max-tables" : w->target->name);
    TRY(set_name(w, "table", w->stem, err));
    set(w, "count", g_strdup_printf("%u", count));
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
    const char *current = entry(w, "current_schema", NULL);

    set(w, "columns", g_strdup(layout->definitions));
    set(w, "schema.string", w->schema != NULL ? catalog_string(w, w->schema) : g_strdup(current));
    if (w->routing == NULL)
        return;
    g_autofree char *period = g_strconcat(w->routing->name, "_", period_unit_name(w->request->per), NULL);
    set(w, "column", target_quote_name(w->target, w->routing->name));
    set(w, "period_column", target_quote_name(w->target, period));
    set(w, "type", g_strdup(layout->routing_type));
}

static partread_status name_target(writer *w, const result_shape *shape, GStrv *parts, partread_error *err)
{
    g_autoptr(GHashTable) schemas = target_names_new();

    if (w->request->into == NULL) {
        w->stem = shape->select->table->name;
        return PARTREAD_OK;
    }
    *parts = name_parse(w->target->dialect, w->request->into);
    const guint count = g_strv_length(*parts);
    if (count > 2)
        return error_input(err, "--into has more than two parts; write TABLE or SCHEMA.TABLE");
    w->schema = count == 2 ? (*parts)[0] : NULL;
    w->stem = (*parts)[count - 1];
    return w->schema != NULL ? target_claim_name(w->target, schemas, "schema", w->schema, err) : PARTREAD_OK;
}

static void warn(GPtrArray *warnings, const char *text)
{
    if (text != NULL)
        g_ptr_array_add(warnings, g_strdup(text));
}

partread_status ddl_script(const partread_request *request, const result_shape *shape, GString *sql,
                           GPtrArray *warnings, partread_error *err)
{
    g_auto(ddl_target) target = {0};
    g_auto(table_layout) layout = {0};
    g_auto(GStrv) parts = NULL;
    g_autoptr(GPtrArray) routes = NULL;
    g_autoptr(GHashTable) fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) claimed = target_names_new();
    writer w = {.request = request, .target = &target, .fields = fields, .claimed = claimed, .sql = sql};
    const char *by = request->by != NULL ? request->by : request->into_field;
    size_t routing = NOT_ROUTED;

    TRY(target_load(request->target_dialect != NULL ? request->target_dialect : shape->dialect_name,
                    request->templates, &target, err));
    TRY(name_target(&w, shape, &parts, err));
    if (by != NULL) {
        TRY(result_find_column(shape, request->by != NULL ? "--by" : "--into-field", by, &routing, err));
        w.routing = &shape->columns.at[routing];
    }
    if (request->partitions > 0 || request->is_native) {
        w.partitioning = request->partitions > 0 ? "hash" : request->per != PERIOD_NONE ? "range" : "list";
        if (entry(&w, "parent", w.partitioning) == NULL)
            return error_input(err, "%s has no %s partitions; leave %s out for plain tables", target.name,
                               w.partitioning, request->partitions > 0 ? "--partitions" : "--native");
        warn(warnings, entry(&w, "warning", w.partitioning));
    }
    TRY(layout_make(request, shape, &target, routing, w.partitioning, &layout, err));
    warn(warnings, layout.warning);
    if (by != NULL && request->partitions == 0)
        TRY(routes_list(request, shape, routing, &routes, err));

    set_constants(&w, &layout);
    if (entry(&w, "preamble", NULL) != NULL)
        g_string_append_printf(sql, "%s\n", entry(&w, "preamble", NULL));
    return w.partitioning != NULL ? write_partitions(&w, routes, err) : write_tables(&w, routes, err);
}
