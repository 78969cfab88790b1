/* write.c - open one table, and send it rows. Those that are merged pass through a work table. */
#include "sink/table/attempt/survey.h"
#include "sink/table/change/change.h"
#include "sink/table/make/make.h"

bool write_merges(const placement *p)
{
    const load_spec *options = &p->load->spec->load;

    return p->mode == MODE_UPSERT || p->mode == MODE_MIRROR ||
           (p->mode == MODE_REPLACE && options->mode == MODE_REPLACE && options->match_key != NULL);
}

uint64_t write_count(const placement *p, bool of_keys)
{
    const GPtrArray *list = p->load->changed;
    uint64_t count = of_keys ? p->keys : p->rows;

    for (guint i = 0; p == p->load->parent && i < list->len; i++)
        count += of_keys ? PLACEMENT_AT(list, i)->keys : PLACEMENT_AT(list, i)->rows;
    return count;
}

void write_aim_at_key(const ddl_fields *fields, const GPtrArray *key)
{
    g_autofree char *unaliased = g_strconcat("t.{name} = ", fields_get(fields, "work.bare"), ".{name}", NULL);

    fields_set_list(fields, "key", key, "{name}", ", ");
    fields_set_list(fields, "key.values", key, "w.{name}", ", ");
    fields_set_list(fields, "key.stored", key, "t.{name}", ", ");
    fields_set_list(fields, "key.has_null", key, "{name} IS NULL", " OR ");
    fields_set_list(fields, "match", key, "t.{name} = w.{name}", " AND ");
    fields_set_list(fields, "match.work", key, unaliased, " AND ");
    fields_set_list(fields, "unmatched", key, "t.{name} IS NULL", " AND ");
    fields_set_list(fields, "absent", key, "w.{name} IS NULL", " AND ");
}

void write_aim(const placement *p, const char *work)
{
    target_conn *committer = p->load->committer;
    const char *assignment = target_db_entry(committer->db, "merge", "assignment");

    fields_set_name(&committer->fields, "table", p->name);
    target_name_work(committer, work != NULL ? work : "partread_work");
    fields_set_list(&committer->fields, "names", p->form->names, "{name}", ", ");
    fields_set_list(&committer->fields, "values", p->form->names, "w.{name}", ", ");
    if (p->key_names != NULL)
        write_aim_at_key(&committer->fields, p->key_names);
    else
        fields_set(&committer->fields, "key", g_strdup(""));
    if (p->assigned != NULL)
        fields_set_list(&committer->fields, "assignments", p->assigned,
                        assignment != NULL ? assignment : "{name} = w.{name}", ", ");
}

partread_status write_begin(const load_attempt *load, partread_error *err)
{
    TRY(target_begin(load->committer, err));
    return target_run(load->committer, "write", "begin", err);
}

partread_status write_lock(placement *p, partread_error *err)
{
    const load_attempt *load = p->load;

    fields_set_name(&load->committer->fields, "table", p->name);
    if (p->mode > MODE_APPEND && !load->spec->load.is_dry_run)
        TRY(target_run(load->committer, "lock", "table", err));
    return write_merges(p) ? key_find(load, p, err) : PARTREAD_OK;
}

partread_status write_start(placement *p, partread_error *err)
{
    fields_set_name(&p->load->committer->fields, "table", p->name);
    return write_merges(p) || p->circularity == CIRCULAR_AT_ONCE ? work_take(p, p->form->names, &p->work, err)
                                                                 : PARTREAD_OK;
}

partread_status write_open(const load_attempt *load, placement *p, partread_error *err)
{
    p->mode = MAX(load->spec->load.mode, MODE_APPEND);
    TRY(write_lock(p, err));
    TRY(circular_find(load, p, err));
    if (p->mode == MODE_REPLACE && !p->is_missing)
        TRY(replace_clear(load, p, err));
    return write_start(p, err);
}

static partread_load batch_for(const load_attempt *load, const target_conn *conn, const char *field,
                               const chunk *rows)
{
    return (partread_load){.table = fields_get(&conn->fields, field),
                           .data = rows->data,
                           .size = rows->size,
                           .rows = rows->rows,
                           .is_packed = load->rules.packer != NULL,
                           .has_exact_types = true,
                           .is_fresh = conn != load->committer && load->waiting != NULL};
}

partread_status write_rows(const load_attempt *load, placement *p, const chunk *rows, partread_error *err)
{
    const partread_load batch = batch_for(load, load->committer, p->work != NULL ? "work" : "table", rows);

    return p->work != NULL || p->circularity == CIRCULAR_NOT
               ? form_load(p->form, load->committer, p->name, batch, err)
               : circular_send(load, p, batch, err);
}

partread_status write_staged(const load_attempt *load, const placement *p, target_conn *conn,
                             const chunk *rows, partread_error *err)
{
    staging_set_names(p, conn);
    return form_load(p->form, conn, p->name, batch_for(load, conn, "staging", rows), err);
}

partread_status write_close(load_attempt *load, placement *p, partread_error *err)
{
    g_autoptr(GPtrArray) group = g_ptr_array_new();

    g_ptr_array_add(group, p);
    TRY(merging_prepare(p, err));
    TRY(apply_rows(group, err));
    TRY(merging_confirm(p, err));
    return circular_check(load, p, err);
}

/* A parent takes those of all its routes. */
static partread_status read_for(const placement *p, const spill_file *rows, spill_reader take, void *context,
                                partread_error *err)
{
    const load_attempt *load = p->load;

    if (p != load->parent)
        return spill_read(rows, p->from->id, take, context, err);
    for (guint i = load->expired_count; i < load->changed->len; i++)
        TRY(spill_read(rows, PLACEMENT_AT(load->changed, i)->from->id, take, context, err));
    return PARTREAD_OK;
}

static partread_status take_rows(void *context, const chunk *rows, partread_error *err)
{
    placement *p = context;

    return write_rows(p->load, p, rows, err);
}

partread_status write_waiting(placement *p, partread_error *err)
{
    return read_for(p, p->load->waiting, take_rows, p, err);
}

static partread_status take_keys(void *context, const chunk *rows, partread_error *err)
{
    const placement *p = context;
    target_conn *committer = p->load->committer;
    const partread_load batch = {.table = fields_get(&committer->fields, "work"),
                                 .data = rows->data,
                                 .size = rows->size,
                                 .rows = rows->rows};
    table_form form = *p->load->model->form;

    /* This table may spell the names in its own way. */
    form.names = p->key_names;
    return form_load(&form, committer, p->name, batch, err);
}

partread_status write_keys(const placement *p, const spill_file *keys, partread_error *err)
{
    return read_for(p, keys, take_keys, (void *)p, err);
}
