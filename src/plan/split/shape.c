#include "plan/split/shape.h"

#include <inttypes.h>

split_shape *shape_new(GArray *keys)
{
    split_shape *shape = g_new0(split_shape, 1);

    shape->keys = g_array_ref(keys);
    shape->marker = g_uuid_string_random();
    shape->hole_columns = g_ptr_array_new_with_free_func(g_free);
    return shape;
}

void shape_free(split_shape *shape)
{
    if (shape == NULL)
        return;
    g_array_unref(shape->keys);
    g_free(shape->marker);
    g_strfreev(shape->pieces);
    g_ptr_array_unref(shape->hole_columns);
    g_free(shape->key_rows);
    g_free(shape);
}

char *shape_hole(const split_shape *shape, hole_kind kind)
{
    return g_strdup_printf("%s%c", shape->marker, (char)kind);
}

void shape_set_sql(split_shape *shape, const char *sql)
{
    shape->pieces = g_strsplit(sql, shape->marker, -1);
}

char *shape_render(const split_shape *shape, const hole_values *filling)
{
    GString *sql = g_string_new(shape->pieces[0]);
    size_t predicates = 0;

    for (size_t i = 1; shape->pieces[i] != NULL; i++) {
        switch ((hole_kind)shape->pieces[i][0]) {
        case HOLE_PREDICATE:
            g_string_append_printf(sql, "(%s)",
                                   filling->predicates[shape->hole_columns->len > 0 ? predicates++ : 0]);
            break;
        case HOLE_VALUE:
            g_assert(filling->value != NULL);
            /* After a minus sign, a negative number would start a comment. */
            g_string_append_printf(sql, filling->value[0] == '-' ? "(%s)" : "%s", filling->value);
            break;
        case HOLE_PARTITIONS:
            g_string_append(sql, filling->partitions);
            break;
        case HOLE_NODE_NUMBER:
        case HOLE_NODE_NUMBER_BASE_ONE:
            g_string_append_printf(sql, "%" PRIu32,
                                   filling->index + (shape->pieces[i][0] != HOLE_NODE_NUMBER));
            break;
        case HOLE_NODE_COUNT:
            g_string_append_printf(sql, "%" PRIu32, filling->count);
            break;
        }
        g_string_append(sql, shape->pieces[i] + 1);
    }
    return g_string_free(sql, FALSE);
}

char *shape_render_predicate(const split_shape *shape, const char *predicate, size_t index, size_t count)
{
    const hole_values filling = {
        .predicates = &predicate, .index = (uint32_t)index, .count = (uint32_t)count};
    return shape_render(shape, &filling);
}
