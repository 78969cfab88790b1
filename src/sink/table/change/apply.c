/* apply.c - the statements that change a group of tables, in a way that its keys allow.
 *
 * Tables that refer to each other have no right order. A server that checks foreign keys at the end of a
 * statement gets all their changes in one. Another has its checks switched off, and references_check takes
 * their place.
 *
 * Unique values are always checked row by row. Where one that a row gets is still another's, the plain way is
 * taken back, and those below are tried in turn. If none works, the first refusal is the one that counts. */
#include "sink/table/change/change.h"

typedef struct {
    bool removes;  /* the rows that go are deleted first */
    bool parks;    /* see park.c */
    bool rewrites; /* changed rows are deleted, and added again */
} apply_way;

static const apply_way ways[] = {{0},
                                 {.removes = true},
                                 {.removes = true, .parks = true},
                                 {.parks = true},
                                 {.removes = true, .rewrites = true}};

typedef struct {
    const GPtrArray *group;
    target_conn *conn;
    GPtrArray *parts; /* of the one statement; NULL where each runs by itself */
    char *parked; /* or NULL: a statement inside which that one runs, so that keys are checked after both */
    bool is_unchecked; /* foreign keys are switched off */
} batch;

bool apply_is_joint(const GPtrArray *group)
{
    return group->len > 1 ||
           (PLACEMENT_AT(group, 0)->mode == MODE_MIRROR && references_refer_to_itself(group->pdata[0]));
}

static partread_status begin(batch *b, const GPtrArray *group, bool is_one_step, partread_error *err)
{
    const placement *first = group->pdata[0];
    const target_db *db = first->load->db;

    *b = (batch){.group = group, .conn = first->load->committer};
    if (is_one_step && target_db_entry(db, "together", NULL) != NULL)
        b->parts = g_ptr_array_new_with_free_func(g_free);
    b->is_unchecked = is_one_step && target_db_entry(db, "circular", "loosen") != NULL &&
                      references_from(first)->len + references_to(first)->len > 0;
    for (guint n = 0; b->is_unchecked && n < group->len; n++)
        references_mark_unchecked(group->pdata[n]);
    return b->is_unchecked ? target_run(b->conn, "circular", "loosen", err) : PARTREAD_OK;
}

/* With the fields that p's connection has now. */
static partread_status add(const batch *b, const placement *p, const char *key, const char *variant,
                           partread_error *err)
{
    target_conn *conn = p->load->committer;

    if (b->parts == NULL)
        return target_run(conn, key, variant, err);
    g_ptr_array_add(b->parts, template_expand(target_db_entry(conn->db, key, variant), conn->fields.values));
    return PARTREAD_OK;
}

/* Takes the parts, and gives the statement that runs them in their order. */
static char *join(const batch *b)
{
    const target_db *db = b->conn->db;
    g_autoptr(GString) steps = g_string_new(NULL), counts = g_string_new(NULL);

    for (guint i = 0; i < b->parts->len; i++) {
        g_autofree char *number = g_strdup_printf("%u", i);
        g_autofree char *step = template_fill(target_db_entry(db, "together", "step"), "number", number,
                                              "statement", b->parts->pdata[i], NULL);
        g_autofree char *count =
            template_fill(target_db_entry(db, "together", "count"), "number", number, NULL);
        g_string_append_printf(steps, "%s%s", i > 0 ? ", " : "", step);
        g_string_append_printf(counts, "%s%s", i > 0 ? " UNION ALL " : "", count);
    }
    g_ptr_array_set_size(b->parts, 0);
    return steps->len > 0 ? template_fill(target_db_entry(db, "together", NULL), "steps", steps->str,
                                          "counts", counts->str, NULL)
                          : NULL;
}

static partread_status run_parts(const batch *b, partread_error *err)
{
    g_autofree char *sql = join(b);

    if (sql == NULL)
        return PARTREAD_OK;
    fields_set(&b->conn->fields, "statement", g_strdup(b->parked != NULL ? b->parked : sql));
    fields_set(&b->conn->fields, "inner.string", target_quote_string(&b->conn->db->target, sql));
    return target_run(b->conn, "together", b->parked != NULL ? "nested" : "run", err);
}

/* status is that of the steps so far. */
static partread_status end(batch *b, partread_status status, partread_error *err)
{
    partread_error later;

    if (status == PARTREAD_OK && b->parts != NULL)
        status = run_parts(b, err);
    g_clear_pointer(&b->parts, g_ptr_array_unref);
    g_free(b->parked);
    if (b->is_unchecked && circular_tighten(b->conn, &later) != PARTREAD_OK)
        return (*err = later).status;
    return status;
}

