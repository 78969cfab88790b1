/* report.c - what a load has done, once it is committed. */
#include "sink/table/attempt.h"

void load_report(load_attempt *load, json_t *outputs)
{
    const load_mode mode = load->spec->load.mode;

    /* Only a partition that was not attached is still under its staging name. */
    load->has_staging = false;
    for (guint i = 0; i < load->changed->len; i++) {
        const placement *p = load->changed->pdata[i];
        load->has_staging = load->has_staging || (p->staging != NULL && !p->is_missing);
        output_report(outputs, p->name, p->rows,
                      p->is_missing ? "create" : mode_names[MAX(mode, MODE_APPEND)]);
        if (mode == MODE_REPLACE)
            output_report_deleted(outputs, p->deleted);
    }
    if (load->mark != NULL && !load->is_repeated)
        watermark_save(load->mark, load->owner);
}
