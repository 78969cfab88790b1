/* partitions.c - a native parent's missing partitions, and the rows of one period or value in it.
 *
 * A parent may have partitions of any names and bounds. So each route with no partition of its name tries to
 * get one, and a refusal leaves its rows to whichever partition takes them. */
#include "base/value/plain.h"
#include "sink/table/make/make.h"

static const char *variant_of(const load_attempt *load, const placement *p)
{
    return p->from->text != NULL                  ? load->partitioning
           : load->spec->route.per != PERIOD_NONE ? "range_default"
                                                  : "list_default";
}

static void set_column(const load_attempt *load, target_conn *conn)
{
    fields_set(&conn->fields, "column", target_quote_name(&load->db->target, load->routing->to->name));
}

static void set_partition(const load_attempt *load, const placement *p, target_conn *conn)
{
    const partread_type_id id = load->routing->to->value_type.id;

    set_column(load, conn);
    fields_set_name(&conn->fields, "table", load->parent->name);
    fields_set_name(&conn->fields, "partition", p->name);
    fields_set_route(&conn->fields, p->from, id);
}

const char *partitions_parent(const load_attempt *load, target_conn *conn)
{
    set_column(load, conn);
    return target_entry(&load->db->target, "sql", "parent", load->partitioning);
}

/* After a failure to add it. A partition that is in the way is no cause for a warning. */
static partread_status do_without(const load_attempt *load, placement *p, const partread_error *why)
{
    const char *in_the_way = target_db_entry(load->db, "partition", "overlap");
    g_autofree char *text = g_strconcat(why->sqlstate, " ", why->message, NULL);

    if (why->status != PARTREAD_ERR_INPUT)
        return why->status;
    sink_say(load->owner,
             in_the_way != NULL && g_regex_match_simple(in_the_way, text, G_REGEX_RAW, 0)
                 ? PARTREAD_LOG_DETAIL
                 : PARTREAD_LOG_WARNING,
             "the partition %s was not added: %s", p->name, why->message);
    p->is_missing = false;
    return PARTREAD_OK;
}

partread_status partitions_stage(load_attempt *load, const GPtrArray *list, target_conn *conn,
                                 partread_error *err)
{
    for (guint i = 0; i < list->len; i++) {
        placement *p = list->pdata[i];
        if (!p->is_missing)
            continue;
        staging_name(load, p);
        staging_set_names(p, conn);
        fields_set_name(&conn->fields, "parent",
                        load->parent->is_missing ? load->parent->staging : load->parent->name);
        TRY(staging_begin(conn, err));
        TRY(load_conflict_if_made(target_run(conn, "stage", "partition", err), err));
        TRY(target_run(conn, "commit", NULL, err));
    }
    return PARTREAD_OK;
}

partread_status partitions_attach(load_attempt *load, const GPtrArray *list, partread_error *err)
{
    target_conn *committer = load->committer;

    for (guint i = 0; i < list->len; i++) {
        placement *p = list->pdata[i];
        if (!p->is_missing)
            continue;
        set_partition(load, p, committer);
        fields_set_name(&committer->fields, "staging", p->staging);
        TRY(target_run(committer, "savepoint", NULL, err));
        if (target_run(committer, "attach", variant_of(load, p), err) != PARTREAD_OK) {
            TRY(do_without(load, p, err));
            TRY(target_run(committer, "savepoint", "undo", err));
        }
        TRY(target_run(committer, "savepoint", "keep", err));
    }
    return PARTREAD_OK;
}

/* NULL for a route that needs no partition. */
static char *definition_of(const load_attempt *load, const placement *p)
{
    const char *template = target_db_entry(load->db, "partition", variant_of(load, p));

    set_partition(load, p, load->committer);
    return template != NULL ? template_expand(template, load->committer->fields.values) : NULL;
}

/* A range that has no lower bound takes in earlier periods, and is cut where it was made for a later one. */
static partread_status add_one(const load_attempt *load, placement *p, partread_error *err)
{
    target_conn *committer = load->committer;
    g_autoptr(GPtrArray) above = NULL;

    fields_set(&committer->fields, "partitions", definition_of(load, p));
    TRY(target_ask(committer, "partition.above", load->partitioning, &above, err));
    if (above->len > 0) {
        fields_set(&committer->fields, "above",
                   target_quote_name(&load->db->target, answer_text(above, 0, 0)));
        fields_set(&committer->fields, "above.bound", g_strdup(answer_text(above, 0, 1)));
    }
    if (target_run(committer, "partition", above->len > 0 ? "split" : "add", err) == PARTREAD_OK)
        return PARTREAD_OK;
    return do_without(load, p, err);
}

static partread_status add_parent(const load_attempt *load, const GPtrArray *list, partread_error *err)
{
    target_conn *committer = load->committer;
    route *first = (route *)PLACEMENT_AT(list, 0)->from;

    /* It cannot be without a partition, and NULL has no range. */
    if (first->text == NULL && load->spec->route.per != PERIOD_NONE)
        TRY(router_period(load->rules.routes, calendar_today(router_calendar(load->rules.routes)), &first,
                          err));
    set_partition(load, first->destination, committer);
    return create_table(load, load->parent, load->parent->name, partitions_parent(load, committer), true,
                        committer, err);
}

partread_status partitions_add(load_attempt *load, const GPtrArray *list, partread_error *err)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    g_autoptr(GString) all = g_string_new(NULL);

    if (load->parent->is_missing)
        TRY(add_parent(load, list, err));
    for (guint i = load->parent->is_missing; i < list->len; i++) {
        placement *p = list->pdata[i];
        g_autofree char *definition = p->is_missing ? definition_of(load, p) : NULL;
        p->is_missing = definition != NULL;
        if (definition != NULL) {
            g_string_append_printf(all, "%s%s", all->len > 0 ? ", " : "", definition);
            g_ptr_array_add(missing, p);
        }
    }
    /* Each statement rewrites the table's whole definition, so all at once is tried first. */
    fields_set(&load->committer->fields, "partitions", g_strdup(all->str));
    if (missing->len == 0 || target_run(load->committer, "partition", "add", err) == PARTREAD_OK)
        return PARTREAD_OK;
    if (err->status != PARTREAD_ERR_INPUT)
        return err->status;
    for (guint i = 0; i < missing->len; i++)
        TRY(add_one(load, missing->pdata[i], err));
    return PARTREAD_OK;
}

const char *partitions_choose_rows(const load_attempt *load, const placement *p)
{
    const partread_type_id id = load->routing->to->value_type.id;
    const bool is_date = type_id_has_date(id);

    set_partition(load, p, load->committer);
    if (p->from->text != NULL && id == PARTREAD_TYPE_TEXT &&
        target_db_entry(load->db, "clear", "text") != NULL)
        return "text";
    return p->from->text != NULL ? load->partitioning : is_date ? "no_date" : "null";
}
