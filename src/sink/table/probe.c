/* probe.c - the form of a table that is yet to be made. */
#include "sink/table/make.h"

/* Only the server knows what a type that it is given holds, so a temporary table is asked. */
partread_status probe_form(load_attempt *load, const result_shape *shape, table_form **out,
                           partread_error *err)
{
    target_conn *committer = load->committer;
    partread_error refusal;

    if (layout_make(load->spec, shape, &load->db->target, load->rules.column, load->partitioning,
                    &load->layout, &refusal) != PARTREAD_OK) {
        *out = form_refused(&refusal);
        return PARTREAD_OK;
    }
    target_name_work(committer, "partread_probe");
    fields_set(&committer->fields, "columns", layout_definitions(&load->layout, true));
    if (target_run(committer, "probe", NULL, err) == PARTREAD_OK) {
        fields_set_name(&committer->fields, "table", "partread_probe");
        fields_set(&committer->fields, "table", g_strdup(fields_get(&committer->fields, "work")));
        TRY(form_make(committer, load->spec, shape, load->rules.column, NULL, out, err));
    } else if (err->status == PARTREAD_ERR_INPUT) {
        *out = form_refused(err);
    } else {
        return err->status;
    }
    return target_run(committer, "probe", "end", err);
}
