/* report.c - what a load has done, once it is committed. */
#include "sink/table/change/change.h"
#include "sink/table/phases.h"

/* Of a table or a parent. */
static row_changes changes_of(const placement *p)
{
    row_changes changes = p->changes;

    if (p->mode != MODE_MIRROR)
        changes.inserted = write_count(p, false) - changes.updated;
    return changes;
}

static void report_mirrored(const placement *p, uint64_t rows, json_t *outputs)
{
    const row_changes changes = changes_of(p);

    output_report(outputs, p->name, rows, mode_names[MODE_MIRROR]);
    output_report_deleted(outputs, changes.deleted);
    json_object_update_new(json_array_get(outputs, json_array_size(outputs) - 1),
                           json_pack("{sI sI}", "inserted", (json_int_t)changes.inserted, "updated",
                                     (json_int_t)changes.updated));
}

/* A mirror compares a parent's rows all at once, so it has one line for the partitions that were there. */
static void report_outputs(const load_attempt *load, json_t *outputs)
{
    const load_mode mode = load->spec->load.mode;
    uint64_t in_parent = 0;

    for (guint i = 0; i < load->changed->len; i++) {
        const placement *p = load->changed->pdata[i];
        if (mode != MODE_MIRROR || p->is_missing || p->is_expired) {
            output_report(outputs, p->name, p->rows,
                          p->is_expired   ? "drop"
                          : p->is_missing ? "create"
                                          : mode_names[MAX(mode, MODE_APPEND)]);
            if (mode == MODE_REPLACE || p->is_expired)
                output_report_deleted(outputs, p->deleted + p->changes.deleted);
        } else if (load->parent == NULL) {
            report_mirrored(p, p->rows, outputs);
        } else {
            in_parent += p->rows;
        }
    }
    if (mode == MODE_MIRROR && load->parent != NULL && (!load->parent->is_missing || in_parent > 0))
        report_mirrored(load->parent, in_parent, outputs);
}

void load_report(load_attempt *load, json_t *outputs)
{
    row_changes *sum = &load->owner->changes;

    load->owner->counts_changes = true;
    *sum = load->parent != NULL ? changes_of(load->parent) : (row_changes){0};
    sum->deleted += load->removed;
    /* Only a partition that was not attached is still under its staging name. */
    load->has_staging = false;
    for (guint i = 0; i < load->changed->len; i++) {
        const placement *p = load->changed->pdata[i];
        load->has_staging = load->has_staging || (p->staging != NULL && !p->is_missing);
        sum->deleted += p->deleted;
        if (load->parent == NULL)
            row_changes_add(sum, changes_of(p));
    }
    report_outputs(load, outputs);
    if (load->mark != NULL && !load->is_repeated)
        watermark_save(load->mark, load->owner);
    keep_tidy(load);
}
