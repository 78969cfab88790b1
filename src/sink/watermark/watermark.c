#include "sink/watermark/watermark.h"

#include "base/json_text.h"
#include "base/whole_number.h"
#include "plan/catalog/keys.h"
#include "plan/catalog/narrow.h"
#include "plan/sql/names.h"
#include "sink/watermark/floor.h"
#include "sink/watermark/overlap.h"

enum { MOST_LOOKBACK = 100 * 1000 * 1000 };

struct watermark {
    const target_spec *spec;
    state_file file;

    /* The present attempt's. */
    watermark_source source;
    char *column; /* its name, which outlives the source's connection */
    json_t *last, *next;
    char *low;
    uint64_t rows_at_last; /* in the target, where the last run has kept no fingerprints; or 0 */
    bool reads_all;
    overlap *rows; /* or NULL */
};

partread_status watermark_open(const target_spec *spec, watermark **out, partread_error *err)
{
    *out = NULL;
    if (spec->watermark.column == NULL)
        return PARTREAD_OK;
    watermark *mark = g_new0(watermark, 1);
    mark->spec = spec;
    if (state_open(spec, &mark->file, err) != PARTREAD_OK) {
        watermark_free(mark);
        return err->status;
    }
    *out = mark;
    return PARTREAD_OK;
}

static void end_attempt(watermark *mark)
{
    overlap_free(mark->rows);
    source_clear(&mark->source);
    json_decref(mark->last);
    json_decref(mark->next);
    g_free(mark->column);
    g_free(mark->low);
    *mark = (watermark){.spec = mark->spec, .file = mark->file};
}

void watermark_free(watermark *mark)
{
    if (mark == NULL)
        return;
    end_attempt(mark);
    state_clear(&mark->file);
    g_free(mark);
}

const char *watermark_id(const watermark *mark)
{
    return member_text(mark->file.state, "id");
}

bool watermark_needs_highest(const watermark *mark, const json_t *checkpoint)
{
    const json_t *state = checkpoint != NULL ? checkpoint : mark->file.state;

    return (checkpoint != NULL) != (state_may_repeat(mark->spec)) && state_runs(state) > 0 &&
           json_object_get(state, "floor") == NULL;
}

static bool read_duration(const char *text, int64_t *seconds)
{
    const int64_t unit = unit_seconds(g_ascii_tolower(text[strlen(text) - 1]));
    g_autofree char *digits = g_strndup(text, strlen(text) - 1);
    uint32_t count = 0;

    if (unit == 0 || !whole_number(digits, 0, MOST_LOOKBACK, &count))
        return false;
    *seconds = count * unit;
    return true;
}

static partread_status read_lookback(const watermark *mark, level_kind kind, int64_t *seconds,
                                     partread_error *err)
{
    const char *lookback = mark->spec->watermark.lookback;

    if (lookback == NULL || kind == LEVEL_NONE)
        return PARTREAD_OK;
    if (kind == LEVEL_NUMBER && !(text_is_number(lookback) && g_ascii_isdigit(lookback[0])))
        return error_input(err, "%s is a number, so --lookback must be one too, as in --lookback 1000",
                           mark->column);
    if (kind == LEVEL_MOMENT && !read_duration(lookback, seconds))
        return error_input(err, "%s is a date, so --lookback needs an amount such as 30m, 2h or 7d",
                           mark->column);
    return PARTREAD_OK;
}

static partread_status find_highest(watermark *mark, partread_error *err)
{
    const char *saved = member_text(mark->last, "value");
    const level before = level_of_text(saved);
    g_autofree char *routing = start_routing(mark->spec);
    g_autofree char *filter = start_filter(mark->spec);
    g_autofree char *found = NULL;

    if (saved != NULL && before.kind == LEVEL_NONE)
        return error_input(err, "the value in %s is no number or date; correct it", mark->file.path);
    TRY(source_highest(&mark->source, floor_of(mark->last), NULL, &found, err));
    const level now = level_of_text(found);
    if (saved != NULL && found != NULL && now.kind != before.kind)
        return error_input(
            err,
            "%s holds %.40s, which cannot be compared with the watermark %.40s; make all of its "
            "values numbers, or all dates, in a query",
            mark->column, found, saved);
    const bool rises = level_compare(&now, &before) > 0;
    mark->next = state_first(&mark->file);
    const char *given = state_runs(mark->last) == 0 ? saved : member_text(mark->last, "given");
    json_object_update_new(mark->next,
                           json_pack("{sI ss? sb so ss ss?}", "runs", (json_int_t)state_runs(mark->last) + 1,
                                     "value", rises ? found : saved, "is_number",
                                     (rises ? now : before).kind == LEVEL_NUMBER, "routing",
                                     text_to_json(routing), "filter", filter, "given", given));
    if (mark->spec->route.keep > 0)
        json_object_set_new(mark->next, "keep", json_integer(mark->spec->route.keep));
    return PARTREAD_OK;
}

