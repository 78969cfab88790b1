/* checkpoint.c - a row of partread_state, committed with the rows: a watermark's next state, or a node's
 * slice.
 */
#include "sink/table/attempt/checkpoint.h"
#include "base/bytes.h"
#include "plan/sql/names.h"
#include "sink/table/attempt/survey.h"
#include "sink/watermark/level.h"
#include "sink/watermark/overtake.h"

#include <inttypes.h>
#include <xxhash.h>

/* Any other mode doubles nothing when it is run again. */
static bool is_appending_node(const target_spec *spec)
{
    return spec->node.plan_digest != 0 && spec->load.mode != MODE_UPSERT;
}

bool checkpoint_is_needed(const load_attempt *load)
{
    return load->mark != NULL || is_appending_node(load->spec) || load->others != NULL;
}

static void set_string(const load_attempt *load, const char *field, const char *text)
{
    fields_set(&load->committer->fields, field, target_quote_string(&load->db->target, text));
}

static char *node_id(const load_attempt *load)
{
    const target_spec *spec = load->spec;
    g_autofree char *routing = start_routing(spec);
    g_autoptr(GString) work = g_string_append(g_string_append_c(g_string_new(routing), ' '), load->home.stem);

    for (guint n = 0; n < spec->steps.texts->len; n++)
        g_string_append(g_string_append_c(work, '\n'), spec->steps.texts->pdata[n]);

    return g_strdup_printf("node %016" PRIx64 " %" PRIu32,
                           XXH64(work->str, work->len, spec->node.plan_digest), spec->node.slice);
}

static char *own_id(const load_attempt *load)
{
    return load->mark != NULL ? g_strdup(watermark_id(load->mark)) : node_id(load);
}

static void set_checkpoint(const load_attempt *load, const char *id)
{
    fields_set_name(&load->committer->fields, "tickets", STATE_TABLE);
    set_string(load, "id", id);
}

enum { RUN, WITNESS, STATE, ID };

static checkpoint_row row_at(const GPtrArray *rows, guint i, const char *id)
{
    return (checkpoint_row){
        g_strdup(id), (uint32_t)field_number((const partread_field *)rows->pdata[i] + RUN),
        g_strdup(answer_text(rows, i, WITNESS)), json_loads(answer_text(rows, i, STATE), 0, NULL)};
}

static void row_clear(void *data)
{
    checkpoint_row *row = data;

    g_free(row->id);
    g_free(row->witness);
    json_decref(row->state);
}

static partread_status read_checkpoint(load_attempt *load, partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;
    bool exists = false;

    load->seen.id = own_id(load);
    TRY(survey_has_state(load, &exists, err));
    if (!exists)
        return PARTREAD_OK;
    set_checkpoint(load, load->seen.id);
    TRY(target_ask(load->committer, "ticket", "read", &rows, err));
    if (rows->len == 0)
        return PARTREAD_OK;
    g_autofree char *id = load->seen.id;
    load->seen = row_at(rows, 0, id);
    return load->seen.state != NULL
               ? PARTREAD_OK
               : error_input(err, "this load's row of " STATE_TABLE " is damaged; restore it, or delete it");
}

/* The highest value of the watermark's column in a table, and how many rows have it. */
typedef struct {
    char *value; /* NULL where there is none, or the column is not loaded */
    int64_t rows;
} table_top;

static void top_clear(table_top *top)
{
    g_free(top->value);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table_top, top_clear)

static partread_status ask_top(const load_attempt *load, const char *table, const table_form *form,
                               table_top *out, partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;
    size_t place = 0;

    if (form == NULL || load->mark == NULL)
        return PARTREAD_OK;
    g_auto(GStrv) name = name_parse(load->db->target.dialect, load->spec->watermark.column);
    if (form_find(form, name[0], &place) != 1)
        return PARTREAD_OK;
    fields_set_name(&load->committer->fields, "table", table);
    fields_set(&load->committer->fields, "column", g_strdup(form->names->pdata[place]));
    TRY(target_ask(load->committer, "ticket", "highest", &rows, err));
    if (rows->len > 0 && level_of_text(answer_text(rows, 0, 0)).kind != LEVEL_NONE)
        *out = (table_top){g_strdup(answer_text(rows, 0, 0)),
                           g_ascii_strtoll(answer_text(rows, 0, 1), NULL, 10)};
    return PARTREAD_OK;
}

