/* own.c - tell a routed load's tables from others with like names. */
#include "sink/table/attempt/survey.h"
#include "sink/table/convert/rules.h"
#include "sink/watermark/level.h"

const char *own_suffix(const load_attempt *load, const char *name)
{
    g_autofree char *start = g_strconcat(load->home.stem, "_", NULL);
    g_autofree char *wanted = survey_fold(load, start), *folded = survey_fold(load, name);
    const char *suffix = g_str_has_prefix(folded, wanted) ? name + MIN(strlen(start), strlen(name)) : NULL;

    if (load->spec->route.into_field != NULL)
        return g_str_has_prefix(folded, "partread_") ? NULL : name;
    return suffix == NULL || load->spec->route.per == PERIOD_NONE ||
                   calendar_is_name(load->spec->route.per, suffix) || strcmp(suffix, "default") == 0
               ? suffix
               : NULL;
}

/* Without the closing spaces of CHAR, the closing zeros of a time's fraction, or a UUID's hyphens and
 * capitals. */
static char *plain_spelling(const load_attempt *load, const char *text)
{
    const partread_type_id id = load->rules.types[load->rules.column].id;
    GString *plain = g_string_new(text);

    if (id == PARTREAD_TYPE_UUID)
        g_string_replace(g_string_ascii_down(plain), "-", "", 0);
    while (id == PARTREAD_TYPE_TIME && strchr(plain->str, '.') != NULL &&
           strchr("0.", plain->str[plain->len - 1]) != NULL)
        g_string_truncate(plain, plain->len - 1);
    g_autofree char *bare = g_strchomp(g_string_free(plain, FALSE));
    return survey_fold(load, bare);
}

/* The target may spell the value in another way than the source did in the name. */
bool own_is_for(const load_attempt *load, const char *name, const char *value)
{
    const char *suffix = own_suffix(load, name);

    if (value == NULL || g_str_has_prefix(value, "0000-00-00"))
        return own_is_for_null(load, name);
    if (load->rules.types[load->rules.column].id == PARTREAD_TYPE_BOOLEAN)
        return truth_of(&(partread_field){suffix, strlen(suffix), PARTREAD_FIELD_TEXT}) >= 0;
    g_autofree char *named = plain_spelling(load, suffix), *stored = plain_spelling(load, value);
    return strcmp(named, stored) == 0 ||
           (level_of_text(value).kind != LEVEL_NONE && level_compare_texts(value, suffix) == 0);
}

bool own_period(const load_attempt *load, const char *name, int32_t *period)
{
    const char *suffix = load->spec->route.per != PERIOD_NONE ? own_suffix(load, name) : NULL;

    return suffix != NULL && calendar_read_name(router_calendar(load->rules.routes), suffix, period);
}

static int compare_tables(const void *a, const void *b)
{
    return strcmp((*(const known_table *const *)a)->name, (*(const known_table *const *)b)->name);
}

GPtrArray *own_tables(const load_attempt *load)
{
    const known_table *stem = survey_find(load, load->home.stem);
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter tables;

    g_hash_table_iter_init(&tables, load->known);
    for (void *each; g_hash_table_iter_next(&tables, NULL, &each);) {
        const known_table *table = each;
        if (load_has_routed_tables(load)
                ? strcmp(table->kind, "table") == 0 && table->signature != NULL &&
                      own_suffix(load, table->name) != NULL && !survey_is_source(load, table->name)
                : table == stem)
            g_ptr_array_add(list, each);
    }
    g_ptr_array_sort(list, compare_tables);
    return list;
}

/* A value can be any word, so only its rows tell orders_open from orders_backup. */
partread_status own_has_rows(const load_attempt *load, const known_table *table, bool *out,
                             partread_error *err)
{
    const table_form *form = survey_form(load, table);
    g_autoptr(GPtrArray) values = NULL;

    TRY(survey_has_rows(load, table, out, err));
    if (!*out)
        return PARTREAD_OK;
    const char *routing = form_name(form, load->rules.column);
    *out = routing != NULL;
    if (routing == NULL && load->spec->load.mode != MODE_MIRROR)
        return PARTREAD_OK;
    if (routing == NULL)
        return error_input(err,
                           "%s gets no rows, and without the routing column it may not be one of this load's "
                           "tables; empty it if it is, and else rename it",
                           table->name);
    fields_set(&load->committer->fields, "column", g_strdup(routing));
    TRY(target_ask(load->committer, "mirror", "values", &values, err));
    for (guint i = 0; i < values->len; i++)
        *out = *out && own_is_for(load, table->name, answer_text(values, i, 0));
    return PARTREAD_OK;
}

static partread_status add_route(const load_attempt *load, const known_table *table, partread_error *err)
{
    router *routes = load->rules.routes;
    const bool is_for_null = own_is_for_null(load, table->name);
    int32_t first = 0, last = 0, period = 0;
    const bool is_limited = router_limits(routes, &first, &last);
    bool is_own = is_for_null && !is_limited;
    route *ignored = NULL;

    if (own_period(load, table->name, &period))
        return period >= first && period <= last ? router_period(routes, period, &ignored, err) : PARTREAD_OK;
    if (load->spec->route.per == PERIOD_NONE)
        TRY(own_has_rows(load, table, &is_own, err));
    if (!is_own)
        return PARTREAD_OK;
    return is_for_null ? router_default(routes, &ignored, err)
                       : router_value(routes, own_suffix(load, table->name), &ignored, err);
}

partread_status own_add_routes(const load_attempt *load, partread_error *err)
{
    g_autoptr(GPtrArray) tables = own_tables(load);
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < load->placements->len; i++)
        g_hash_table_add(placed, (void *)survey_find(load, PLACEMENT_AT(load->placements, i)->name));
    for (guint i = 0; i < tables->len; i++) {
        if (!g_hash_table_contains(placed, tables->pdata[i]))
            TRY(add_route(load, tables->pdata[i], err));
    }
    return PARTREAD_OK;
}

bool own_is_for_null(const load_attempt *load, const char *name)
{
    g_autofree char *for_null = g_strconcat(load->home.stem, "_default", NULL);
    g_autofree char *wanted = survey_fold(load, for_null), *folded = survey_fold(load, name);

    return strcmp(wanted, folded) == 0;
}
