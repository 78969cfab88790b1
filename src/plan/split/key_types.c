/* key_types.c - what a key's type allows, and how a predicate has to spell the key. */
#include "plan/split/state.h"

#include <string.h>

static bool lists_type(const planner *p, const char *list, const split_key *key)
{
    return words_contain(dialect_words(p->dialect, list), key->column.type, strlen(key->column.type));
}

bool key_is_unordered(const planner *p, const split_key *key)
{
    return dialect_lists_kind(p->dialect, "unordered_kinds", key->column.kind) ||
           lists_type(p, "unordered_types", key);
}

static partread_status check_kind(planner *p, const split_key *key, partread_error *err)
{
    const partread_kind kind = key->column.kind;
    const char *type = key->column.type[0] != '\0' ? key->column.type : "untyped";

    if (p->method == METHOD_MODULUS && kind != PARTREAD_KIND_INTEGER && kind != PARTREAD_KIND_ANY)
        return error_input(err, "modulus needs an integer key, and %s is %s; use --split hash or range",
                           key->name, type);
    if (p->method == METHOD_VALUE && p->spec->split.values == NULL && !p->plan->user_decides &&
        dialect_lists_kind(p->dialect, "inexact_kinds", kind))
        obstruct(p, keep(p, "in this dialect a value of %s may not equal its own text; use --split range",
                         key->name));
    /* A bound that is no value of the true type would compare as NULL. */
    if (p->uses_bounds && lists_type(p, "unordered_types", key))
        obstruct(p, keep(p, "the driver does not tell the true type of %s; leave the bounds out", key->name));
    if (kind != PARTREAD_KIND_OTHER || p->method == METHOD_HASH)
        return PARTREAD_OK;
    if (p->plan->is_ordered) {
        obstruct(p, keep(p, "it is ordered by %s, and ranges of %s are not reliable", key->name, type));
        return PARTREAD_OK;
    }
    if (p->spec->split.method == METHOD_AUTO && p->select->implied == METHOD_AUTO &&
        p->method == METHOD_RANGE && !p->uses_bounds) {
        p->method = p->plan->method = METHOD_HASH;
        return PARTREAD_OK;
    }
    return error_input(err,
                       "%s needs a key that can be compared, and %s is %s; use --split hash, or another key",
                       method_names[p->method], key->name, type);
}

/* Whether the values that GROUP BY finds would not be spelt as the key's own are. */
static bool is_regrouped(const planner *p, const split_key *key)
{
    return p->spec->split.values == NULL && p->select->slots->len <= 1 &&
           lists_type(p, "regrouped_types", key);
}

partread_status keys_finish(planner *p, GArray *keys, partread_error *err)
{
    for (guint i = 1; p->plan->is_ordered && i < keys->len; i++)
        if (KEY_AT(keys, i)->column.kind == PARTREAD_KIND_OTHER)
            g_array_set_size(keys, i);
    for (guint i = 0; i < keys->len; i++)
        TRY(check_kind(p, KEY_AT(keys, i), err));

    for (guint i = 0; i < keys->len; i++) {
        split_key *key = KEY_AT(keys, i);
        const char *template =
            p->catalog->has_set_operation ? dialect_template(p->dialect, "key_over_branches") : NULL;
        if (key->table == NULL)
            key_trace(p, key);
        if (template == NULL && p->method != METHOD_CUSTOM &&
            (p->method != METHOD_VALUE || is_regrouped(p, key)))
            template = dialect_template_for(p->dialect, "key", key->column.kind);
        if (template == NULL || key->is_row_address)
            continue;
        /* No index holds the expression, and its values are not the column's. */
        g_autofree char *sql = template_fill(template, "key", key->sql, NULL);
        key->sql = keep(p, "%s", sql);
        key->table = NULL;
        if (key->column.kind == PARTREAD_KIND_ORDINAL)
            key->column.kind = PARTREAD_KIND_INTEGER;
    }
    return PARTREAD_OK;
}
