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
    TRY(home_read(spec->load.into, shape, &db->target, &load->home, err));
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

static void note_source(const load_attempt *load, const char *schema, const char *name)
{
    g_autofree char *theirs = survey_fold(load, schema);
    g_autofree char *ours = survey_fold(load, load->home.schema);

    if (strcmp(theirs, ours) == 0)
        g_hash_table_add(load->sources, survey_fold(load, name));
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
        g_autoptr(GPtrArray) relatives = NULL;

        note_source(load, parts[0], table->name);
        fields_set(&load->committer->fields, "source.string",
                   target_quote_string(&load->db->target, table->sql_name));
        TRY(target_ask(load->committer, "relatives", NULL, &relatives, err));
        for (guint r = 0; r < relatives->len; r++)
            note_source(load, answer_text(relatives, r, 0), answer_text(relatives, r, 1));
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
