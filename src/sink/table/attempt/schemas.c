/* schemas.c - what the loads into one schema ask and lock together, so that many tables cost no more each
 * than one does. */
#include "sink/table/attempt/survey.h"

/* From so many loads on, one question or lock covers a whole schema. */
enum { MANY_LOADS = 64 };

static GHashTable *names_new(GDestroyNotify release)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release);
}

load_schema *schema_find(const load_attempt *load, const char *name, bool adds)
{
    g_autofree char *folded = survey_fold(load, name);
    load_schema *schema = g_hash_table_lookup(load->set->schemas, folded);

    if (schema != NULL || !adds)
        return schema;
    schema = g_new(load_schema, 1);
    *schema = (load_schema){.name = g_strdup(name),
                            .claimed = target_names_new(),
                            .owners = names_new(NULL),
                            .stems = names_new(NULL),
                            .answers = names_new((GDestroyNotify)g_hash_table_unref)};
    g_hash_table_insert(load->set->schemas, g_steal_pointer(&folded), schema);
    return schema;
}

void schema_free(load_schema *schema)
{
    g_clear_pointer(&schema->tables, g_hash_table_unref);
    g_hash_table_unref(schema->claimed);
    g_hash_table_unref(schema->owners);
    g_hash_table_unref(schema->stems);
    g_hash_table_unref(schema->answers);
    g_free(schema->name);
    g_free(schema);
}

partread_status schema_ask_once(const load_attempt *load, const char *key, const char **text,
                                partread_error *err)
{
    const char *template = target_db_entry(load->db, key, NULL);
    g_autofree char *sql = template_expand(template != NULL ? template : "", load->committer->fields.values);
    char *answer = NULL;

    if (!g_hash_table_lookup_extended(load->set->answers, sql, NULL, (void **)&answer)) {
        TRY(target_ask_text(load->committer, key, NULL, &answer, err));
        g_hash_table_insert(load->set->answers, g_steal_pointer(&sql), answer);
    }
    *text = answer;
    return PARTREAD_OK;
}

static bool is_routed(const load_attempt *load)
{
    return load->spec->route.by != NULL || load->spec->route.into_field != NULL;
}

static const char *stem_of(const load_attempt *load)
{
    return load->spec->route.into_field != NULL ? "" : load->home.stem;
}

static bool is_alone(const load_attempt *load)
{
    return load->set->sinks->len == 1;
}

static void known_clear(void *data)
{
    known_table *table = data;

    g_free(table->name);
    g_free(table->kind);
    g_free(table->signature);
    g_free(table->dependant);
}

static void known_release(void *table)
{
    g_rc_box_release_full(table, known_clear);
}

/* Each row has a table's name, and the text for one of its members. */
static partread_status note_tables(const load_attempt *load, const char *key, size_t member,
                                   partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    TRY(survey_ask(load->committer, key, is_alone(load) ? stem_of(load) : "",
                   is_routed(load) || !is_alone(load) ? "%" : "", &rows, err));
    for (guint i = 0; i < rows->len; i++) {
        g_autofree char *folded = survey_fold(load, answer_text(rows, i, 0));
        known_table *table = g_hash_table_lookup(load->schema->tables, folded);
        if (table == NULL && member == offsetof(known_table, kind)) {
            table = g_rc_box_new0(known_table);
            table->name = g_strdup(answer_text(rows, i, 0));
            g_hash_table_insert(load->schema->tables, g_steal_pointer(&folded), table);
        }
        if (table != NULL && G_STRUCT_MEMBER(char *, table, (glong)member) == NULL)
            G_STRUCT_MEMBER(char *, table, (glong)member) = g_strdup(answer_text(rows, i, 1));
    }
    return PARTREAD_OK;
}

static partread_status read_tables(const load_attempt *load, partread_error *err)
{
    const bool deletes = load->spec->load.mode > MODE_APPEND || load->spec->route.keep > 0;

    if (load->schema->tables != NULL)
        return PARTREAD_OK;
    load->schema->tables = names_new(known_release);
    TRY(note_tables(load, "tables", offsetof(known_table, kind), err));
    TRY(note_tables(load, "signatures", offsetof(known_table, signature), err));
    return deletes || !is_alone(load) ? note_tables(load, "dependants", offsetof(known_table, dependant), err)
                                      : PARTREAD_OK;
}

load_attempt *schema_owner(const load_attempt *load, const load_schema *schema, const char *name)
{
    g_autofree char *folded = survey_fold(load, name);
    load_attempt *owner = schema != NULL ? g_hash_table_lookup(schema->owners, folded) : NULL;

    /* The longest stem wins, so orders_items_2024 is not the table of orders for some value. */
    for (bool goes_on = schema != NULL; owner == NULL && goes_on;) {
        char *end = strrchr(folded, '_');
        goes_on = end != NULL;
        *(goes_on ? end : folded) = '\0';
        owner = g_hash_table_lookup(schema->stems, folded);
        owner = owner != NULL && own_suffix(owner, name) != NULL ? owner : NULL;
    }
    return owner;
}