static partread_status find_key(const watermark *mark, GArray **key, partread_error *err)
{
    const result_shape *shape = mark->source.shape;

    *key = result_primary_key(shape, mark->source.reads);
    if (mark->spec->load.match_key == NULL || state_may_repeat(mark->spec))
        return PARTREAD_OK;
    g_autoptr(GPtrArray) names = name_parse_list(shape->dialect, mark->spec->load.match_key);
    g_array_set_size(*key, names->len);
    for (guint i = 0; i < names->len; i++)
        TRY(columns_find(&shape->columns, "--match-key", ((char **)names->pdata[i])[0],
                         &g_array_index(*key, size_t, i), err));
    return PARTREAD_OK;
}

/* No two rows have the same whole number. */
static bool is_counter(const watermark_source *source)
{
    g_autoptr(GArray) key = result_primary_key(source->shape, source->reads);

    return source->column->kind == PARTREAD_KIND_INTEGER && key->len == 1 &&
           g_array_index(key, size_t, 0) == source->index;
}

static bool is_settled(const json_t *state)
{
    return g_strcmp0(floor_of(state), member_text(state, "value")) == 0;
}

/* Then no row is read twice, and rows can pass in the server's own form. */
static partread_status narrow_past_last(const watermark *mark, const char *name, char **filter,
                                        partread_error *err)
{
    const char *saved = member_text(mark->last, "value");
    g_autofree char *condition = NULL;

    TRY(source_filter(&mark->source, name, saved, member_text(mark->next, "value"), false, &condition, err));
    narrow_filter(filter, "%s", condition);
    if (saved != NULL)
        narrow_filter(filter, "%s <> %s", name, saved);
    return PARTREAD_OK;
}

/* A mirror is to equal the snapshot, so it also takes the rows above the highest value. */
static partread_status narrow_from_floor(watermark *mark, const char *name, bool has_no_levels,
                                         int64_t seconds, char **filter, partread_error *err)
{
    const char *lookback = mark->spec->watermark.lookback, *low = floor_of(mark->last);
    const bool looks_back = lookback != NULL && low != NULL, is_open = mark->spec->load.mode == MODE_MIRROR;
    const bool subtracts = looks_back && level_of_text(low).kind == LEVEL_NUMBER;
    g_autofree char *condition = NULL, *above = NULL;

    mark->low = subtracts ? NULL : looks_back ? level_move_back(low, seconds) : g_strdup(low);
    TRY(source_filter(&mark->source, name, mark->low, is_open ? NULL : member_text(mark->next, "value"),
                      has_no_levels || is_open, &condition, err));
    if (is_open)
        TRY(source_between(&mark->source, name, mark->low, NULL, &above, err));
    narrow_filter(filter, "%s%s%s", condition, is_open ? " OR " : "", is_open ? above : "");
    if (subtracts)
        narrow_filter(filter, "%s >= %s - %s OR %s IS NULL", name, low, lookback, name);
    return PARTREAD_OK;
}

static partread_status start_overlap(watermark *mark, bool has_no_levels, partread_error *err)
{
    const target_spec *spec = mark->spec;
    const char *low = floor_of(mark->last), *high = member_text(mark->next, "value");
    g_autoptr(GArray) key = NULL;

    TRY(find_key(mark, &key, err));

    const bool is_upsert = state_may_repeat(spec);
    const overlap_rules rules = {
        .source = &mark->source,
        .low = mark->low,
        .high = high,
        .last = member_text(mark->last, "value"),
        .floor = floor_of(mark->next),
        .is_first = state_runs(mark->last) == 0 && low == NULL,
        .has_no_levels = has_no_levels,
        .may_repeat = is_upsert,
        .must_repeat =
            is_upsert && (spec->watermark.lookback != NULL || steps_include(&spec->steps, "aggregate")),
        .counts_groups = !mark->source.shape->has_written_values || level_of_text(high).kind == LEVEL_NUMBER,
        .key = key,
        .rows_at_last = mark->rows_at_last,
        .kept = json_object_get(mark->last, "overlap")};
    return overlap_new(&rules, &mark->rows, err);
}

/* A group is whole only if all of its rows have one value, since those are read again together. */
static partread_status check_groups(const watermark *mark, const result_shape *shape, partread_error *err)
{
    if (mark->spec->load.mode != MODE_UPSERT || !steps_include(&mark->spec->steps, "aggregate"))
        return PARTREAD_OK;
    for (size_t n = 0; n < shape->columns.count; n++) {
        if (shape->places_before[n] == mark->source.index)
            return PARTREAD_OK;
    }
    return error_input(
        err,
        "an upsert would overwrite a group's total with that of its new rows; group by %s too, or "
        "give a column that it groups by as --watermark",
        mark->column);
}

