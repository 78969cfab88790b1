/* mirror.c - find what a table needs in order to equal the source, and see that it does afterwards.
 *
 * The source's rows go into a work table, which then loses those that the table has with exactly the same
 * values. So nothing but the differences is written. */
#include "sink/table/attempt/survey.h"
#include "sink/table/change/change.h"

#include <inttypes.h>

enum { MOST_DROPPED = 5000 };

const char *mirror_scope(const placement *p)
{
    const load_attempt *load = p->load;
    const ddl_fields *fields = &load->committer->fields;
    int32_t first = 0, last = 0;

    fields_set_name(fields, "table", p->name);
    fields_set(fields, "scope", g_strdup("1 = 1"));
    if (p != load->parent || !router_limits(load->rules.routes, &first, &last))
        return NULL;
    route span = router_span(load->rules.routes, first, last + 1);
    fields_set(fields, "column", target_quote_name(&load->db->target, load->routing->to->name));
    fields_set_route(fields, &span, load->routing->to->value_type.id);
    route_clear(&span);
    fields_set(fields, "scope",
               template_expand(target_db_entry(load->db, "mirror", "range"), fields->values));
    return "range";
}

static partread_status count_rows(const placement *p, uint64_t *count, partread_error *err)
{
    mirror_scope(p);
    return survey_count(p->load->committer, "mirror", "count", count, err);
}

/* A float's text need not have all of its digits. */
static void set_prints(const placement *p)
{
    GString *prints = g_string_new(NULL);

    for (guint i = 0; i < p->form->names->len; i++) {
        const bool is_float = g_array_index(p->form->columns, partread_column, i).kind == PARTREAD_KIND_FLOAT;
        const char *special = is_float ? target_db_entry(p->load->db, "mirror", "print.float") : NULL;
        g_autofree char *print =
            template_fill(special != NULL ? special : target_db_entry(p->load->db, "mirror", "print"), "name",
                          p->form->names->pdata[i], NULL);
        g_string_append_printf(prints, "%s ", print);
    }
    fields_set(&p->load->committer->fields, "prints", g_string_free(prints, FALSE));
}

partread_status mirror_weigh_rows(placement *p, uint64_t *stored, bool *is_equal, partread_error *err)
{
    g_autofree char *differs = NULL;

    TRY(count_rows(p, stored, err));
    *is_equal = *stored == write_count(p, false);
    if (!*is_equal || *stored == 0)
        return PARTREAD_OK;
    TRY(work_try(p, err));
    TRY(work_take(p, p->form->names, &p->work, err));
    TRY(write_waiting(p, err));
    set_prints(p);
    TRY(target_ask_text(p->load->committer, "mirror", "unequal", &differs, err));
    *is_equal = differs == NULL;
    return work_end_try(p, false, err);
}

partread_status mirror_compare_rows(placement *p, partread_error *err)
{
    uint64_t stored = 0;

    TRY(mirror_weigh_rows(p, &stored, &p->is_settled, err));
    p->mode = p->is_settled ? MODE_MIRROR : MODE_REPLACE;
    p->changes.deleted = p->is_settled ? 0 : stored;
    return PARTREAD_OK;
}

static void set_same(const placement *p, const GPtrArray *names)
{
    const ddl_fields *fields = &p->load->committer->fields;
    const char *same = target_db_entry(p->load->db, "mirror", "same");
    g_autofree char *item =
        template_fill(same != NULL ? same : "", "work.bare", fields_get(fields, "work.bare"), NULL);

    fields_set_list(fields, "same", names, item, " AND ");
    fields_set_list(fields, "compared.stored", names, "t.{name}", ", ");
    fields_set_list(fields, "compared.values", names, "w.{name}", ", ");
}

/* A key with a NULL matches no row of the source, and none in gone. */
static partread_status drop_null_keys(placement *p, partread_error *err)
{
    const load_attempt *load = p->load;
    g_autofree char *found = NULL;

    TRY(target_ask_text(load->committer, "mirror", "null_key", &found, err));
    if (found == NULL || load->spec->load.is_dry_run)
        return PARTREAD_OK;
    TRY(removal_check_some(load, survey_find(load, p->name), "delete the rows whose key is NULL yourself",
                           err));
    return removal_run(load, p, "mirror", "drop_null_keys", err);
}