/* The rows that p's key finds in this work table, or with NULL all that a replace takes. */
static partread_status add_delete(const batch *b, placement *p, const char *work, partread_error *err)
{
    const bool is_alone = b->parts == NULL && !b->is_unchecked;

    write_aim(p, work);
    if (work == NULL && (is_alone || p == p->load->parent))
        return replace_clear(p->load, p, err);
    if (is_alone)
        return removal_run(p->load, p, "mirror", "delete", err);
    return add(b, p, work != NULL ? "mirror" : "clear", work != NULL ? "delete" : NULL, err);
}

/* A server shows a hidden key only while its checks are on. */
static partread_status check_hidden(const GPtrArray *group, partread_error *err)
{
    for (guint n = 0; n < group->len; n++) {
        const placement *p = group->pdata[n];
        fields_set_name(&p->load->committer->fields, "table", p->name);
        TRY(removal_check_hidden(p->load->committer, err));
    }
    return PARTREAD_OK;
}

static bool is_cleared(const placement *p)
{
    return p->mode == MODE_REPLACE && !p->is_missing;
}

static bool loses_rows(const placement *p)
{
    return p->gone != NULL;
}

static bool has_any(const GPtrArray *group, bool (*holds)(const placement *))
{
    for (guint n = 0; n < group->len; n++) {
        if (holds(group->pdata[n]))
            return true;
    }
    return false;
}

static partread_status add_deletes(const batch *b, bool (*holds)(const placement *), partread_error *err)
{
    /* The first DELETE may cascade to rows of the next, and from them out of the group. */
    for (guint n = 0; !b->is_unchecked && n < b->group->len; n++) {
        const placement *p = b->group->pdata[n];
        if (holds(p))
            TRY(references_guard(p, holds == is_cleared ? NULL : p->gone, err));
    }
    for (guint n = 0; n < b->group->len; n++) {
        placement *p = b->group->pdata[n];
        if (holds(p))
            TRY(add_delete(b, p, holds == is_cleared ? NULL : p->gone, err));
    }
    return PARTREAD_OK;
}

static partread_status delete_rows(const GPtrArray *group, bool (*holds)(const placement *),
                                   partread_error *err)
{
    batch b;

    if (!has_any(group, holds))
        return PARTREAD_OK;
    if (apply_is_joint(group))
        TRY(check_hidden(group, err));
    const partread_status status = begin(&b, group, apply_is_joint(group), err);
    return end(&b, status == PARTREAD_OK ? add_deletes(&b, holds, err) : status, err);
}

partread_status apply_clear(const GPtrArray *group, partread_error *err)
{
    TRY(delete_rows(group, is_cleared, err));
    for (guint n = 0; apply_is_joint(group) && n < group->len; n++) {
        const placement *p = group->pdata[n];
        if (is_cleared(p) && p != p->load->parent)
            TRY(replace_confirm(p, mirror_scope(p), err));
    }
    return PARTREAD_OK;
}

static partread_status forget_gone(const GPtrArray *group, partread_error *err)
{
    for (guint n = 0; n < group->len; n++)
        TRY(work_give(group->pdata[n], &PLACEMENT_AT(group, n)->gone, err));
    return PARTREAD_OK;
}

partread_status apply_removal(const GPtrArray *group, partread_error *err)
{
    if (delete_rows(group, loses_rows, err) != PARTREAD_OK)
        return error_prefix(err, "cannot mirror %s", PLACEMENT_AT(group, 0)->name);
    return forget_gone(group, err);
}

static bool is_merged(const placement *p)
{
    return p->work != NULL && write_merges(p);
}

static partread_status add_parking(batch *b, bool parks_gone, partread_error *err)
{
    for (guint n = 0; n < b->group->len; n++) {
        const placement *p = b->group->pdata[n];
        for (int is_gone = 0; is_merged(p) && is_gone <= (parks_gone && loses_rows(p)); is_gone++) {
            bool parks = false;
            TRY(park_aim(p, is_gone, b->is_unchecked, &parks, err));
            if (parks)
                TRY(add(b, p, "merge", "update", err));
        }
    }
    b->parked = b->parts != NULL ? join(b) : NULL;
    return PARTREAD_OK;
}

/* The values of columns that are not loaded would be lost. */
static bool can_rewrite(const placement *p)
{
    return p->mode == MODE_MIRROR && p->form->is_whole && p->changes.updated > 0;
}