partread_status watermark_narrow(watermark *mark, const target_record *record, const result_shape *shape,
                                 row_sink *sink, char **filter, partread_error *err)
{
    watermark_source *source = &mark->source;
    bool has_no_levels = false;
    int64_t seconds = 0;

    end_attempt(mark);
    sink->overlap = NULL;
    TRY(source_open(shape, mark->spec->watermark.column, source, err));
    mark->column = g_strdup(source->column->name);
    TRY(check_groups(mark, shape, err));
    json_auto_t *columns = start_columns(shape);
    target_record wanted = *record;
    wanted.reads_all = record->reads_all || start_lacks_columns(mark->spec, record->checkpoint, columns);
    TRY(start_choose(&mark->file, &wanted, sink, &mark->last, err));
    if (record->checkpoint != NULL && state_runs(mark->last) > 0 && mark->spec->steps.texts->len == 0 &&
        !mark->spec->node.has_slice &&
        level_compare_texts(record->highest, member_text(mark->last, "value")) == 0)
        mark->rows_at_last = record->highest_rows;
    TRY(find_highest(mark, err));
    /* An append fills nothing for the rows before it. */
    json_t *filled = state_may_repeat(mark->spec) || state_runs(mark->last) == 0
                         ? columns
                         : json_object_get(mark->last, "columns");
    if (mark->spec->is_database && filled != NULL)
        json_object_set(mark->next, "columns", filled);
    TRY(read_lookback(mark, level_of_text(member_text(mark->next, "value")).kind, &seconds, err));
    TRY(source_lacks_levels(source, &has_no_levels, err));
    const bool counts = is_counter(source);
    TRY(floor_find(source, mark->spec, counts, mark->last, mark->next, sink, err));

    g_autofree char *name = narrow_column(source->shape, source->index);
    if (has_no_levels && !state_may_repeat(mark->spec) && record->checkpoint != NULL &&
        state_runs(mark->last) > 0 && json_object_get(record->checkpoint, "floor") == NULL)
        sink_say(sink, PARTREAD_LOG_WARNING,
                 "the state does not say which rows with no %s were loaded, so all count as loaded; "
                 "compare the two sides once",
                 mark->column);
    /* An upsert has to see a last number that was deleted, and given to another row. */
    if (counts && !has_no_levels && !state_may_repeat(mark->spec) && is_settled(mark->last) &&
        is_settled(mark->next))
        return narrow_past_last(mark, name, filter, err);
    /* A mirror rewrites no row that it reads again, so it needs no fingerprints. An append cannot go on from
     * it. */
    if (mark->spec->load.mode == MODE_MIRROR) {
        json_object_set_new(mark->next, "is_overtaken", json_true());
        mark->reads_all = floor_of(mark->last) == NULL;
        return mark->reads_all ? PARTREAD_OK
                               : narrow_from_floor(mark, name, has_no_levels, seconds, filter, err);
    }
    TRY(narrow_from_floor(mark, name, has_no_levels, seconds, filter, err));
    TRY(start_overlap(mark, has_no_levels, err));
    sink->overlap = mark->rows;
    return PARTREAD_OK;
}

bool watermark_reads_all(const watermark *mark)
{
    return mark->reads_all;
}

static partread_status refuse_unsure(const watermark *mark, partread_error *err)
{
    return error_input(
        err,
        "the rows at or near the last run's highest %s have changed, and the new ones cannot be told "
        "from those that were loaded; %s",
        mark->column,
        mark->spec->is_database ? "use --mode upsert, with --match-key if the target has no primary key"
                                : "export into a new folder, and select the primary key of each table");
}

static bool has_same(const watermark *mark, const char *member)
{
    const json_t *before = json_object_get(mark->last, member), *now = json_object_get(mark->next, member);

    return before == now || json_equal(before, now);
}

partread_status watermark_finish(watermark *mark, bool has_rows, json_t **checkpoint, partread_error *err)
{
    json_t *kept = NULL;
    bool is_sure = true;

    if (mark->rows != NULL) {
        TRY(overlap_finish(mark->rows, &kept, &is_sure, err));
        json_object_set_new(mark->next, "overlap", kept);
    }
    if (!is_sure)
        return refuse_unsure(mark, err);
    const bool has_begun = state_runs(mark->last) > 0 || member_text(mark->last, "value") != NULL;
    if (has_rows || (has_begun && !(has_same(mark, "floor") && has_same(mark, "is_overtaken") &&
                                    has_same(mark, "overlap") && has_same(mark, "keep")))) {
        *checkpoint = mark->next;
        return PARTREAD_OK;
    }
    *checkpoint = NULL;
    json_decref(mark->next);
    mark->next = json_incref(mark->last);
    return PARTREAD_OK;
}

void watermark_save(const watermark *mark, row_sink *sink)
{
    json_auto_t *state = json_copy(mark->next);

    sink->watermark = json_pack("{sO? ss? ss?}", "column", json_object_get(state, "column"), "before",
                                member_text(mark->file.state, "value"), "after", member_text(state, "value"));
    json_object_del(state, "overlap");
    json_object_del(state, "loaded");
    json_object_del(state, "columns");
    json_object_del(state, "is_overtaken");
    const int code = mark->spec->load.is_dry_run ? 0 : state_save(&mark->file, state);
    if (code != 0)
        sink_say(sink, PARTREAD_LOG_WARNING,
                 "the rows are in place, but %s could not be written: %s; the next run will not double them",
                 mark->file.path, strerror(code));
}
