/* probe.c - the plan and the form of a table that is yet to be made.
 *
 * Only the server knows what it takes, and what a type that it is given holds, so a temporary table is asked.
 */
#include "sink/table/make/maker.h"

static partread_status end_probe(table_maker *maker, partread_error *err)
{
    const bool had_probe = maker->has_probe;

    maker->has_probe = false;
    return had_probe ? target_run(maker->probing->committer, "probe", "end", err) : PARTREAD_OK;
}

partread_status probe_try(void *set, const char *definitions, partread_error *err)
{
    table_maker *maker = ((load_set *)set)->maker;
    target_conn *committer = maker->probing->committer;
    partread_error refusal;

    TRY(end_probe(maker, err));
    target_name_work(committer, "partread_probe");
    fields_set(&committer->fields, "columns", g_strdup(definitions));
    maker->has_probe = true;
    if (target_run(committer, "probe", NULL, &refusal) == PARTREAD_OK)
        return PARTREAD_OK;
    if (refusal.status == PARTREAD_ERR_INPUT)
        TRY(end_probe(maker, err));
    return (*err = refusal).status;
}

partread_status probe_form(load_attempt *load, const result_shape *shape, table_form **out,
                           partread_error *err)
{
    const carry_request request = {load->spec, shape, &load->home, load->rules.column, load->partitioning};
    table_maker *maker = maker_of(load->set);
    target_conn *committer = load->committer;
    carry_plan *plan = NULL;

    maker->probing = load;
    if (maker->run.settings == NULL)
        TRY(target_ask_template(committer, target_entry(maker->run.target, "definition", "settings", NULL),
                                &maker->run.settings, err));
    if (carry_plan_make(&maker->run, &request, &load->layout, &plan, err) != PARTREAD_OK) {
        if (err->status != PARTREAD_ERR_INPUT)
            return err->status;
        *out = form_refused(err);
        return end_probe(maker, err);
    }
    g_hash_table_insert(maker->plans, load, plan);
    if (plan->source_name != NULL)
        g_hash_table_insert(maker->sources, names_source_key(plan, plan->source_schema, plan->source_name),
                            load);
    fields_set_name(&committer->fields, "table", "partread_probe");
    fields_set(&committer->fields, "table", g_strdup(fields_get(&committer->fields, "work")));
    TRY(form_make(committer, load->spec, shape, load->rules.column, plan->oddities, out, err));
    fields_set(&committer->fields, "columns", NULL);
    return end_probe(maker, err);
}
