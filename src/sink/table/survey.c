/* survey.c - find out which tables the target has, and which of them the query itself reads. */
#include "plan/catalog/catalog.h"
#include "plan/sql/names.h"
#include "sink/table/attempt.h"

partread_status survey_home(load_attempt *load, const result_shape *shape, partread_error *err)
{
    const target_spec *spec = load->spec;
    target_db *db = load->db;
    g_autofree char *name_case = NULL;

    if (db->target.entries == NULL)
        TRY(target_load(spec->dialect != NULL ? spec->dialect : db->dialect, spec->templates, &db->target,
                        err));
    if (spec->dialect != NULL && strcmp(spec->dialect, db->dialect) != 0)
        return error_input(err, "the target speaks %s; leave --target-dialect out", db->dialect);
    db->target.names = spec->load.names;
    TRY(home_read(spec, shape, &db->target, &load->home, err));
    target_refresh(load->committer, load->home.schema);
    fields_set_name(&load->committer->fields, "table", load->home.stem);
    if (load->home.schema == NULL)
        TRY(target_ask_text(load->committer, "schema", NULL, &load->home.schema, err));
    if (load->home.schema == NULL)
        return error_input(
            err, "the target names no database or schema; add one to its URL, or write --into SCHEMA.TABLE");
    target_refresh(load->committer, load->home.schema);
    TRY(target_ask_text(load->committer, "name_case", NULL, &name_case, err));
    load->name_case = name_case != NULL ? (uint32_t)(name_case[0] - '0') : 0;
    return PARTREAD_OK;
}

partread_status survey_ask(target_conn *conn, const char *key, const char *stem, const char *pattern,
                           GPtrArray **rows, partread_error *err)
{
    fields_set_pattern(&conn->fields, stem, pattern);
    return target_ask(conn, key, NULL, rows, err);
}

partread_status survey_ask_loaded(const load_attempt *load, const char *key, GPtrArray **rows,
                                  partread_error *err)
{
    const bool is_one_table = load->parent != NULL || load->rules.column == NOT_ROUTED;

    return survey_ask(load->committer, key, load->spec->route.into_field != NULL ? "" : load->home.stem,
                      is_one_table ? "" : "%", rows, err);
}

char *survey_fold(const load_attempt *load, const char *name)
{
    return load->name_case == 0 ? g_strdup(name) : g_utf8_strdown(name, -1);
}

const known_table *survey_find(const load_attempt *load, const char *name)
{
    g_autofree char *folded = survey_fold(load, name);

    return g_hash_table_lookup(load->known, folded);
}

static void known_free(void *data)
{
    known_table *table = data;

    g_free(table->name);
    g_free(table->kind);
    g_free(table->signature);
    g_free(table->dependant);
    g_free(table);
}

/* Each row has a table's name, and the text for one of its members. */
static partread_status note_tables(load_attempt *load, const char *key, size_t member, partread_error *err)
{
    const target_spec *spec = load->spec;
    const bool is_routed = spec->route.by != NULL || spec->route.into_field != NULL;
    g_autoptr(GPtrArray) rows = NULL;

    TRY(survey_ask(load->committer, key, spec->route.into_field != NULL ? "" : load->home.stem,
                   is_routed ? "%" : "", &rows, err));
    for (guint i = 0; i < rows->len; i++) {
        const char *name = answer_text(rows, i, 0);
        known_table *table = (known_table *)survey_find(load, name);
        if (table == NULL && member == offsetof(known_table, kind)) {
            table = g_new0(known_table, 1);
            table->name = g_strdup(name);
            g_hash_table_insert(load->known, survey_fold(load, name), table);
        }
        if (table != NULL && G_STRUCT_MEMBER(char *, table, (glong)member) == NULL)
            G_STRUCT_MEMBER(char *, table, (glong)member) = g_strdup(answer_text(rows, i, 1));
    }
    return PARTREAD_OK;
}

partread_status survey_tables(load_attempt *load, partread_error *err)
{
    g_clear_pointer(&load->known, g_hash_table_unref);
    load->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, known_free);
    TRY(note_tables(load, "tables", offsetof(known_table, kind), err));
    TRY(note_tables(load, "signatures", offsetof(known_table, signature), err));
    return load->spec->load.mode == MODE_REPLACE || load->spec->load.mode == MODE_UPSERT
               ? note_tables(load, "dependants", offsetof(known_table, dependant), err)
               : PARTREAD_OK;
}