static partread_status add_rows(const batch *b, placement *p, bool rewrites, partread_error *err)
{
    const bool is_alone = b->parts == NULL && !b->is_unchecked;
    const bool updates =
        write_merges(p) && p->assigned->len > 0 && (p->mode != MODE_MIRROR || p->changes.updated > 0);

    if (rewrites && !b->is_unchecked)
        TRY(references_guard(p, p->work, err));
    if (rewrites)
        TRY(add_delete(b, p, p->work, err));
    write_aim(p, p->work);
    if (!write_merges(p) || rewrites)
        return add(b, p, "work", "append", err);
    if (is_alone && p->circularity != CIRCULAR_NOT)
        return circular_merge(p->load, p, updates, err);
    if (updates)
        TRY(add(b, p, "merge", "update", err));
    /* The next statement may take those rows out of the work table. */
    if (updates && p->mode == MODE_MIRROR && b->parts == NULL)
        TRY(mirror_confirm_rows(p, err));
    return add(b, p, "merge", "insert", err);
}

static partread_status add_all(batch *b, apply_way way, partread_error *err)
{
    for (guint n = 0; n < b->group->len; n++) {
        const placement *p = b->group->pdata[n];
        if (is_merged(p) && (b->is_unchecked || (way.rewrites && can_rewrite(p))))
            TRY(references_guard_updates(p, err));
    }
    if (way.parks)
        TRY(add_parking(b, !way.removes, err));
    if (way.removes)
        TRY(add_deletes(b, loses_rows, err));
    for (guint n = 0; n < b->group->len; n++) {
        placement *p = b->group->pdata[n];
        if (p->work != NULL)
            TRY(add_rows(b, p, way.rewrites && can_rewrite(p), err));
    }
    return PARTREAD_OK;
}

static partread_status take_way(const GPtrArray *group, apply_way way, partread_error *err)
{
    const bool is_one_step = apply_is_joint(group) || way.parks || way.rewrites;
    batch b;

    if (is_one_step && (way.rewrites || (way.removes && has_any(group, loses_rows))))
        TRY(check_hidden(group, err));
    const partread_status status = begin(&b, group, is_one_step, err);
    return end(&b, status == PARTREAD_OK ? add_all(&b, way, err) : status, err);
}

static partread_status has_unique_columns(const GPtrArray *group, bool *out, partread_error *err)
{
    for (guint n = 0; !*out && n < group->len; n++) {
        const placement *p = group->pdata[n];
        g_autoptr(GPtrArray) names = NULL;
        if (!is_merged(p) || (p->changes.updated == 0 && !loses_rows(p)))
            continue;
        TRY(park_find_columns(p, &names, err));
        *out = names->len > 0;
    }
    return PARTREAD_OK;
}

/* *taken is the first way to try, and then the one that has worked. */
static partread_status try_ways(const GPtrArray *group, size_t *taken, partread_error *err)
{
    const load_attempt *load = PLACEMENT_AT(group, 0)->load;
    partread_error first = {0};

    TRY(target_run(load->committer, "apply", "try", err));
    for (; *taken < G_N_ELEMENTS(ways); ++*taken) {
        const apply_way way = ways[*taken];
        const bool is_in_vain =
            way.rewrites ? !has_any(group, can_rewrite) : way.removes && !has_any(group, loses_rows);
        if (is_in_vain && first.status != PARTREAD_OK)
            continue;
        if (take_way(group, way, err) == PARTREAD_OK)
            return target_run(load->committer, "apply", "keep", err);
        if (err->status != PARTREAD_ERR_INPUT)
            return err->status;
        first = first.status == PARTREAD_OK ? *err : first;
        if (target_run(load->committer, "apply", "undo", err) != PARTREAD_OK)
            return err->status == PARTREAD_ERR_INPUT ? (*err = first).status : err->status;
        TRY(references_read(load->set, err));
    }
    for (guint n = 0; n < group->len; n++) {
        if (is_merged(group->pdata[n]) &&
            references_guard_updates(group->pdata[n], err) == PARTREAD_ERR_INPUT)
            return error_prefix(err, "%.*s; swapping the values in two steps is refused too",
                                (int)strlen(first.message) - g_str_has_suffix(first.message, "."),
                                first.message);
    }
    return (*err = first).status;
}

partread_status apply_rows(const GPtrArray *group, partread_error *err)
{
    const placement *first = group->pdata[0];
    /* Rows that nothing can refer to go at once. */
    size_t taken = group->len == 1 && references_to(first)->len == 0;
    bool may_collide = false;

    if (!apply_is_joint(group) && !write_merges(first)) {
        write_aim(first, first->work);
        return first->work != NULL ? circular_append(first->load, first, err) : PARTREAD_OK;
    }
    TRY(has_unique_columns(group, &may_collide, err));
    if ((may_collide ? try_ways(group, &taken, err) : take_way(group, ways[taken], err)) != PARTREAD_OK)
        return error_prefix(err, "cannot load %s%s", first->name,
                            group->len > 1 ? " and the tables that refer to it" : "");
    return ways[taken].removes ? forget_gone(group, err) : PARTREAD_OK;
}
