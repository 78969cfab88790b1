/* key.c - the key by which a load matches its rows with a table's, as places among the result's columns. */
#include "plan/catalog/keys.h"
#include "plan/sql/names.h"
#include "sink/table/attempt/survey.h"

/* For a target that has no primary key. */
static void choose_source_key(load_attempt *load, const result_shape *shape)
{
    g_autoptr(GPtrArray) keys =
        shape->select->table != NULL ? result_unique_keys(shape, NULL) : g_ptr_array_new();

    for (guint i = 0; load->source_key == NULL && i < keys->len; i++) {
        GArray *key = keys->pdata[i];
        bool is_given = true;
        for (guint k = 0; k < key->len; k++)
            is_given = is_given && shape->columns.at[g_array_index(key, size_t, k)].value_type.is_not_null;
        load->source_key = is_given ? g_array_ref(key) : NULL;
    }
}

partread_status key_survey(load_attempt *load, const result_shape *shape, partread_error *err)
{
    const size_t routing = load->rules.column;
    g_autoptr(catalog) reads = NULL;

    if (load->spec->load.mode == MODE_MIRROR || load->spec->load.mode == MODE_REPLACE)
        choose_source_key(load, shape);
    if (routing == NOT_ROUTED || load->spec->load.mode <= MODE_APPEND)
        return PARTREAD_OK;
    load->routing_name = g_strdup(shape->columns.at[routing].name);
    if (!load_merges(load) && load->spec->load.mode != MODE_MIRROR)
        return PARTREAD_OK;
    /* A value that the query makes up, such as the day of the load, tells of no row that has moved. */
    if (shape->select->table == NULL && shape->columns.at[routing].origin_column == NULL)
        return PARTREAD_OK;
    if (shape->select->table == NULL)
        TRY(catalog_load(shape->db, shape->select->text, shape->select->span, &reads, err));
    load->source_keys = result_unique_keys(shape, reads);
    return PARTREAD_OK;
}

bool key_is_sources(const load_attempt *load, const GArray *key)
{
    for (guint i = 0; load->source_keys != NULL && i < load->source_keys->len; i++) {
        if (key_includes(key, load->source_keys->pdata[i]))
            return true;
    }
    return false;
}

static partread_status add_to_key(const load_attempt *load, const placement *p, const char *name, GArray *key,
                                  partread_error *err)
{
    size_t place = 0;

    if (form_find(p->form, name, &place) == 1)
        place = g_array_index(p->form->pairs, conversion, place).source;
    else if (load->spec->route.drops_by && g_ascii_strcasecmp(name, load->routing_name) == 0)
        place = load->rules.column;
    else
        return error_input(err,
                           "rows of %s are matched by %s, which is not among the columns loaded; select it, "
                           "or see --match-key",
                           p->name, name);
    g_array_append_val(key, place);
    return PARTREAD_OK;
}

/* A table's key may have the routing column only because it is partitioned, or lack it only because it is
 * dropped. The source's key tells. */
static void follow_source(const load_attempt *load, GArray *key)
{
    const size_t routing = load->rules.column;

    if (load->source_keys == NULL || load->source_keys->len == 0)
        return;
    const GArray *own = load->source_keys->pdata[0];
    const GArray *longer = key->len > own->len ? key : own, *shorter = longer == key ? own : key;
    if (longer->len == shorter->len + 1 && key_includes(longer, shorter) && key_has(longer, routing) &&
        !key_has(shorter, routing) && (longer == key ? load->parent != NULL : load->spec->route.drops_by))
        g_array_append_vals(g_array_set_size(key, 0), own->data, own->len);
}

static partread_status choose_key(const load_attempt *load, placement *p, const GPtrArray *primary,
                                  partread_error *err)
{
    g_autoptr(GPtrArray) given = load->spec->load.match_key != NULL
                                     ? name_parse_list(load->db->target.dialect, load->spec->load.match_key)
                                     : NULL;

    for (guint i = 0; i < (given != NULL ? given : primary)->len; i++) {
        if (add_to_key(load, p, given != NULL ? ((char **)given->pdata[i])[0] : answer_text(primary, i, 0),
                       p->key, err) == PARTREAD_OK)
            continue;
        if (given != NULL || p->mode != MODE_MIRROR)
            return err->status;
        g_array_set_size(p->key, 0);
        break;
    }
    if (given == NULL && p->key->len > 0)
        follow_source(load, p->key);
    if (p->key->len == 0 && p->mode == MODE_MIRROR && load->source_key != NULL)
        g_array_append_vals(p->key, load->source_key->data, load->source_key->len);
    return PARTREAD_OK;
}

partread_status key_find(const load_attempt *load, placement *p, partread_error *err)
{
    g_autoptr(GPtrArray) primary = NULL;
    bool is_partial = false; /* the table lacks a column that tells its rows apart */

    /* The keys that have been read are those of the model. */
    p->key =
        load->all_keys != NULL ? g_array_ref(load->model->key) : g_array_new(FALSE, FALSE, sizeof(size_t));
    p->key_names = g_ptr_array_new();
    TRY(target_ask(load->committer, "primary_key", NULL, &primary, err));
    if (load->all_keys == NULL)
        TRY(choose_key(load, p, primary, err));
    for (guint k = 0; k < p->key->len; k++) {
        const size_t place = g_array_index(p->key, size_t, k);
        const char *name = form_name(p->form, place);
        if (name != NULL)
            g_ptr_array_add(p->key_names, (char *)name);
        else if (place != load->rules.column || load->spec->route.per != PERIOD_NONE)
            is_partial = true;
    }
    if (is_partial && p->mode == MODE_MIRROR)
        g_ptr_array_set_size(p->key_names, 0);
    p->has_unique_key = primary->len > 0;
    for (guint i = 0; i < primary->len; i++) {
        g_autofree char *name = target_quote_name(&load->db->target, answer_text(primary, i, 0));
        p->has_unique_key =
            p->has_unique_key && g_ptr_array_find_with_equal_func(p->key_names, name, g_str_equal, NULL);
    }
    return p->key_names->len > 0 || p->mode == MODE_MIRROR
               ? PARTREAD_OK
               : error_input(err, "%s has no primary key to match rows by; add --match-key", p->name);
}

partread_status key_find_model(load_attempt *load, partread_error *err)
{
    g_autoptr(GPtrArray) tables = own_tables(load);
    const known_table *latest = NULL;

    for (guint i = 0; i < tables->len; i++)
        latest = survey_form(load, tables->pdata[i]) != NULL ? tables->pdata[i] : latest;
    if (latest == NULL)
        return PARTREAD_OK;
    placement *model = load->model = g_new(placement, 1);
    *model = (placement){.load = load,
                         .name = g_strdup(latest->name),
                         .form = (table_form *)survey_form(load, latest),
                         .mode = load->spec->load.mode};
    fields_set_name(&load->committer->fields, "table", model->name);
    TRY(key_find(load, model, err));
    if (model->key_names->len == 0) {
        g_clear_pointer(&load->model, placement_free);
        return PARTREAD_OK;
    }
    model->form = form_narrow(model->form, model->key);
    g_hash_table_insert(load->forms, g_strdup("the model's key"), model->form);
    g_ptr_array_unref(model->key_names);
    model->key_names = g_ptr_array_ref(model->form->names);
    return PARTREAD_OK;
}
