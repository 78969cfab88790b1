#include "engine/selection.h"

#include "base/glob.h"
#include "base/limits.h"
#include "plan/catalog/statement.h"
#include "plan/sql/names.h"

typedef struct {
    session *from;
    const partread_request *request;
    GArray *chosen;
    GPtrArray *globs, *excluded; /* of GRegex */
    GHashTable *matched;         /* those of them that have met a table */
    GPtrArray *listing;          /* of partread_table */
    GHashTable *rules;           /* from a table's sql_name to the request of its section */
    GHashTable *taken;           /* sql_names */
    bool takes_all;
} selector;

static void selector_clear(selector *self)
{
    g_ptr_array_unref(self->globs);
    g_ptr_array_unref(self->excluded);
    g_ptr_array_unref(self->listing);
    g_hash_table_unref(self->matched);
    g_hash_table_unref(self->rules);
    g_hash_table_unref(self->taken);
    g_clear_pointer(&self->chosen, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(selector, selector_clear)

static GPtrArray *compile(const GPtrArray *globs)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);

    for (guint n = 0; n < globs->len; n++)
        g_ptr_array_add(all, glob_compile(globs->pdata[n]));
    return all;
}

static selector selector_new(session *s)
{
    const partread_request *request = s->run->request;
    const bool has_choice =
        request_lists_tables(request) || request->tables->len + request->sections->len > 0;

    return (selector){s,
                      request,
                      g_array_new(FALSE, FALSE, sizeof(chosen_table)),
                      compile(request->selection.globs),
                      compile(request->selection.excluded),
                      g_hash_table_new(NULL, NULL),
                      g_ptr_array_new(),
                      g_hash_table_new(g_str_hash, g_str_equal),
                      g_hash_table_new(g_str_hash, g_str_equal),
                      request->selection.takes_all || !has_choice};
}

/* Only a glob with a dot sees the schema, or p* would match all of public. */
static bool matches(const selector *self, const GPtrArray *globs, const char *schema, const char *name)
{
    g_autofree char *bare = g_utf8_make_valid(name, -1),
                    *owner = g_utf8_make_valid(schema != NULL ? schema : "", -1);
    g_autofree char *full = g_strconcat(owner, ".", bare, NULL);
    bool has_any = false;

    for (guint n = 0; n < globs->len; n++) {
        const GRegex *glob = globs->pdata[n];
        if (g_regex_match(glob, bare, 0, NULL) ||
            (schema != NULL && glob_has_dot(glob) && g_regex_match(glob, full, 0, NULL))) {
            g_hash_table_add(self->matched, (void *)glob);
            has_any = true;
        }
    }
    return has_any;
}

static bool is_partreads(const char *name)
{
    return g_ascii_strcasecmp(name, "partread_state") == 0 || g_str_has_prefix(name, "partread_stage_");
}

static partread_status list_schema(const selector *self, const char *schema, GHashTable *schemas,
                                   partread_error *err)
{
    const partread_table *tables = NULL;
    size_t count = 0;

    TRY(self->from->driver->tables(self->from->leader, schema, &tables, &count, err));
    for (size_t n = 0; n < count; n++) {
        if (tables[n].schema != NULL)
            g_hash_table_add(schemas, g_strdup(tables[n].schema));
        if (!is_partreads(tables[n].name))
            g_ptr_array_add(self->listing, (void *)&tables[n]);
    }
    return PARTREAD_OK;
}

/* A glob may name a schema that is not listed by itself, such as another database of a MySQL server.
 * *own_count is how many tables come before those. */
static partread_status list(const selector *self, guint *own_count, partread_error *err)
{
    const GPtrArray *globs = self->request->selection.globs;
    g_autoptr(GHashTable) schemas = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (!PARTREAD_DRIVER_HAS(self->from->driver, tables))
        return error_input(err, "this source cannot list its tables; name each with --table");
    TRY(list_schema(self, NULL, schemas, err));
    *own_count = self->listing->len;
    for (guint n = 0; n < globs->len; n++) {
        const char *glob = globs->pdata[n];
        const size_t size = strcspn(glob, ".*?[\\");
        g_autofree char *schema = g_strndup(glob, size);
        if (glob[size] == '.' && g_hash_table_add(schemas, g_strdup(schema)) &&
            list_schema(self, schema, schemas, err) != PARTREAD_OK && err->status != PARTREAD_ERR_INPUT)
            return err->status;
    }
    return PARTREAD_OK;
}

