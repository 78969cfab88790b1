/* survey.c - find out which tables the target has, and which of them the query itself reads. */
#include "sink/table/attempt/survey.h"
#include "plan/catalog/catalog.h"
#include "plan/sql/names.h"

partread_status survey_home(load_attempt *load, const result_shape *shape, partread_error *err)
{
    const target_spec *spec = load->spec;
    target_db *db = load->db;
    const char *name_case = NULL, *schema = NULL;

    if (db->target.entries == NULL)
        TRY(target_load(spec->dialect != NULL ? spec->dialect : db->dialect, spec->templates, &db->target,
                        err));
    if (spec->dialect != NULL && strcmp(spec->dialect, db->dialect) != 0)
        return error_input(err, "the target speaks %s; leave --target-dialect out", db->dialect);
    db->target.names = spec->load.names;
    TRY(home_read(spec, shape, &db->target, &load->home, err));
    target_refresh(load->committer, load->home.schema);
    fields_set_name(&load->committer->fields, "table", load->home.stem);
    if (load->home.schema == NULL) {
        TRY(schema_ask_once(load, "schema", &schema, err));
        load->home.schema = g_strdup(schema);
    }
    if (load->home.schema == NULL)
        return error_input(
            err, "the target names no database or schema; add one to its URL, or write --into SCHEMA.TABLE");
    target_refresh(load->committer, load->home.schema);
    TRY(schema_ask_once(load, "name_case", &name_case, err));
    load->name_case = name_case != NULL ? (uint32_t)(name_case[0] - '0') : 0;
    load->schema = schema_find(load, load->home.schema, true);
    return PARTREAD_OK;
}

partread_status survey_ask(target_conn *conn, const char *key, const char *stem, const char *pattern,
                           GPtrArray **rows, partread_error *err)
{
    fields_set_pattern(&conn->fields, stem, pattern);
    return target_ask(conn, key, NULL, rows, err);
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

static partread_status is_same_database(const load_attempt *load, const result_shape *shape, bool *is_same,
                                        partread_error *err)
{
    static const char question[] = "the source's identity";
    const char *sql = target_db_entry(load->db, "identity", NULL), *target = NULL;
    g_autoptr(GPtrArray) source = NULL;

    if (sql == NULL || strcmp(shape->dialect_name, load->db->dialect) != 0)
        return PARTREAD_OK;
    if (!g_hash_table_contains(load->set->answers, question)) {
        TRY(database_rows(shape->db, sql, &source, err));
        g_hash_table_insert(load->set->answers, g_strdup(question),
                            source->len > 0 ? g_strdup(answer_text(source, 0, 0)) : NULL);
    }
    TRY(schema_ask_once(load, "identity", &target, err));
    *is_same = target != NULL && g_strcmp0(g_hash_table_lookup(load->set->answers, question), target) == 0;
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

/* The schemas and names of the table's partitions, heirs and parents. */
static partread_status ask_relatives(const load_attempt *load, const char *sql_name, GPtrArray **rows,
                                     partread_error *err)
{
    fields_set(&load->committer->fields, "source.string", target_quote_string(&load->db->target, sql_name));
    return target_ask(load->committer, "relatives", NULL, rows, err);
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
        g_autoptr(GPtrArray) relatives = NULL;
        TRY(ask_relatives(load, table->sql_name, &relatives, err));
        for (guint n = 0; n < relatives->len; n++)
            g_hash_table_add(load->set->sources,
                             full_name(load, answer_text(relatives, n, 0), answer_text(relatives, n, 1)));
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

partread_status survey_count(target_conn *conn, const char *key, const char *variant, uint64_t *count,
                             partread_error *err)
{
    g_autofree char *text = NULL;

    TRY(target_ask_text(conn, key, variant, &text, err));
    *count = text != NULL ? g_ascii_strtoull(text, NULL, 10) : 0;
    return PARTREAD_OK;
}

static partread_status check_relatives(const load_attempt *load, const char *name, partread_error *err)
{
    g_autoptr(GPtrArray) relatives = NULL;

    fields_set_name(&load->committer->fields, "table", name);
    TRY(ask_relatives(load, fields_get(&load->committer->fields, "table"), &relatives, err));
    for (guint n = 0; n < relatives->len; n++) {
        const char *relative = answer_text(relatives, n, 1);
        const load_attempt *other =
            schema_owner(load, schema_find(load, answer_text(relatives, n, 0), false), relative);
        if (other != NULL && other != load)
            return error_input(err, "the target's %s and %s share their rows; name only the parent", name,
                               relative);
    }
    return PARTREAD_OK;
}

partread_status survey_check_beside(const load_attempt *load, partread_error *err)
{
    g_autoptr(GPtrArray) tables = load->spec->is_one_of_several ? own_tables(load) : g_ptr_array_new();
    bool has_any = false;

    for (guint i = 0; i < tables->len; i++) {
        const known_table *table = tables->pdata[i];
        if (!load_has_routed_tables(load) && survey_is_source(load, table->name))
            return error_input(err, "the run reads %s, so it cannot be a target too; copy it by itself",
                               table->name);
        if (!load_has_routed_tables(load))
            TRY(check_relatives(load, table->name, err));
        /* Running such a copy twice would double a whole database. A watermark adds each row once. */
        if (load->spec->load.mode == MODE_DEFAULT && load->mark == NULL)
            TRY(survey_has_rows(load, table, &has_any, err));
        if (has_any)
            return error_input(
                err, "the target's table %s has rows; %s", table->name,
                load->spec->is_followed
                    ? "give --mode mirror to put the source's in their place"
                    : "say what becomes of them with --mode append, replace, upsert or mirror");
    }
    return PARTREAD_OK;
}
