/* pieces.c - the plan for a source that is tables of files.
 *
 * Its driver cuts it into runs of rows. A key method has each slice read all of it, and keep its own rows.
 * Either takes the table's place after FROM, so any query that goes row by row can be split. */
#include "base/limits.h"
#include "plan/split/state.h"

#include <math.h>

#define PIECE_BYTES 16e6 /* small enough to wait in memory for its turn, and large enough for a row group */
#define TINY_BYTES 1e6

static partread_status cut_bytes(planner *p, const partread_relation *table, sql_span place,
                                 partread_error *err)
{
    const read_spec *spec = p->spec;
    const double bytes = table->bytes, jobs = spec->resources.jobs;
    const size_t wanted =
        spec->split.slices > 0 ? spec->split.slices
        : bytes < TINY_BYTES && !spec->resources.has_jobs
            ? 1
            : (size_t)MIN(jobs * MAX(ceil(bytes / PIECE_BYTES / jobs), 1), LIMIT_SLICES / 2.0);
    const partread_partition *runs = NULL;
    size_t count = 0;

    TRY(check_plan_size(p, wanted, err));
    TRY(p->db.driver->pieces(p->db.conn, wanted, spec->split.slices > 0, &runs, &count, err));
    for (size_t n = 0; n < count; n++)
        add_slice_with(p, place, runs[n].selector, runs[n].bytes * table->rows / MAX(bytes, 1));
    p->plan->is_ordered = count > 1;
    p->plan->reason =
        g_strdup("each slice is a consecutive part of the files, which keeps the order of the rows");
    if (count == 0)
        (planner_is_free(p) ? plan_use_one_slice : plan_fall_back)(
            p->plan, "a pipe, a compressed file or one in another character set is read from its start");
    return PARTREAD_OK;
}

/* The table's token, or 0 where the query combines rows. */
static uint32_t find_table(const sql_text *text)
{
    uint32_t table = 0;

    for (uint32_t i = 0; i < text->count; i++) {
        if (token_is(text, i, "select") &&
            (token_is(text, i + 1, "distinct") ||
             (token_is(text, i + 1, "count sum min max avg") && token_is_symbol(text, i + 2, "("))))
            return 0;
        if (token_is(text, i, "from") && !token_is_symbol(text, i + 1, "("))
            table = i + 1;
    }
    return token_is_symbol(text, table + 1, "(") ? 0 : table;
}

static const char *given_key(const planner *p)
{
    const slot *place = p->select->slots->len > 0 ? SLOT_AT(p->select, 0) : NULL;

    return place != NULL && !span_is_empty(place->column) ? token_name(p->select->text, place->column.end - 1)
                                                          : p->spec->split.key;
}

partread_status split_by_pieces(planner *p, bool is_read_once, partread_error *err)
{
    const read_spec *spec = p->spec;
    const uint32_t token = find_table(p->select->text);
    const sql_span place = {token, token + 1};
    const partread_relation *table = NULL;

    if (p->plan->user_decides)
        return error_input(err, "a file is split by partread alone; drop the placeholder, and see --split");
    g_autofree char *name = token != 0 ? sql_render(p->select->text, place) : g_strdup("rows");
    const partread_relation unknown = {.sql_name = name};
    TRY(p->db.driver->relation(p->db.conn, name, &table, err));
    /* Only among several tables, and for a query that is not split in any case. */
    if (table == NULL)
        table = &unknown;
    /* K2view's rules, which hash follows, take a whole number for itself. */
    p->method = p->plan->method = p->method != METHOD_AUTO  ? p->method
                                  : spec->split.key != NULL ? METHOD_HASH
                                                            : METHOD_PHYSICAL;
    const bool is_keyed = p->method != METHOD_PHYSICAL && p->method != METHOD_NONE;
    const scanned_rows rows = {table->sql_name, token == 0 || is_read_once ? (sql_span){0, 0} : place,
                               keep(p, "(SELECT * FROM %s WHERE ", table->sql_name), ")"};
    if (is_keyed && given_key(p) == NULL)
        return error_input(err, "a file has no key of its own, which --split %s needs; name one with --key",
                           method_names[p->method]);
    if (is_keyed)
        TRY(cut_scans(p, &rows, given_key(p), err));
    if (spec->split.values != NULL && span_is_empty(rows.place))
        return error_input(err,
                           "--values cannot split these rows; say the same with --where, or in the query");
    if (p->method == METHOD_NONE || token == 0)
        plan_use_one_slice(p->plan, p->method == METHOD_NONE
                                        ? "--split none"
                                        : "the query combines rows; --then aggregate does that in parallel");
    else if (!is_keyed || is_read_once)
        return cut_bytes(p, table, place, err);
    else
        plan_note(p->plan, "each slice reads all of the bytes, and the rows do not keep their order");
    return PARTREAD_OK;
}
