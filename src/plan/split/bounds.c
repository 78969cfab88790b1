/* bounds.c - cuts at equal widths, between --lower and --upper or the ends of --bounds-column. */
#include "base/bytes.h"
#include "plan/split/interpolate.h"
#include "plan/split/state.h"
#include "plan/sql/names.h"

#include <stdlib.h>

static char *field_text(const partread_field *field)
{
    if (field->form != PARTREAD_FIELD_BINARY)
        return g_strdup(field->data);
    char *hex = g_malloc0(2 * field->size + sizeof "\\x");
    hex_encode(hex, field->data, field->size);
    return hex;
}

/* Not every type that sorts has MIN and MAX. *out stays NULL for an empty table. */
static partread_status read_end(const planner *p, const char *direction, char **out, partread_error *err)
{
    g_auto(GStrv) table_parts = name_parse(p->dialect, p->spec->split.bounds_table);
    g_auto(GStrv) column_parts = name_parse(p->dialect, p->spec->split.bounds_column);
    g_autofree char *table = name_to_sql(p->dialect, (const char *const *)table_parts);
    g_autofree char *column = name_to_sql(p->dialect, (const char *const *)column_parts);
    g_autofree char *sorted = g_strdup_printf("SELECT %s FROM %s WHERE %s IS NOT NULL ORDER BY 1 %s", column,
                                              table, column, direction);
    g_autoptr(GPtrArray) rows = NULL;

    if (database_first_rows(p->db, p->dialect, sorted, 1, &rows, err) != PARTREAD_OK)
        return error_prefix(err, "cannot read --bounds-column of --bounds-table");
    if (rows->len > 0)
        *out = field_text(rows->pdata[0]);
    return PARTREAD_OK;
}

/* A cut at a time that clocks repeat would lose rows, so the slices on both sides of it become one. */
static GPtrArray *interpolated_cuts(const planner *p, const char *low, const char *high, size_t parts)
{
    const split_key *key = KEY_AT(p->shape->keys, 0);
    g_auto(GStrv) values = g_new0(char *, parts);
    bool has_literals = true;

    if (low == NULL || high == NULL || !interpolate(key->column.kind, low, high, parts, values))
        return NULL;
    g_autoptr(GPtrArray) cuts = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (size_t i = 0; i + 1 < parts; i++) {
        const char *value = values[key->is_descending ? parts - 2 - i : i];
        if (key->column.value_type.id == PARTREAD_TYPE_INSTANT && database_time_is_doubtful(p->db, value))
            continue;
        char **cut = g_new0(char *, 2);
        cut[0] = database_user_literal(p->db, &key->column, value);
        has_literals = has_literals && cut[0] != NULL;
        g_ptr_array_add(cuts, cut);
    }
    return has_literals ? g_steal_pointer(&cuts) : NULL;
}

partread_status cut_bounds(planner *p, size_t parts, GPtrArray **cuts, partread_error *err)
{
    const read_spec *spec = p->spec;
    const split_key *key = KEY_AT(p->shape->keys, 0);
    g_autofree char *low = g_strdup(spec->split.lower);
    g_autofree char *high = g_strdup(spec->split.upper);

    if (spec->split.lower == NULL) {
        TRY(read_end(p, "ASC", &low, err));
        TRY(read_end(p, "DESC", &high, err));
    }
    *cuts = interpolated_cuts(p, low, high, parts);
    if (*cuts == NULL && spec->split.lower != NULL)
        return error_input(
            err,
            "--lower %s and --upper %s are not two ascending values for %s, which is %s; write "
            "plain numbers, or dates as 2024-01-31 or '2024-01-31 06:00:00'",
            low, high, key->name, key->column.type[0] != '\0' ? key->column.type : "untyped");
    if (*cuts == NULL)
        plan_warn(p->plan,
                  "the cuts follow the data, because --bounds-column has no finite values that suit %s",
                  key->name);
    return PARTREAD_OK;
}
