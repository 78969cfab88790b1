/* effects.c - the target's cascading keys and triggers may change a table after a mirror has compared it. */
#include "sink/table/attempt/survey.h"
#include "sink/table/change/change.h"

static bool is_mirrored(const placement *p)
{
    return p->mode == MODE_MIRROR || (p->mode == MODE_REPLACE && p->load->spec->load.mode == MODE_MIRROR);
}

/* A table with a key is compared after the earlier groups are written, and so is put right. */
static bool may_be_cascaded(const placement *p)
{
    const GPtrArray *links = references_from(p);

    for (guint i = 0; i < links->len; i++) {
        const table_link *link = links->pdata[i];
        if (link->to != NULL && link->to->group == p->group && references_may_pass_on(link, link->to))
            return true;
    }
    return false;
}

partread_status effects_compare_again(placement *p, partread_error *err)
{
    const GPtrArray *links = references_from(p);

    if (p->mode != MODE_MIRROR || p->key_names->len > 0 || !p->load->set->has_cascaded)
        return PARTREAD_OK;
    for (guint i = 0; i < links->len; i++) {
        if (LINK_AT(links, i)->acts_on_update)
            return mirror_compare_rows(p, err);
    }
    return PARTREAD_OK;
}

partread_status effects_note(placement *p, partread_error *err)
{
    const GPtrArray *links = references_to(p);
    load_set *set = p->load->set;
    const char *trigger = NULL;

    for (guint i = 0; i < links->len; i++)
        set->has_cascaded = set->has_cascaded || references_may_pass_on(links->pdata[i], p);
    if (p->is_settled || p->is_missing || set->has_triggered)
        return PARTREAD_OK;
    fields_set_name(&p->load->committer->fields, "table", p->name);
    TRY(schema_ask_once(p->load, "mirror.trigger", &trigger, err));
    set->has_triggered = trigger != NULL;
    return PARTREAD_OK;
}

partread_status effects_check(placement *p, partread_error *err)
{
    uint64_t stored = 0;
    bool is_equal = false;

    if (!is_mirrored(p) ||
        !(may_be_cascaded(p) || (p->load->set->has_triggered && p->load->spec->load.mode == MODE_MIRROR)))
        return PARTREAD_OK;
    if (p->key_names->len > 0) {
        TRY(work_try(p, err));
        TRY(write_start(p, err));
        TRY(write_waiting(p, err));
        TRY(target_run(p->load->committer, "merge", "prepare", err));
        TRY(mirror_confirm_rows(p, err));
        return work_end_try(p, false, err);
    }
    TRY(mirror_weigh_rows(p, &stored, &is_equal, err));
    return is_equal
               ? PARTREAD_OK
               : error_input(err,
                             "cannot mirror %s: its rows do not keep the source's values; look for a "
                             "trigger or a cascading key that changes them, and disable that or leave its "
                             "column out with --columns",
                             p->name);
}
