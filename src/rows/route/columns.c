/* columns.c - find the routing columns in a result. */
#include "base/limits.h"
#include "plan/sql/names.h"
#include "rows/route/router.h"

partread_status router_columns(const route_spec *spec, const result_shape *shape, size_t *indexes,
                               size_t *count, partread_error *err)
{
    g_autoptr(GPtrArray) names = name_parse_list(shape->dialect, spec->by);

    *count = 1;
    /* A column's own name may have a comma. */
    if (names->len == 1 || columns_match(shape->columns, spec->by, indexes) > 0)
        return result_find_column(shape, "--by", spec->by, indexes, err);
    if (names->len > LIMIT_ROUTE_LEVELS)
        return error_input(err, "--by has more columns than the limit of %d; route by fewer",
                           LIMIT_ROUTE_LEVELS);
    for (size_t n = 0; n < names->len; n++) {
        g_autofree char *name = g_strjoinv(".", names->pdata[n]);
        TRY(columns_find(&shape->columns, "--by", name, &indexes[n], err));
        for (size_t before = 0; before < n; before++) {
            if (indexes[before] == indexes[n])
                return error_input(err, "--by names %s twice; give it once", name);
        }
    }
    *count = names->len;
    return PARTREAD_OK;
}

partread_status router_column(const route_spec *spec, const result_shape *shape, size_t *index,
                              partread_error *err)
{
    size_t all[LIMIT_ROUTE_LEVELS], count = 0;

    *index = NOT_ROUTED;
    if (spec->by == NULL)
        return spec->into_field != NULL
                   ? result_find_column(shape, "--into-field", spec->into_field, index, err)
                   : PARTREAD_OK;
    TRY(router_columns(spec, shape, all, &count, err));
    *index = all[0];
    return count == 1 ? PARTREAD_OK
                      : error_input(err, "tables are routed by one column, and only folders by several; give "
                                         "--by one, or join their values into one with a select step");
}
