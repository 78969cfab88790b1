/* key.c - the key by which a load matches its rows with a table's, as places among the result's columns. */
#include "plan/catalog/keys.h"
#include "plan/sql/names.h"
#include "sink/table/attempt.h"

bool load_merges(const load_attempt *load)
{
    return load->spec->load.mode == MODE_UPSERT ||
           (load->spec->load.mode == MODE_REPLACE && load->spec->load.match_key != NULL);
}

partread_status key_survey(load_attempt *load, const result_shape *shape, partread_error *err)
{
    const size_t routing = load->rules.column;
    g_autoptr(catalog) reads = NULL;

    if (routing == NOT_ROUTED || !load_merges(load))
        return PARTREAD_OK;
    load->routing_name = g_strdup(shape->columns.at[routing].name);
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

partread_status key_find(const load_attempt *load, placement *p, partread_error *err)
{
    g_autoptr(GPtrArray) primary = NULL;
    g_autoptr(GPtrArray) given = load->spec->load.match_key != NULL
                                     ? name_parse_list(load->db->target.dialect, load->spec->load.match_key)
                                     : NULL;

    p->key = g_array_new(FALSE, FALSE, sizeof(size_t));
    p->key_names = g_ptr_array_new();
    TRY(target_ask(load->committer, "primary_key", NULL, &primary, err));
    for (guint i = 0; i < (given != NULL ? given : primary)->len; i++)
        TRY(add_to_key(load, p, given != NULL ? ((char **)given->pdata[i])[0] : answer_text(primary, i, 0),
                       p->key, err));
    if (given == NULL)
        follow_source(load, p->key);

    for (guint k = 0; k < p->key->len; k++) {
        const char *name = form_name(p->form, g_array_index(p->key, size_t, k));
        if (name != NULL)
            g_ptr_array_add(p->key_names, (char *)name);
    }
    p->has_unique_key = primary->len > 0;
    for (guint i = 0; i < primary->len; i++) {
        g_autofree char *name = target_quote_name(&load->db->target, answer_text(primary, i, 0));
        p->has_unique_key =
            p->has_unique_key && g_ptr_array_find_with_equal_func(p->key_names, name, g_str_equal, NULL);
    }
    return p->key_names->len > 0
               ? PARTREAD_OK
               : error_input(err, "%s has no primary key to match rows by; add --match-key", p->name);
}
