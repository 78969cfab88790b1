/* in_place.c - the committer writes the rows that have waited, into the tables of all of a run's loads.
 *
 * Each step is taken for all tables before the next, since a key or a trigger may reach from one to another.
 */
#include "sink/table/attempt/survey.h"
#include "sink/table/audit.h"
#include "sink/table/change/change.h"
#include "sink/table/evolve/evolve.h"
#include "sink/table/phases.h"

typedef partread_status (*table_step)(placement *, partread_error *);
typedef partread_status (*group_step)(const GPtrArray *, partread_error *);

static bool is_dry_run(const placement *p)
{
    return p->load->spec->load.is_dry_run;
}

/* A dry run of a mirror compares, and no other gets here. */
static bool takes_part(const load_attempt *load)
{
    const load_spec *options = &load->spec->load;

    return load->waiting != NULL && !load->is_staged &&
           (load_writes(load) || (options->is_dry_run && options->mode == MODE_MIRROR));
}

static void add_table(placement *p, GPtrArray *tables)
{
    const load_attempt *load = p->load;
    const bool is_mirrored = load->spec->load.mode == MODE_MIRROR;

    p->mode = is_mirrored && p->is_missing && !load_merges(load) ? MODE_APPEND
                                                                 : MAX(load->spec->load.mode, MODE_APPEND);
    /* A dry run cannot compare with a table that it has not made or altered. */
    if (is_dry_run(p) && (p->is_missing || (p->form->changes != NULL && !p->is_expired)))
        p->mode = MODE_APPEND;
    else if (!p->is_expired)
        g_ptr_array_add(tables, p);
}

static partread_status open_load(load_attempt *load, GPtrArray *tables, partread_error *err)
{
    const bool is_mirrored = load->spec->load.mode == MODE_MIRROR;

    if (!load->spec->load.is_dry_run)
        TRY(write_begin(load, err));
    if (is_mirrored)
        TRY(target_run(load->committer, "mirror", "begin", err));
    if (is_mirrored || load->set->loads->len > 1)
        TRY(references_read(load->set, err));
    if (load->parent != NULL && (load->changed->len > 0 || !load->parent->is_missing))
        add_table(load->parent, tables);
    for (guint i = 0; load->parent == NULL && i < load->changed->len; i++)
        add_table(load->changed->pdata[i], tables);
    return PARTREAD_OK;
}

/* Whether a table of the run that is not emptied refers to it. */
static bool is_held(const placement *p)
{
    const GPtrArray *links = references_to(p);

    for (guint i = 0; i < links->len; i++) {
        const table_link *link = links->pdata[i];
        const placement *child = link->from;
        if (child != NULL
                ? !child->is_missing && (child->mode != MODE_REPLACE || child == child->load->parent)
                : link->child_load != NULL)
            return true;
    }
    return false;
}

/* Such a table cannot be emptied, but a mirror leaves it with the same rows. */
static partread_status spare_held(const GPtrArray *group, partread_error *err)
{
    bool is_any_held = false;

    for (guint n = 0; n < group->len; n++)
        is_any_held = is_any_held || is_held(group->pdata[n]);
    for (guint n = 0; is_any_held && n < group->len; n++) {
        placement *p = group->pdata[n];
        if (p->mode != MODE_REPLACE || p->is_missing || p == p->load->parent || p->load->set->loads->len == 1)
            continue;
        p->mode = MODE_MIRROR;
        p->deleted = 0;
        fields_set_name(&p->load->committer->fields, "table", p->name);
        if (p->key == NULL)
            TRY(key_find(p->load, p, err));
    }
    return PARTREAD_OK;
}

static partread_status check_heirs(const placement *p, partread_error *err)
{
    const GPtrArray *links = references_to(p);

    for (guint i = 0; i < links->len; i++) {
        if (LINK_AT(links, i)->columns->len == 0)
            return removal_check(&(known_table){.name = p->name, .dependant = LINK_AT(links, i)->child},
                                 "use --mode upsert", err);
    }
    return PARTREAD_OK;
}

static partread_status choose_way(const GPtrArray *group, partread_error *err)
{
    TRY(spare_held(group, err));
    for (guint n = 0; n < group->len; n++) {
        placement *p = group->pdata[n];
        if (p->mode == MODE_MIRROR)
            TRY(check_heirs(p, err));
        if (p->mode == MODE_MIRROR && p->key_names->len == 0)
            TRY(p->load->all_keys != NULL ? load_read_all_again(p->load, false, err)
                                          : mirror_compare_rows(p, err));
    }
    placement *only = group->pdata[0];
    return apply_is_joint(group) || only->mode == MODE_MIRROR ? PARTREAD_OK
                                                              : circular_find(only->load, only, err);
}

static partread_status note_kept(placement *p, partread_error *err)
{
    return p->mode == MODE_MIRROR ? PARTREAD_OK : audit_note_kept(p->load, p, err);
}