static partread_status is_same_database(const load_attempt *load, const result_shape *shape, bool *is_same,
                                        partread_error *err)
{
    const char *sql = target_db_entry(load->db, "identity", NULL);
    g_autoptr(GPtrArray) source = NULL;
    g_autofree char *target = NULL;

    if (sql == NULL || strcmp(shape->dialect_name, load->db->dialect) != 0)
        return PARTREAD_OK;
    TRY(database_rows(shape->db, sql, &source, err));
    TRY(target_ask_text(load->committer, "identity", NULL, &target, err));
    *is_same = source->len > 0 && target != NULL && g_strcmp0(answer_text(source, 0, 0), target) == 0;
    return PARTREAD_OK;
}

static char *full_name(const load_attempt *load, const char *schema, const char *name)
{
    g_autofree char *joined = g_strconcat(schema, "\n", name, NULL);

    return survey_fold(load, joined);
}

bool survey_is_source(const load_attempt *load, const char *name)
{
    g_autofree char *full = full_name(load, load->home.schema, name);

    return g_hash_table_contains(load->set->sources, full);
}

/* Adds the table's partitions, heirs and parents. */
static partread_status add_relatives(const load_attempt *load, const char *sql_name, GHashTable *names,
                                     partread_error *err)
{
    g_autoptr(GPtrArray) relatives = NULL;

    fields_set(&load->committer->fields, "source.string", target_quote_string(&load->db->target, sql_name));
    TRY(target_ask(load->committer, "relatives", NULL, &relatives, err));
    for (guint n = 0; n < relatives->len; n++)
        g_hash_table_add(names, full_name(load, answer_text(relatives, n, 0), answer_text(relatives, n, 1)));
    return PARTREAD_OK;
}

partread_status survey_sources(load_attempt *load, const result_shape *shape, partread_error *err)
{
    g_autoptr(catalog) read = NULL;
    bool is_same = false;

    TRY(is_same_database(load, shape, &is_same, err));
    if (!is_same)
        return PARTREAD_OK;
    TRY(catalog_load(shape->db, shape->select->text, shape->select->span, &read, err));
    for (guint i = 0; i < read->relations->len; i++) {
        const partread_relation *table = read->relations->pdata[i];
        g_auto(GStrv) parts = name_parse(shape->dialect, table->sql_name);
        g_hash_table_add(load->set->sources, full_name(load, parts[0], table->name));
        TRY(add_relatives(load, table->sql_name, load->set->sources, err));
    }
    return PARTREAD_OK;
}

const table_form *survey_form(const load_attempt *load, const known_table *table)
{
    const table_form *form =
        table != NULL && table->signature != NULL ? g_hash_table_lookup(load->forms, table->signature) : NULL;

    return form != NULL && form->refusal.status == PARTREAD_OK && strcmp(table->name, STATE_TABLE) != 0
               ? form
               : NULL;
}

partread_status survey_has_rows(const load_attempt *load, const known_table *table, bool *out,
                                partread_error *err)
{
    g_autofree char *row = NULL;

    if (survey_form(load, table) != NULL) {
        fields_set_name(&load->committer->fields, "table", table->name);
        TRY(target_ask_text(load->committer, "ticket", "any_row", &row, err));
    }
    *out = row != NULL;
    return PARTREAD_OK;
}

partread_status survey_check_beside(const load_attempt *load, partread_error *err)
{
    const char *name = load->home.stem;
    const known_table *table = load->spec->is_one_of_several ? survey_find(load, name) : NULL;
    g_autoptr(GHashTable) relatives = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool has_any = false;

    if (table == NULL)
        return PARTREAD_OK;
    if (survey_is_source(load, name))
        return error_input(err, "the run reads %s, so it cannot be a target too; copy it by itself", name);
    fields_set_name(&load->committer->fields, "table", name);
    TRY(add_relatives(load, fields_get(&load->committer->fields, "table"), relatives, err));
    for (guint n = 0; g_hash_table_size(relatives) > 1 && n < load->set->loads->len; n++) {
        const load_attempt *other = load->set->loads->pdata[n];
        g_autofree char *full = full_name(load, other->home.schema, other->home.stem);
        if (other != load && g_hash_table_contains(relatives, full))
            return error_input(err, "the target's %s and %s share their rows; name only the parent", name,
                               other->home.stem);
    }
    /* Running such a copy twice would double a whole database. */
    if (load->spec->load.mode == MODE_DEFAULT)
        TRY(survey_has_rows(load, table, &has_any, err));
    return has_any ? error_input(err,
                                 "the target's table %s has rows; say what becomes of them with --mode "
                                 "append, replace or upsert",
                                 name)
                   : PARTREAD_OK;
}