static bool is_wanted(const selector *self, guint n, guint own_count)
{
    const partread_table *table = self->listing->pdata[n];
    const bool is_included = matches(self, self->globs, table->schema, table->name);

    return !matches(self, self->excluded, table->schema, table->name) &&
           (is_included || (self->takes_all && n < own_count));
}

/* NULL if there is none, and then every label names its table's schema. */
static partread_status find_default_schema(const selector *self, guint own_count, char **schema,
                                           partread_error *err)
{
    const char *sql = dialect_template(self->from->server.loaded, "default_schema");
    const partread_table *const *tables = (const partread_table *const *)self->listing->pdata;
    g_autoptr(GPtrArray) rows = NULL;

    if (sql != NULL) {
        TRY(database_rows(session_leader(self->from), sql, &rows, err));
        *schema = rows->len > 0 ? g_strdup(answer_text(rows, 0, 0)) : NULL;
    } else if (own_count > 0 && g_strcmp0(tables[0]->schema, tables[own_count - 1]->schema) == 0) {
        *schema = g_strdup(tables[0]->schema);
    }
    return PARTREAD_OK;
}

static const partread_request *rules_of(const selector *self, const char *sql_name)
{
    const partread_request *own = g_hash_table_lookup(self->rules, sql_name);

    return own != NULL ? own : self->request;
}

static partread_status add_listed(const selector *self, partread_error *err)
{
    session *s = self->from;
    g_autofree char *home = NULL;
    guint own_count = 0;

    TRY(list(self, &own_count, err));
    TRY(find_default_schema(self, own_count, &home, err));
    g_clear_pointer(&s->listed, g_hash_table_unref);
    s->listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint n = 0; n < self->listing->len; n++) {
        const partread_table *table = self->listing->pdata[n];
        char *name = g_string_chunk_insert(s->names, table->sql_name);
        g_hash_table_add(s->listed, name);
        if (!is_wanted(self, n, own_count) || !g_hash_table_add(self->taken, name))
            continue;
        g_autofree char *label = table->schema == NULL || g_strcmp0(table->schema, home) == 0
                                     ? g_strdup(table->name)
                                     : g_strconcat(table->schema, ".", table->name, NULL);
        const chosen_table chosen = {name, g_string_chunk_insert(s->names, label), rules_of(self, name)};
        g_array_append_val(self->chosen, chosen);
    }
    return PARTREAD_OK;
}

static partread_status look_up(const selector *self, const char *typed, const partread_relation **out,
                               partread_error *err)
{
    return statement_find_table(session_leader(self->from), self->from->server.loaded, typed, out, err);
}

/* rules is NULL where the table's section has yet to be found. */
static partread_status add_named(const selector *self, const char *typed, const partread_request *rules,
                                 partread_error *err)
{
    const partread_relation *table = NULL;

    TRY(look_up(self, typed, &table, err));
    g_auto(GStrv) parts = name_parse(self->from->server.loaded, table->sql_name);
    const bool is_new = g_hash_table_add(self->taken, (void *)table->sql_name);
    if (!matches(self, self->excluded, parts[1] != NULL ? parts[0] : NULL, table->name) &&
        (is_new || rules == NULL))
        g_array_append_vals(
            self->chosen,
            &(chosen_table){typed, typed, rules != NULL ? rules : rules_of(self, table->sql_name)}, 1);
    return PARTREAD_OK;
}

static partread_status find_sections(const selector *self, partread_error *err)
{
    for (guint n = 0; n < self->request->sections->len; n++) {
        const partread_request *own = self->request->sections->pdata[n];
        const partread_relation *table = NULL;
        if (look_up(self, own->query.table, &table, err) != PARTREAD_OK)
            return error_prefix(err, "[table %s]", own->query.table);
        if (!g_hash_table_insert(self->rules, (void *)table->sql_name, (void *)own))
            return error_input(err, "the config file has two sections for the table %s; join them",
                               table->sql_name);
    }
    return PARTREAD_OK;
}

