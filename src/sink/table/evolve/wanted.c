/* wanted.c - the columns that a new table would get, as the target describes them. */
#include "sink/table/evolve/evolve.h"

/* Each column is in a temporary table, as a new table would have it but for NOT NULL. */
partread_status wanted_find(load_attempt *load, const result_shape *shape, table_form **out,
                            partread_error *err)
{
    g_autoptr(target_conn) conn = target_share(load->committer);
    g_autoptr(GString) columns = g_string_new(NULL);
    const ddl_target *target = &load->db->target;
    g_auto(table_layout) layout = {0};

    TRY(layout_make(load->spec, shape, target, load->rules.column, load->partitioning, &layout, err));
    load->wanted_types = g_ptr_array_ref(layout.types);
    for (size_t n = 0; n < shape->columns.count; n++) {
        g_autofree char *name = target_column_name(target, shape->columns.at[n].name);
        g_autofree char *quoted = target_quote_name(target, name);
        g_autofree char *column = template_fill(target_entry(target, "sql", "column", NULL), "name", quoted,
                                                "type", layout.types->pdata[n], NULL);
        g_string_append_printf(columns, "%s%s", n > 0 ? ", " : "", column);
    }
    /* A server may require a primary key. */
    g_string_append(columns, target_db_entry(load->db, "evolve", "probe_key") != NULL
                                 ? target_db_entry(load->db, "evolve", "probe_key")
                                 : "");
    target_refresh(conn, load->home.schema);
    target_name_work(conn, "partread_probe");
    fields_set(&conn->fields, "columns", g_strdup(columns->str));
    TRY(target_run(conn, "probe", NULL, err));
    fields_set_name(&conn->fields, "table", "partread_probe");
    fields_set(&conn->fields, "table", g_strdup(fields_get(&conn->fields, "work")));
    TRY(form_make(conn, load->spec, shape, load->rules.column, NULL, out, err));
    g_hash_table_insert(load->forms, g_strdup("the source's columns"), *out);
    return (*out)->refusal.status == PARTREAD_OK ? target_run(conn, "probe", "end", err)
                                                 : (*err = (*out)->refusal).status;
}