/* A table can be emptied, or restored from a backup, without partread_state. */
static partread_status check_witness(const load_attempt *load, bool *has_lost_rows, partread_error *err)
{
    const known_table *table = survey_find(load, load->seen.witness);
    const json_t *then = json_object_get(load->seen.state, "loaded");
    g_auto(table_top) now = {0};
    bool has_any = false;
    int32_t period = 0;

    if (own_period(load, load->seen.witness, &period) && period < router_first_kept(load->rules.routes))
        return PARTREAD_OK;
    TRY(survey_has_rows(load, table, &has_any, err));
    if (has_any && json_is_object(then))
        TRY(ask_top(load, table->name, survey_form(load, table), &now, err));
    const int order = now.value != NULL ? level_compare_texts(now.value, member_text(then, "highest")) : 1;
    *has_lost_rows = load->seen.witness[0] != '\0' && !json_is_null(then) &&
                     (!has_any || order < 0 ||
                      (order == 0 && now.rows < json_integer_value(json_object_get(then, "rows"))));
    return PARTREAD_OK;
}

static partread_status look_at_tables(const load_attempt *load, bool wants_highest, bool *is_empty,
                                      table_top *top, partread_error *err)
{
    g_autoptr(GPtrArray) tables = own_tables(load);

    *is_empty = true;
    for (guint i = 0; (*is_empty || wants_highest) && i < tables->len; i++) {
        const known_table *table = tables->pdata[i];
        g_auto(table_top) own = {0};
        bool has_any = false;
        TRY(survey_has_rows(load, table, &has_any, err));
        *is_empty = *is_empty && !has_any;
        if (has_any && wants_highest)
            TRY(ask_top(load, table->name, survey_form(load, table), &own, err));
        const int order = level_compare_texts(own.value, top->value);
        top->rows = (order <= 0 ? top->rows : 0) + (order >= 0 ? own.rows : 0);
        if (order > 0)
            text_replace(&top->value, g_steal_pointer(&own.value));
    }
    return PARTREAD_OK;
}

/* The watermarks that fill these tables have to learn what this load does to them. */
static partread_status note_others(load_attempt *load, const result_shape *shape, partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;
    bool exists = false;

    if (g_hash_table_size(load->known) > 0)
        TRY(survey_has_state(load, &exists, err));
    if (!exists)
        return PARTREAD_OK;
    set_checkpoint(load, "");
    TRY(target_run(load->committer, "savepoint", NULL, err));
    /* It may be another user's. */
    if (target_ask(load->committer, "ticket", "list", &rows, err) != PARTREAD_OK)
        return err->status == PARTREAD_ERR_INPUT ? target_run(load->committer, "savepoint", "undo", err)
                                                 : err->status;
    TRY(target_run(load->committer, "savepoint", "keep", err));
    for (guint i = 0; i < rows->len; i++) {
        if (survey_form(load, survey_find(load, answer_text(rows, i, WITNESS))) == NULL)
            continue;
        if (load->others == NULL)
            g_array_set_clear_func(load->others = g_array_new(FALSE, FALSE, sizeof(checkpoint_row)),
                                   row_clear);
        const checkpoint_row row = row_at(rows, i, answer_text(rows, i, ID));
        g_array_append_val(load->others, row);
        TRY(overtake_note(row.state, shape, load->rules.routes, load->rules.column, err));
        if (load->spec->load.mode != MODE_UPSERT)
            json_object_set_new(row.state, "loaded", json_null());
    }
    return PARTREAD_OK;
}

partread_status checkpoint_start(load_attempt *load, const result_shape *shape, bool reads_all, char **filter,
                                 partread_error *err)
{
    target_record record = {.name = load->spec->route.into_field != NULL ? "the target" : load->home.stem,
                            .reads_all = reads_all};
    g_auto(table_top) top = {0};

    if (!checkpoint_is_needed(load))
        return load->spec->load.mode > MODE_APPEND ? note_others(load, shape, err) : PARTREAD_OK;
    TRY(read_checkpoint(load, err));
    record.checkpoint = load->seen.state;
    if (record.checkpoint != NULL)
        TRY(check_witness(load, &record.has_lost_rows, err));
    if (load->mark == NULL) {
        load->is_repeated = record.checkpoint != NULL && !record.has_lost_rows;
        if (load->is_repeated)
            sink_say(load->owner, PARTREAD_LOG_WARNING,
                     "%s has slice %" PRIu32 " of this plan already, so nothing is added", record.name,
                     load->spec->node.slice);
        return PARTREAD_OK;
    }
    TRY(look_at_tables(load, watermark_needs_highest(load->mark, record.checkpoint), &record.is_empty, &top,
                       err));
    record.has_lost_rows = record.has_lost_rows ||
                           (record.is_empty && load->seen.witness != NULL && load->seen.witness[0] != '\0');
    record.highest = top.value;
    record.highest_rows = (uint64_t)top.rows;
    return watermark_narrow(load->mark, &record, shape, load->owner, filter, err);
}

static const placement *last_filled(const GPtrArray *list)
{
    for (guint i = list->len; i > 0; i--) {
        if (PLACEMENT_AT(list, i - 1)->rows > 0)
            return list->pdata[i - 1];
    }
    return NULL;
}