partread_status survey_tables(load_attempt *load, partread_error *err)
{
    g_autofree char *stem = survey_fold(load, stem_of(load));
    GHashTableIter tables;

    TRY(read_tables(load, err));
    g_clear_pointer(&load->known, g_hash_table_unref);
    load->known = names_new(known_release);
    known_table *only = is_routed(load) ? NULL : g_hash_table_lookup(load->schema->tables, stem);
    if (only != NULL)
        g_hash_table_insert(load->known, g_strdup(stem), g_rc_box_acquire(only));
    g_hash_table_iter_init(&tables, load->schema->tables);
    for (void *name, *table; is_routed(load) && g_hash_table_iter_next(&tables, &name, &table);) {
        if (!g_str_has_prefix(name, stem))
            continue;
        const load_attempt *owner = schema_owner(load, load->schema, ((const known_table *)table)->name);
        if (owner == NULL || owner == load || strcmp(name, stem) == 0)
            g_hash_table_insert(load->known, g_strdup(name), g_rc_box_acquire(table));
    }
    return PARTREAD_OK;
}

/* Each row's first value is a table's name. */
static partread_status ask_about_all(const load_attempt *load, const char *key, GHashTable **out,
                                     partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    TRY(survey_ask(load->committer, key, "", "%", &rows, err));
    *out = names_new((GDestroyNotify)g_ptr_array_unref);
    g_hash_table_insert(load->schema->answers, g_strdup(key), *out);
    for (guint i = 0; i < rows->len; i++) {
        g_autofree char *name = survey_fold(load, answer_text(rows, i, 0));
        GPtrArray *own = g_hash_table_lookup(*out, name);
        if (own == NULL)
            g_hash_table_insert(*out, g_steal_pointer(&name), own = g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(own, g_steal_pointer(&rows->pdata[i]));
    }
    return PARTREAD_OK;
}

partread_status survey_ask_loaded(const load_attempt *load, const char *key, GPtrArray **rows,
                                  partread_error *err)
{
    GHashTable *all = g_hash_table_lookup(load->schema->answers, key);
    g_autofree char *name = survey_fold(load, load->home.stem);

    /* A staged table gets its name only later. */
    if (load->set->loads->len < MANY_LOADS || load->is_staged || load_has_routed_tables(load))
        return survey_ask(load->committer, key, stem_of(load), load_has_routed_tables(load) ? "%" : "", rows,
                          err);
    if (all == NULL)
        TRY(ask_about_all(load, key, &all, err));
    GPtrArray *own = g_hash_table_lookup(all, name);
    *rows = own != NULL ? g_ptr_array_ref(own) : g_ptr_array_new();
    return PARTREAD_OK;
}

partread_status survey_has_state(const load_attempt *load, bool *exists, partread_error *err)
{
    g_autoptr(GPtrArray) tables = NULL;

    *exists = load->schema->has_state || g_hash_table_contains(load->schema->tables, STATE_TABLE);
    if (*exists || !is_alone(load))
        return PARTREAD_OK;
    TRY(survey_ask(load->committer, "tables", STATE_TABLE, "", &tables, err));
    *exists = tables->len > 0;
    return PARTREAD_OK;
}

/* Each name is a schema's, or has a table's after it. A schema comes before its tables. */
static GList *lock_names(const load_set *set, GHashTable *names, bool locks_schemas)
{
    for (guint n = 0; n < set->loads->len; n++) {
        const load_attempt *load = set->loads->pdata[n];
        g_autofree char *full = g_strconcat(load->home.schema, ".", stem_of(load), NULL);
        g_hash_table_insert(names, g_utf8_strdown(load->home.schema, -1), locks_schemas ? "schema" : "share");
        if (!locks_schemas)
            g_hash_table_insert(names, g_utf8_strdown(full, -1), NULL);
    }
    /* Two runs that lock in one order cannot wait for each other. */
    return g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
}

partread_status schemas_lock(load_set *set, partread_error *err)
{
    const load_attempt *first = set->loads->pdata[0];
    g_autoptr(GHashTable) variants = names_new(NULL);

    if (set->is_locked)
        return PARTREAD_OK;
    set->is_locked = true;
    g_autoptr(GList) names = lock_names(
        set, variants, set->loads->len >= MANY_LOADS && target_db_entry(&set->db, "lock", "schema") != NULL);
    for (const GList *name = names; name != NULL; name = name->next) {
        target_name_lock(first->committer, name->data);
        TRY(target_lock(first->committer, g_hash_table_lookup(variants, name->data), err));
    }
    if (first->creates == CREATES_INSIDE)
        TRY(target_begin(first->committer, err));
    for (guint n = 0; n < set->loads->len; n++)
        g_clear_pointer(&((load_attempt *)set->loads->pdata[n])->schema->tables, g_hash_table_unref);
    for (guint n = 0; n < set->loads->len; n++)
        TRY(survey_tables(set->loads->pdata[n], err));
    return PARTREAD_OK;
}
