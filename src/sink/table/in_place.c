/* in_place.c - the committer writes the rows that have waited, into the tables of all of a run's loads. */
#include "sink/table/audit.h"

static bool is_spooled_in_place(const load_attempt *load)
{
    return load->waiting != NULL && !load->is_staged;
}

/* All loads open their table before any writes, since a key or a trigger may reach from one to another. A
 * routed one opens each of its tables in turn. */
static partread_status open_table(load_attempt *load, partread_error *err)
{
    if (!is_spooled_in_place(load))
        return PARTREAD_OK;
    TRY(write_begin(load, err));
    return load->rules.column == NOT_ROUTED ? write_open(load, load->changed->pdata[0], err) : PARTREAD_OK;
}

static partread_status note_kept(load_attempt *load, partread_error *err)
{
    return is_spooled_in_place(load) && load->rules.column == NOT_ROUTED
               ? audit_note_kept(load, load->changed->pdata[0], err)
               : PARTREAD_OK;
}

static partread_status write_in_place(load_attempt *load, partread_error *err)
{
    return is_spooled_in_place(load) ? spooled_write(load, err) : PARTREAD_OK;
}

partread_status in_place_write(const load_set *set, partread_error *err)
{
    static partread_status (*const steps[])(load_attempt *, partread_error *) = {open_table, note_kept,
                                                                                 write_in_place};

    for (size_t step = 0; step < G_N_ELEMENTS(steps); step++) {
        for (guint n = 0; n < set->loads->len; n++) {
            /* Rows go before those that they refer to. */
            load_attempt *load = set->loads->pdata[steps[step] == open_table ? set->loads->len - 1 - n : n];
            if (load_writes(load))
                TRY(steps[step](load, err));
        }
    }
    return PARTREAD_OK;
}