partread_status checkpoint_finish(load_attempt *load, const GPtrArray *list, partread_error *err)
{
    json_t *state = NULL;

    if (load->mark != NULL) {
        /* The rows that the last checkpoint names may be among those that go. */
        const bool deletes = load->spec->load.mode == MODE_MIRROR || load->expired_count > 0 ||
                             (load->model != NULL && load->model->rows > 0);
        TRY(watermark_finish(load->mark, deletes || last_filled(list) != NULL, &state, err));
        load->checkpoint = state != NULL ? json_copy(state) : NULL;
    } else if (is_appending_node(load->spec) && last_filled(list) != NULL) {
        load->checkpoint = json_pack("{si sI}", "version", 1, "slice", (json_int_t)load->spec->node.slice);
    }
    return PARTREAD_OK;
}

partread_status checkpoint_make_table(const load_attempt *load, partread_error *err)
{
    bool exists = !checkpoint_is_needed(load);

    if (!exists)
        TRY(survey_has_state(load, &exists, err));
    if (exists)
        return PARTREAD_OK;
    set_checkpoint(load, "");
    if (load_conflict_if_made(target_run(load->committer, "ticket", "table", err), err) != PARTREAD_OK)
        return error_prefix(err, "cannot make " STATE_TABLE ", which %s needs",
                            load->mark != NULL ? "--watermark" : "a node that appends");
    load->schema->has_state = true;
    return PARTREAD_OK;
}

/* With no rows, the earlier witness stays if it still has some. */
static partread_status choose_witness(const load_attempt *load, const GPtrArray *list, const char **out,
                                      partread_error *err)
{
    const placement *filled = last_filled(list);
    const known_table *earlier = load->seen.witness != NULL ? survey_find(load, load->seen.witness) : NULL;
    const char *name = filled == NULL ? "" : load->parent != NULL ? load->parent->name : filled->name;
    g_auto(table_top) top = {0};
    bool stays = false;

    if (filled == NULL && earlier != NULL)
        TRY(survey_has_rows(load, earlier, &stays, err));
    name = stays ? earlier->name : name;
    const table_form *form = filled != NULL ? filled->form : stays ? survey_form(load, earlier) : NULL;
    TRY(ask_top(load, name, form, &top, err));
    if (top.value != NULL)
        json_object_set_new(load->checkpoint, "loaded",
                            json_pack("{ss sI}", "highest", top.value, "rows", (json_int_t)top.rows));
    *out = name;
    return PARTREAD_OK;
}

/* A killed run's commit can land after this one has started. Where that cannot be seen, the key refuses it.
 */
static partread_status write_row(const load_attempt *load, const checkpoint_row *seen, const char *witness,
                                 const json_t *state, partread_error *err)
{
    g_autofree char *text = json_dumps(state, JSON_COMPACT | JSON_ENSURE_ASCII);
    g_autoptr(GPtrArray) now = NULL;

    set_checkpoint(load, seen->id);
    TRY(target_ask(load->committer, "ticket", "read", &now, err));
    const bool has_moved = now->len > 0 && field_number(now->pdata[0]) != seen->run;
    set_string(load, "witness", witness);
    set_string(load, "state", text);
    fields_set(&load->committer->fields, "seen", g_strdup_printf("%" PRIu32, seen->run));
    fields_set(&load->committer->fields, "run", g_strdup_printf("%" PRIu32, seen->run + 1));
    if (!has_moved && target_run(load->committer, "ticket", "write", err) == PARTREAD_OK)
        return PARTREAD_OK;
    if (has_moved || (err->status == PARTREAD_ERR_INPUT && g_str_has_prefix(err->sqlstate, "23")))
        return error_system(err, PARTREAD_CAUSE_CONFLICT, "another run of this load has committed meanwhile");
    return error_prefix(err, "cannot write to " STATE_TABLE);
}

partread_status checkpoint_write(const load_attempt *load, const GPtrArray *list, partread_error *err)
{
    const char *witness = NULL;

    for (guint i = 0; load->others != NULL && i < load->others->len; i++) {
        const checkpoint_row *row = &g_array_index(load->others, checkpoint_row, i);
        if (row->state != NULL && survey_find(load, row->witness) != NULL)
            TRY(write_row(load, row, row->witness, row->state, err));
    }
    if (load->checkpoint == NULL)
        return PARTREAD_OK;
    TRY(choose_witness(load, list, &witness, err));
    return write_row(load, &load->seen, witness, load->checkpoint, err);
}

void checkpoint_clear(load_attempt *load)
{
    row_clear(&load->seen);
    g_clear_pointer(&load->others, g_array_unref);
    json_decref(load->checkpoint);
}
