#include "sink/table/audit.h"

#include "rows/compare/match.h"

/* A row store's slice for the rows that the committer reads. Those of the source follow it. */
enum { OWN_SLICE = 0 };

/* The source's rows for one form of table, and that table's own. */
typedef struct {
    compared_field *items[SIDE_COUNT];
    row_form rows[SIDE_COUNT];
} audited_form;

struct load_audit {
    row_store *stores[SIDE_COUNT];
    GPtrArray *kept; /* owns columns */
    column_list columns;
    GArray *order; /* of size_t: the columns, those of the key first */
    size_t key_count;
    GHashTable *forms; /* table_form to audited_form */
    row_form unrouted;
    recorder_rules rules;
    bool is_checked;
};

static void free_form(void *data)
{
    audited_form *form = data;

    g_free(form->items[SIDE_SOURCE]);
    g_free(form->items[SIDE_TARGET]);
    g_free(form);
}

static void order_columns(load_audit *audit, const result_shape *shape)
{
    const partread_index *primary = table_primary_key(shape->select->table);
    g_autofree bool *is_key = g_new0(bool, audit->columns.count + 1);

    for (size_t k = 0, place = 0; primary != NULL && k < primary->column_count; k++) {
        if (columns_match(audit->columns, primary->columns[k], &place) == 1) {
            g_array_append_val(audit->order, place);
            is_key[place] = true;
        }
    }
    audit->key_count = audit->order->len > 0 ? audit->order->len : audit->columns.count;
    for (size_t n = 0; n < audit->columns.count; n++) {
        if (!is_key[n])
            g_array_append_val(audit->order, n);
    }
}

/* A column that is not loaded is NULL on both sides. */
static void add_form(const load_attempt *load, const result_shape *shape, table_form *form)
{
    const load_audit *audit = load->audit;
    const size_t count = audit->columns.count;
    audited_form *made = g_new(audited_form, 1);

    for (side_name name = SIDE_SOURCE; name < SIDE_COUNT; name++) {
        made->items[name] = g_new(compared_field, count + 1);
        made->rows[name] =
            (row_form){name, made->items[name], count, name == SIDE_SOURCE ? count : form->pairs->len, false};
    }
    for (size_t n = 0; n < count; n++) {
        const size_t place = g_array_index(audit->order, size_t, n);
        const conversion *pair = form_pair(form, place);
        const char *name = audit->columns.at[place].name;
        made->items[SIDE_SOURCE][n] = made->items[SIDE_TARGET][n] =
            (compared_field){.name = name, .field = NO_FIELD};
        if (pair == NULL)
            continue;
        const bool drops_zero_dates = load->spec->types.zero_dates_are_null;
        const compared_column from = {&audit->columns.at[place], load->traits.written,
                                      dialect_has(result_rules(shape), TRAIT_LOOSE_TYPES)};
        const compared_column to = {pair->to, NULL, load->traits.is_tagged};
        made->items[SIDE_SOURCE][n] =
            (compared_field){name, place, canonical_choose(from, to, drops_zero_dates)};
        made->items[SIDE_TARGET][n] =
            (compared_field){name, (size_t)(pair - &g_array_index(form->pairs, conversion, 0)),
                             canonical_choose(to, from, drops_zero_dates)};
    }
    g_hash_table_insert(audit->forms, form, made);
}

static const audited_form *form_of(const load_audit *audit, const placement *p)
{
    return g_hash_table_lookup(audit->forms, p->form);
}

static const row_form *route_form(void *audit, const route *to, G_GNUC_UNUSED partread_field *first)
{
    return &form_of(audit, to->destination)->rows[SIDE_SOURCE];
}

partread_status audit_start(load_attempt *load, const result_shape *shape, partread_error *err)
{
    GHashTableIter forms;

    if (!load->spec->load.verifies)
        return PARTREAD_OK;
    load_audit *audit = load->audit = g_new0(load_audit, 1);
    audit->kept = g_ptr_array_new_with_free_func(g_free);
    audit->columns = columns_copy(shape->columns, NULL, audit->kept);
    audit->order = g_array_new(FALSE, FALSE, sizeof(size_t));
    audit->forms = g_hash_table_new_full(NULL, NULL, NULL, free_form);
    audit->unrouted.width = shape->columns.count;
    order_columns(audit, shape);
    g_hash_table_iter_init(&forms, load->forms);
    for (void *form; g_hash_table_iter_next(&forms, NULL, &form);)
        add_form(load, shape, form);
    /* Packed rows show no values. */
    load->rules.packer = NULL;
    TRY(row_store_new(&load->spec->resources, &audit->stores[SIDE_SOURCE], err));
    audit->rules = (recorder_rules){
        &audit->unrouted,           load->rules.routes, load->rules.column, route_form, audit,
        audit->stores[SIDE_SOURCE], OWN_SLICE + 1};
    return row_store_new(&load->spec->resources, &audit->stores[SIDE_TARGET], err);
}

