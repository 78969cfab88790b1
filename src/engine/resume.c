#include "engine/resume.h"

#include "base/json_text.h"
#include "base/local_source.h"
#include "rows/format/digest.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define START_OVER "leave --resume out to start over"

enum { NOTE_VERSION = 1 };

static void add_digest(json_t *digests, const char *name, const char *value)
{
    const char *before = member_text(digests, name);

    json_object_set_new(
        digests, name,
        json_sprintf("%016" PRIx64, digest_text(before != NULL ? digest_text(0, before) : 0, value)));
}

/* Digests and not values, since set-up SQL can hold a password. */
static json_t *digest_options(const transfer *t)
{
    const partread_request *request = t->request;
    g_autoptr(GRegex) password = g_regex_new(":[^/@]*(?=@)|(password|pwd)=(\\{[^}]*\\}|[^;&]*)",
                                             G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autofree char *source = g_regex_replace_literal(password, t->from->url, -1, 0, "", 0, NULL);
    json_t *digests = json_object();

    add_digest(digests, "source", source);
    if (request->query.sql != NULL)
        add_digest(digests, "query", request->query.sql);
    for (guint n = 0; n < request->given->len; n++) {
        const given_option *given = GIVEN_AT(request, n);
        if ((given->which->traits & OPTION_FREE) == 0)
            add_digest(digests, given->which->name, given->value);
    }
    return digests;
}

/* The first member of a that b lacks or has otherwise, or NULL. */
static const char *first_difference(json_t *a, const json_t *b)
{
    for (void *at = json_object_iter(a); at != NULL; at = json_object_iter_next(a, at)) {
        if (!json_equal(json_object_iter_value(at), json_object_get(b, json_object_iter_key(at))))
            return json_object_iter_key(at);
    }
    return NULL;
}

partread_status resume_check(const transfer *t, partread_error *err)
{
    row_sink *sink = t->sink;

    if (!t->spec.resumes)
        return PARTREAD_OK;
    if (sink->keeper == NULL)
        return error_input(err, "--resume continues a folder; give --output DIR/");
    const json_t *note = sink->keeper->earlier_note(sink);
    if (note == NULL)
        return PARTREAD_OK;
    if (json_integer_value(json_object_get(note, "version")) != NOTE_VERSION)
        return error_input(err, "the unfinished read into %s is a newer partread's; use that, or " START_OVER,
                           t->from->run->request->file.path);

    json_auto_t *own = digest_options(t);
    json_t *earlier = json_object_get(note, "options");
    const char *name = first_difference(own, earlier);
    name = name != NULL ? name : first_difference(earlier, own);
    if (name == NULL)
        return PARTREAD_OK;
    return error_input(err,
                       "%s%s is not that of the unfinished read into %s; give the same one, or " START_OVER,
                       strcmp(name, "source") == 0 || strcmp(name, "query") == 0 ? "the " : "--", name,
                       t->from->run->request->file.path);
}

static json_t *digest_columns(column_list columns)
{
    uint64_t hash = 0;

    for (size_t n = 0; n < columns.count; n++) {
        const partread_column *column = &columns.at[n];
        hash = digest_text(digest_text(hash, column->name), column->type) + column->value_type.precision +
               ((uint64_t)column->value_type.scale << 32);
    }
    return json_sprintf("%016" PRIx64, hash);
}

/* Text that stays the same only while no row can have moved, or NULL. */
static partread_status take_stamp(const transfer *t, char **out, partread_error *err)
{
    const char *sql = dialect_template(planner_dialect(t->now.planner), "change_stamp");
    g_autoptr(GPtrArray) rows = NULL;

    if (sql == NULL) {
        *out = local_source_stamp(t->from->url);
        return PARTREAD_OK;
    }
    TRY(database_rows(session_reader(t->from), sql, &rows, err));
    *out = rows->len == 1 ? g_strdup(((const partread_field *)rows->pdata[0])->data) : NULL;
    return PARTREAD_OK;
}

static bool covers_any_rows(split_method method)
{
    return method == METHOD_RANGE || method == METHOD_MODULUS || method == METHOD_HASH ||
           method == METHOD_PHYSICAL;
}

/* Null unless a later run can use them. */
static json_t *cuts_to_json(const read_plan *plan)
{
    json_auto_t *list = json_array();

    for (guint n = 0; n < plan->slices->len; n++) {
        const plan_slice *slice = plan->slices->pdata[n];
        if (!covers_any_rows(plan->method) ||
            json_array_append_new(list, json_pack("{ss sf}", "sql", slice->sql, "rows", slice->rows)) != 0)
            return json_null();
    }
    return json_incref(list);
}

static bool has_same_cuts(const read_plan *plan, const json_t *cuts)
{
    bool is_so = plan->slices->len == json_array_size(cuts);

    for (guint n = 0; is_so && n < plan->slices->len; n++)
        is_so = g_strcmp0(((const plan_slice *)plan->slices->pdata[n])->sql,
                          member_text(json_array_get(cuts, n), "sql")) == 0;
    return is_so;
}

static void take_cuts(transfer *t, const json_t *note, split_method method)
{
    const json_t *cuts = json_object_get(note, "slices"), *key = json_object_get(note, "key");
    g_autoptr(GPtrArray) slices = plan_slices_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    read_plan *plan = planner_plan(t->now.planner);

    /* A query that can no longer be split is read whole. */
    if (plan->method == METHOD_NONE || json_array_size(cuts) == 0 || has_same_cuts(plan, cuts))
        return;
    for (size_t n = 0; n < json_array_size(cuts); n++) {
        const char *sql = NULL;
        double rows = 0;
        if (json_unpack(json_array_get(cuts, n), "{ss sF}", "sql", &sql, "rows", &rows) != 0)
            return;
        g_ptr_array_add(slices, plan_slice_new(g_strdup(sql), rows));
    }
    for (size_t n = 0; json_is_string(json_array_get(key, n)); n++)
        g_ptr_array_add(names, g_strdup(json_string_value(json_array_get(key, n))));
    json_auto_t *own_key = strings_to_json(plan->key);
    t->now.has_earlier_cuts = method != plan->method || !json_equal(own_key, key);
    plan_replace_slices(plan, method, g_steal_pointer(&names), g_steal_pointer(&slices),
                        "the cuts of the read that is resumed");
}

static json_t *start_time(const json_t *earlier)
{
    json_t *kept = json_object_get(earlier, "started");
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *text = g_date_time_format(now, "%F %T UTC");

    return json_is_string(kept) ? json_incref(kept) : json_string(text);
}

partread_status resume_align(transfer *t, partread_error *err)
{
    row_sink *sink = t->sink;
    const read_plan *plan = t->now.plan;
    g_autofree char *stamp = NULL;

    if (sink == NULL || sink->keeper == NULL || t->from->is_spent)
        return PARTREAD_OK;
    /* A run that starts again by itself still owes one snapshot. */
    const json_t *earlier =
        t->spec.resumes && (t->has_adopted || !t->has_noted) ? sink->keeper->earlier_note(sink) : NULL;
    split_method method = METHOD_NONE;
    if (earlier == NULL && plan->slices->len < 2)
        return PARTREAD_OK;
    json_auto_t *columns = digest_columns(t->now.columns);
    if (earlier != NULL && !json_equal(columns, json_object_get(earlier, "columns")))
        return error_input(err,
                           "the result's columns have changed since the unfinished read into %s; " START_OVER,
                           t->from->run->request->file.path);
    if (!split_method_find(member_text(earlier, "split"), &method))
        earlier = NULL;
    if (plan->method == METHOD_PHYSICAL || method == METHOD_PHYSICAL)
        TRY(take_stamp(t, &stamp, err));
    if (method == METHOD_PHYSICAL &&
        (stamp == NULL || g_strcmp0(stamp, member_text(earlier, "stamp")) != 0)) {
        session_warn(t->from,
                     "starting over: the unfinished read was cut by where rows are stored, and they may "
                     "have moved since");
        earlier = NULL;
    }
    if (earlier != NULL)
        take_cuts(t, earlier, method);
    t->now.goes_on = earlier != NULL;

    json_auto_t *note =
        json_pack("{si so so sO ss so ss? so}", "version", NOTE_VERSION, "started", start_time(earlier),
                  "options", digest_options(t), "columns", columns, "split", method_names[plan->method],
                  "key", strings_to_json(plan->key), "stamp", stamp, "slices", cuts_to_json(plan));
    const int code = note != NULL ? sink->keeper->write_note(sink, note, earlier == NULL) : EINVAL;
    t->has_noted = true;
    t->has_adopted = t->has_adopted && earlier != NULL;
    if (code != 0 && t->spec.resumes)
        return error_system(err, PARTREAD_CAUSE_OTHER, "could not keep what --resume needs beside %s: %s",
                            t->from->run->request->file.path,
                            code == EWOULDBLOCK ? "another read is writing it" : strerror(code));
    t->now.keeps_slices = code == 0;
    return PARTREAD_OK;
}

void resume_check_steps(transfer *t)
{
    for (guint n = 0; t->now.keeps_slices && t->now.steps != NULL && n < t->now.steps->physical.work->len;
         n++) {
        if (!work_ends_stage(WORK_AT(&t->now.steps->physical, n)))
            continue;
        t->now.keeps_slices = false;
        if (t->spec.resumes)
            session_warn(
                t->from,
                "--resume has no effect: the steps need the rows of every slice before they write a file");
    }
}

static uint64_t key_of(const read_plan *plan, const plan_slice *slice)
{
    uint64_t hash = 0;
    char *sql = NULL;

    for (guint n = 0; (sql = plan_slice_statement(plan, slice, n)) != NULL; n++) {
        hash = digest_text(hash, sql);
        g_free(sql);
    }
    return hash;
}

void resume_adopt(transfer *t, schedule *work)
{
    guint count = 0;
    uint64_t rows = 0;

    for (task *each = work->first; each != NULL && t->now.keeps_slices && t->spec.resumes;
         each = each->next) {
        if (!t->sink->keeper->adopt(t->sink, each->id, key_of(t->now.plan, each->slice), &rows))
            continue;
        schedule_skip(work, each, rows);
        pthread_mutex_lock(&t->from->run->lock);
        t->from->rows += rows;
        pthread_mutex_unlock(&t->from->run->lock);
        count++;
    }
    t->has_adopted = count > 0;
    if (t->now.keeps_slices && t->now.goes_on)
        session_warn(t->from, "resumed with %u of %u slices from the unfinished read of %s%s", count,
                     work->tasks->len, member_text(t->sink->keeper->earlier_note(t->sink), "started"),
                     count > 0 ? ", so the rows are not from one snapshot" : "");
}

void resume_keep(const transfer *t, const task *done)
{
    const int code =
        t->now.keeps_slices ? t->sink->keeper->keep(t->sink, done->id, key_of(t->now.plan, done->slice)) : 0;

    if (code != 0 && t->spec.resumes && done->id == 0)
        session_warn(t->from, "finished slices cannot be kept for --resume beside %s: %s",
                     t->from->run->request->file.path, strerror(code));
}