/* By the keys in the work table of this name. */
static partread_status find_gone(placement *p, const char *keys, uint64_t *count, partread_error *err)
{
    target_conn *committer = p->load->committer;

    TRY(work_take(p, p->key_names, &p->gone, err));
    fields_set(&committer->fields, "gone", g_strdup(fields_get(&committer->fields, "work")));
    write_aim(p, keys);
    mirror_scope(p);
    TRY(target_run(committer, "mirror", "gone", err));
    write_aim(p, p->gone);
    TRY(survey_count(committer, "work", "count", count, err));
    if (*count == 0)
        return work_give(p, &p->gone, err);
    TRY(work_analyze(p, *count, err));
    return drop_null_keys(p, err);
}

static partread_status find_gone_by_pass(placement *p, uint64_t *count, partread_error *err)
{
    g_autofree char *keys = NULL;

    TRY(work_take(p, p->key_names, &keys, err));
    TRY(write_keys(p, p->load->all_keys, err));
    TRY(target_run(p->load->committer, "merge", "prepare", err));
    TRY(find_gone(p, keys, count, err));
    return work_give(p, &keys, err);
}

/* *left is how many rows the work table has afterwards. Where most of many would go, it is quicker to copy
 * the others into a second one. */
static partread_status drop_equal(placement *p, uint64_t *left, partread_error *err)
{
    target_conn *committer = p->load->committer;
    const bool copies = write_count(p, false) > MOST_DROPPED &&
                        target_db_entry(committer->db, "mirror", "copy_unequal") != NULL;
    g_autofree char *all = copies ? g_steal_pointer(&p->work) : NULL;

    if (copies) {
        TRY(work_take(p, p->form->names, &p->work, err));
        fields_set(&committer->fields, "unequal", g_strdup(fields_get(&committer->fields, "work")));
    }
    write_aim(p, copies ? all : p->work);
    set_same(p, p->form->names);
    TRY(target_run(committer, "mirror", copies ? "copy_unequal" : "drop_equal", err));
    TRY(work_give(p, &all, err));
    write_aim(p, p->work);
    return survey_count(committer, "work", "count", left, err);
}

partread_status mirror_compare(placement *p, partread_error *err)
{
    const load_attempt *load = p->load;
    uint64_t stored = 0, gone = 0, left = 0;

    if (load->all_keys != NULL)
        TRY(count_rows(p, &stored, err));
    TRY(load->all_keys != NULL ? find_gone_by_pass(p, &gone, err) : find_gone(p, p->work, &gone, err));
    TRY(drop_equal(p, &left, err));
    if (left > 0) {
        TRY(work_analyze(p, left, err));
        TRY(survey_count(load->committer, "merge", "count", &p->changes.updated, err));
    }
    p->changes.inserted = left - MIN(p->changes.updated, left);
    p->changes.deleted += gone;
    /* All that stays or comes is among the source's keys, so with fewer rows than those, one is lacking. */
    return load->all_keys != NULL && stored - gone + p->changes.inserted != write_count(p, true)
               ? load_read_all_again(load, false, err)
               : PARTREAD_OK;
}

partread_status mirror_find_differing(const placement *p, const GPtrArray *names, GString **differs,
                                      partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    set_same(p, names);
    TRY(target_ask(p->load->committer, "mirror", "differing", &rows, err));
    *differs = rows->len > 0 ? form_show_key(p->key_names, rows->pdata[0]) : NULL;
    return PARTREAD_OK;
}

partread_status mirror_confirm_rows(const placement *p, partread_error *err)
{
    g_autoptr(GString) differs = NULL;

    TRY(mirror_find_differing(p, p->form->names, &differs, err));
    return differs == NULL
               ? PARTREAD_OK
               : error_input(err,
                             "cannot mirror %s: the row with %s does not keep the source's values; look for "
                             "a trigger or a cascading key that changes it, and disable that or leave its "
                             "column out with --columns",
                             p->name, differs->str);
}

partread_status mirror_confirm_count(const placement *p, partread_error *err)
{
    const uint64_t wanted = write_count(p, p->load->all_keys != NULL);
    uint64_t stored = 0;

    if (p->mode != MODE_MIRROR || p->key_names->len == 0)
        return PARTREAD_OK;
    TRY(count_rows(p, &stored, err));
    if (stored == wanted)
        return PARTREAD_OK;
    return error_input(
        err, "cannot mirror %s: it would have %" PRIu64 " rows for the source's %" PRIu64 "; %s", p->name,
        stored, wanted,
        stored < wanted ? "match by a key that is unique as the target compares it, and look for a "
                          "trigger or rule that drops rows"
                        : "look for a trigger or rule that keeps or adds rows");
}