void audit_free(load_audit *audit)
{
    if (audit == NULL)
        return;
    row_store_free(audit->stores[SIDE_SOURCE]);
    row_store_free(audit->stores[SIDE_TARGET]);
    g_hash_table_unref(audit->forms);
    g_array_unref(audit->order);
    g_ptr_array_unref(audit->kept);
    g_free(audit);
}

row_encoder *audit_encoder(load_audit *audit, row_encoder *rows)
{
    if (audit == NULL)
        return rows;

    row_encoder *recorder = recorder_new(&audit->rules, NULL, NULL);
    recorder->inner = rows;
    return recorder;
}

void audit_end_slice(load_audit *audit, uint32_t slice, bool keeps)
{
    if (audit != NULL)
        row_store_end_slice(audit->stores[SIDE_SOURCE], audit->rules.first_slice + slice, keeps);
}

static partread_status read_table(const load_attempt *load, const placement *p, const char *name,
                                  side_name into, partread_error *err)
{
    row_form layout = form_of(load->audit, p)->rows[SIDE_TARGET];
    const recorder_rules rules = {
        .form = &layout, .stored = load->audit->stores[into], .first_slice = OWN_SLICE};
    g_autoptr(row_encoder) to = recorder_new(&rules, NULL, NULL);
    g_autoptr(GString) sql = g_string_new("SELECT ");

    layout.side = into;
    for (guint n = 0; n < p->form->names->len; n++)
        g_string_append_printf(sql, "%s%s", n > 0 ? ", " : "", (const char *)p->form->names->pdata[n]);
    fields_set_name(&load->committer->fields, "audited", name);
    g_string_append_printf(sql, " FROM %s", fields_get(&load->committer->fields, "audited"));

    if (load->db->driver->read(load->committer->handle, sql->str, &to->receiver, err) == PARTREAD_OK &&
        encoder_flush(to))
        return PARTREAD_OK;
    if (encoder_error(to) != NULL)
        *err = *encoder_error(to);
    return error_prefix(err, "cannot verify %s", p->name);
}

partread_status audit_note_kept(const load_attempt *load, const placement *p, partread_error *err)
{
    if (load->audit == NULL || load_merges(load) || load->spec->load.mode == MODE_MIRROR)
        return PARTREAD_OK;
    /* Another session's changes would pass for differences. */
    fields_set_name(&load->committer->fields, "table", p->name);
    TRY(target_run(load->committer, "lock", "table", err));
    return read_table(load, p, p->name, SIDE_SOURCE, err);
}

static int keep_example(void *example, const char *json)
{
    *(char **)example = g_strdup(json);
    return 0;
}

partread_status audit_check(const load_attempt *load, const GPtrArray *list, bool are_staged,
                            partread_error *err)
{
    static const _Atomic bool never = false;
    load_audit *audit = load->audit;
    g_autofree char *example = NULL;
    uint64_t counts[DIFFERENCE_KINDS];

    if (audit == NULL || audit->is_checked || list->len == load->expired_count)
        return PARTREAD_OK;
    audit->is_checked = true;
    for (guint n = load->parent != NULL ? list->len - 1 : load->expired_count; n < list->len; n++) {
        const placement *p = load->parent != NULL ? load->parent : list->pdata[n];
        TRY(read_table(load, p, are_staged ? p->staging : p->name, SIDE_TARGET, err));
    }
    row_store_end_slice(audit->stores[SIDE_SOURCE], OWN_SLICE, true);
    row_store_end_slice(audit->stores[SIDE_TARGET], OWN_SLICE, true);

    const match_rules rules = {.items = form_of(audit, list->pdata[list->len - 1])->items[SIDE_SOURCE],
                               .count = audit->columns.count,
                               .key_count = audit->key_count,
                               .ignores_extra = load_merges(load) || load->all_keys != NULL,
                               .most_listed = 1,
                               .list = keep_example,
                               .context = (void *)&example,
                               .is_stopping = &never};
    TRY(pair_rows(&rules, audit->stores, counts, err));
    if (example == NULL) {
        sink_say(load->owner, PARTREAD_LOG_DETAIL, "the loaded rows were read back, and equal the source's");
        return PARTREAD_OK;
    }
    error_input(err,
                "nothing was published, because the loaded rows differ from the source's (%" G_GUINT64_FORMAT
                " missing, %" G_GUINT64_FORMAT " extra, %" G_GUINT64_FORMAT
                " changed); look for a trigger or a type that changes values; the first is %s",
                counts[ROW_MISSING], counts[ROW_EXTRA], counts[ROW_CHANGED], example);
    return err->status = PARTREAD_DIFFERENT;
}
