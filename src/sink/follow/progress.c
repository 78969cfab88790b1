#include "sink/follow/progress.h"

#include "base/json_text.h"
#include "sink/table/attempt/survey.h"
#include "sink/table/make/make.h"

#include <inttypes.h>
#include <xxhash.h>

enum { PROGRESS_VERSION = 1 };
enum { ROW_COMMITS, ROW_ID, ROW_STATE };

void progress_clear(follow_progress *self)
{
    g_free(self->schema);
    g_free(self->owner);
    g_free(self->position);
    json_decref(self->tables);
    json_decref(self->others);
    *self = (follow_progress){self->name, self->spare_schema, .templates = self->templates};
}

static void set_id(const follow_progress *self, const target_conn *conn, const char *field, const char *word)
{
    fields_set(&conn->fields, field,
               g_strdup_printf("'%s %016" PRIx64 "'", word, XXH64(self->name, strlen(self->name), 0)));
}

static void aim(const follow_progress *self, target_conn *conn)
{
    target_refresh(conn, self->schema);
    fields_set_name(&conn->fields, "tickets", STATE_TABLE);
    set_id(self, conn, "id", "follow");
    set_id(self, conn, "id.tables", "tables");
}

static partread_status take_row(follow_progress *self, const GPtrArray *rows, guint n, partread_error *err)
{
    g_autoptr(json_t) state = json_loads(answer_text(rows, n, ROW_STATE), 0, NULL);
    const json_int_t version = json_integer_value(json_object_get(state, "version"));

    if (version > PROGRESS_VERSION)
        return error_input(err, "a later partread has written the position of %s; upgrade this one",
                           self->name);
    if (g_str_has_prefix(answer_text(rows, n, ROW_ID), "tables")) {
        self->tables = json_incref(json_object_get(state, "tables"));
        return PARTREAD_OK;
    }
    self->commits = g_ascii_strtoull(answer_text(rows, n, ROW_COMMITS), NULL, 10);
    self->owner = g_strdup(member_text(state, "owner"));
    self->position = g_strdup(member_text(state, "position"));
    self->time = json_number_value(json_object_get(state, "time"));
    return PARTREAD_OK;
}

static partread_status read_others(follow_progress *self, target_conn *conn, partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    TRY(target_ask(conn, "follow", "others", &rows, err));
    self->others = json_object();
    for (guint n = 0; n < rows->len; n++) {
        g_autoptr(json_t) state = json_loads(answer_text(rows, n, 0), 0, NULL);
        g_autoptr(json_t) tables = json_loads(answer_text(rows, n, 1), 0, NULL);
        json_object_set(self->others, member_text(state, "name"), json_object_get(tables, "tables"));
    }
    return PARTREAD_OK;
}

static partread_status read_rows(follow_progress *self, target_conn *conn, partread_error *err)
{
    g_autoptr(GPtrArray) found = NULL;
    g_autoptr(GPtrArray) rows = NULL;

    aim(self, conn);
    TRY(survey_ask(conn, "tables", STATE_TABLE, "", &found, err));
    if (found->len > 0) {
        TRY(target_ask(conn, "follow", "progress", &rows, err));
        TRY(read_others(self, conn, err));
    }
    self->has_rows = rows != NULL && rows->len > 0;
    for (guint n = 0; self->has_rows && n < rows->len; n++)
        TRY(take_row(self, rows, n, err));
    if (!self->has_rows)
        self->tables = json_object();
    else if (rows->len != 2 || self->commits == 0 || self->owner == NULL || !json_is_object(self->tables) ||
             strspn(self->owner, "0123456789abcdef") != strlen(self->owner))
        return error_input(err,
                           "the rows of %s in " STATE_TABLE " are damaged; restore them, or start anew after "
                           "--drop",
                           self->name);
    return PARTREAD_OK;
}

partread_status progress_open(follow_progress *self, target_db *db, bool is_last, target_conn **out,
                              partread_error *err)
{
    progress_clear(self);
    TRY((is_last ? target_open_last : target_open)(db, NULL, out, err));
    if (db->target.entries == NULL)
        TRY(target_load(db->dialect, self->templates, &db->target, err));
    if (target_db_entry(db, "follow", "progress") == NULL)
        return error_input(err, "the templates of %s lack follow.progress under [load], which follow needs",
                           db->dialect);
    target_refresh(*out, NULL);
    TRY(target_ask_text(*out, "follow", "schema", &self->schema, err));
    if (self->schema == NULL)
        self->schema = g_strdup(self->spare_schema);
    if (self->schema == NULL)
        return error_input(err,
                           "the target names no database or schema for the position; add one to its URL");
    return read_rows(self, *out, err);
}

/* Takes state. */
static void set_state(const target_conn *conn, json_t *state)
{
    g_autofree char *text = json_dumps(state, JSON_COMPACT | JSON_ENSURE_ASCII);

    fields_set(&conn->fields, "state", target_quote_string(&conn->db->target, text));
    json_decref(state);
}

static partread_status write_rows_of(follow_progress *self, target_conn *conn, partread_error *err)
{
    uint64_t found = 1;

    aim(self, conn);
    fields_set(&conn->fields, "seen", g_strdup_printf("%" PRIu64, self->commits));
    set_state(conn, json_pack("{si ss ss ss? sf}", "version", PROGRESS_VERSION, "name", self->name, "owner",
                              self->owner, "position", self->position, "time", self->time));
    TRY(self->commits == 0 ? load_conflict_if_made(target_run(conn, "follow", "start", err), err)
                           : target_count(conn, "follow", "advance", &found, err));
    if (found != 1)
        return error_system(err, PARTREAD_CAUSE_CONFLICT, "another run has moved it meanwhile");
    if (self->commits++ > 0 && !self->has_new_tables)
        return PARTREAD_OK;
    self->has_new_tables = false;
    set_state(conn, json_pack("{si sO}", "version", PROGRESS_VERSION, "tables", self->tables));
    return target_run(conn, "follow", "tables", err);
}

partread_status progress_write(follow_progress *self, const target_conn *conn, partread_error *err)
{
    g_autoptr(target_conn) own = target_share(conn);

    if (target_begin(own, err) == PARTREAD_OK && write_rows_of(self, own, err) == PARTREAD_OK)
        return PARTREAD_OK;
    return err->status == PARTREAD_ERR_CANCELLED
               ? err->status
               : error_prefix(err, "cannot write the position to " STATE_TABLE);
}

partread_status progress_save(follow_progress *self, target_conn *conn, partread_error *err)
{
    g_autoptr(GPtrArray) found = NULL;

    aim(self, conn);
    TRY(target_begin(conn, err));
    TRY(survey_ask(conn, "tables", STATE_TABLE, "", &found, err));
    if (found->len == 0 &&
        load_conflict_if_made(target_run(conn, "ticket", "table", err), err) != PARTREAD_OK)
        return error_prefix(err, "cannot make " STATE_TABLE ", which holds the position");
    TRY(progress_write(self, conn, err));
    return target_run(conn, "commit", NULL, err);
}

partread_status progress_remove(const follow_progress *self, target_conn *conn, partread_error *err)
{
    aim(self, conn);
    TRY(target_begin(conn, err));
    TRY(target_run(conn, "follow", "forget", err));
    return target_run(conn, "commit", NULL, err);
}