static partread_status send_rows(placement *p, bool is_joint, partread_error *err)
{
    if (p->is_settled || (is_dry_run(p) && p->mode != MODE_MIRROR))
        return PARTREAD_OK;
    /* The keys that have moved are noted in a work table too, which must stay. */
    const bool tries = p->mode == MODE_MIRROR && !load_merges(p->load);
    if (tries)
        TRY(work_try(p, err));
    TRY(is_joint ? work_take(p, p->form->names, &p->work, err) : write_start(p, err));
    TRY(write_waiting(p, err));
    TRY(merging_prepare(p, err));
    p->is_settled =
        p->mode == MODE_MIRROR && p->changes.inserted + p->changes.updated + p->changes.deleted == 0;
    return tries ? work_end_try(p, !p->is_settled && !is_dry_run(p), err) : PARTREAD_OK;
}

static partread_status each_table(const GPtrArray *tables, table_step step, partread_error *err)
{
    for (guint n = 0; n < tables->len; n++)
        TRY(step(tables->pdata[n], err));
    return PARTREAD_OK;
}

static partread_status compare_group(const GPtrArray *group, partread_error *err)
{
    for (guint n = 0; n < group->len; n++)
        TRY(send_rows(group->pdata[n], apply_is_joint(group), err));
    return PARTREAD_OK;
}

static partread_status write_group(const GPtrArray *group, partread_error *err)
{
    for (guint n = 0; n < group->len; n++) {
        placement *p = group->pdata[n];
        const bool was_settled = p->is_settled;
        TRY(effects_compare_again(p, err));
        if (was_settled && !p->is_settled)
            TRY(apply_clear(group, err));
    }
    TRY(compare_group(group, err));
    TRY(apply_rows(group, err));
    TRY(each_table(group, merging_confirm, err));
    return each_table(group, effects_note, err);
}

static partread_status each_group(const GPtrArray *groups, bool goes_back, group_step step,
                                  partread_error *err)
{
    for (guint n = 0; n < groups->len; n++)
        TRY(step(groups->pdata[goes_back ? groups->len - 1 - n : n], err));
    return PARTREAD_OK;
}

/* Some servers see to no foreign key unless they are asked to. A load of one table that only adds rows may be
 * one of several runs, so it is left to them. */
static void mark_unenforced(const placement *p)
{
    const GPtrArray *const sides[] = {references_from(p), references_to(p)};

    for (size_t n = 0; !p->is_settled && n < G_N_ELEMENTS(sides); n++) {
        for (guint i = 0; i < sides[n]->len; i++) {
            table_link *link = sides[n]->pdata[i];
            link->is_unchecked = link->is_unchecked || p->load->spec->load.mode == MODE_MIRROR ||
                                 (link->from != NULL && link->to != NULL && link->from != link->to);
        }
    }
}

static partread_status check_table(placement *p, partread_error *err)
{
    if (target_db_entry(p->load->db, "links", "unenforced") != NULL)
        mark_unenforced(p);
    fields_set_name(&p->load->committer->fields, "table", p->name);
    TRY(circular_check(p->load, p, err));
    TRY(mirror_confirm_count(p, err));
    return effects_check(p, err);
}

static partread_status
each_load(const load_set *set, partread_status (*step)(load_attempt *, partread_error *), partread_error *err)
{
    for (guint n = 0; n < set->loads->len; n++) {
        if (takes_part(set->loads->pdata[n]))
            TRY(step(set->loads->pdata[n], err));
    }
    return PARTREAD_OK;
}

static partread_status finish_moves(load_attempt *load, partread_error *err)
{
    TRY(keep_follow_moves(load, err));
    return moves_finish(load, load->changed, err);
}

static partread_status write_tables(const load_set *set, const GPtrArray *tables, partread_error *err)
{
    g_autoptr(GPtrArray) groups = order_groups(tables);
    const bool is_dry = ((const load_attempt *)set->loads->pdata[0])->spec->load.is_dry_run;

    TRY(each_table(tables, write_lock, err));
    if (!is_dry)
        TRY(each_load(set, keep_expire, err));
    TRY(each_group(groups, true, choose_way, err));
    if (is_dry)
        return each_group(groups, false, compare_group, err);
    TRY(each_group(groups, true, apply_clear, err));
    TRY(each_table(tables, note_kept, err));
    TRY(each_group(groups, false, write_group, err));
    TRY(each_load(set, finish_moves, err));
    TRY(each_group(groups, true, apply_removal, err));
    TRY(each_table(tables, check_table, err));
    return references_check(set, err);
}

partread_status in_place_write(const load_set *set, partread_error *err)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    const load_attempt *partial = NULL;

    /* New tables may have brought keys of their own. */
    if (set->loads->len > 1)
        g_clear_pointer(&((load_attempt *)set->loads->pdata[0])->set->links, references_free);
    /* On some servers that commits, so it comes before any row. */
    for (guint n = 0; n < set->loads->len; n++)
        TRY(alter_tables(set->loads->pdata[n], err));
    for (guint n = 0; n < set->loads->len; n++) {
        load_attempt *load = set->loads->pdata[n];
        if (takes_part(load))
            TRY(open_load(load, tables, err));
        partial = load->all_keys != NULL ? load : partial;
    }
    if (write_tables(set, tables, err) == PARTREAD_OK)
        return PARTREAD_OK;
    /* A row that has changed unseen by its watermark, as by the source's own cascade, may be what is in the
     * way. */
    return err->status == PARTREAD_ERR_INPUT && partial != NULL ? load_read_all_again(partial, true, err)
                                                                : err->status;
}