static partread_status check_matched(const selector *self, const GPtrArray *globs, const GPtrArray *texts,
                                     const char *flag, partread_error *err)
{
    for (guint n = 0; n < globs->len; n++) {
        if (!g_hash_table_contains(self->matched, globs->pdata[n]))
            return error_input(err, "%s %s matches no table; %s", flag, (const char *)texts->pdata[n],
                               strchr(texts->pdata[n], ',') != NULL
                                   ? "give the flag once for each glob"
                                   : "letter case counts, and partread tables lists them all");
    }
    return PARTREAD_OK;
}

static partread_status choose(const selector *self, partread_error *err)
{
    const partread_request *request = self->request;

    self->from->settings.is_planning = true;
    TRY(session_lead(self->from, err));
    TRY(find_sections(self, err));
    for (guint n = 0; n < request->tables->len; n++)
        TRY(add_named(self, request->tables->pdata[n], NULL, err));
    for (guint n = 0; request->takes_sections && n < request->sections->len; n++) {
        const partread_request *own = request->sections->pdata[n];
        TRY(add_named(self, own->query.table, own, err));
    }
    /* An exclusion is no mistake if its table is there, though it was not chosen. */
    if (self->takes_all || request_lists_tables(request) || self->excluded->len > 0)
        TRY(add_listed(self, err));
    TRY(check_matched(self, self->globs, request->selection.globs, "--tables", err));
    TRY(check_matched(self, self->excluded, request->selection.excluded, "--exclude-tables", err));
    if (self->chosen->len > LIMIT_RUN_TABLES)
        return error_input(err, "there are more tables than the limit of %d; take them in several runs",
                           LIMIT_RUN_TABLES);
    return PARTREAD_OK;
}

typedef struct {
    session *from;
    GArray **out;
} selection_call;

static partread_status attempt(G_GNUC_UNUSED partread_run *run, void *context, partread_error *err)
{
    const selection_call *call = context;
    g_auto(selector) self = selector_new(call->from);

    if (choose(&self, err) != PARTREAD_OK) {
        session_end(call->from);
        return err->status;
    }
    *call->out = g_steal_pointer(&self.chosen);
    return PARTREAD_OK;
}

partread_status selection_list(session *s, GArray **out, partread_error *err)
{
    return run_attempts(s->run, attempt, &(selection_call){s, out}, err);
}

partread_status selection_choose(session *s, GArray **out, partread_error *err)
{
    const partread_request *request = s->run->request;

    if (request_lists_tables(request) || request->selection.excluded->len + request->sections->len > 0) {
        TRY(selection_list(s, out, err));
        return (*out)->len > 0 ? PARTREAD_OK
                               : error_input(err, "%s",
                                             request->selection.excluded->len > 0
                                                 ? "--exclude-tables leaves no table; exclude fewer"
                                                 : "the source has no table that this user can see; check "
                                                   "the database in its URL");
    }
    *out = g_array_new(FALSE, FALSE, sizeof(chosen_table));
    for (guint n = 0; n < MAX(request->tables->len, 1); n++) {
        const char *typed = n < request->tables->len ? request->tables->pdata[n] : NULL;
        g_array_append_vals(*out, &(chosen_table){typed, typed, request}, 1);
    }
    return PARTREAD_OK;
}

/* Rows may have moved into such a table from one that is read. */
partread_status selection_confirm(session *s, partread_error *err)
{
    guint own_count = 0;

    if (s->listed == NULL || !request_lists_tables(s->run->request))
        return PARTREAD_OK;
    g_auto(selector) self = selector_new(s);
    TRY(list(&self, &own_count, err));
    for (guint n = 0; n < self.listing->len; n++) {
        const partread_table *table = self.listing->pdata[n];
        if (!g_hash_table_contains(s->listed, table->sql_name) && is_wanted(&self, n, own_count)) {
            s->run->is_outdated = true;
            return error_system(err, PARTREAD_CAUSE_CONFLICT,
                                "the table %s was made while the run was starting", table->name);
        }
    }
    return PARTREAD_OK;
}
