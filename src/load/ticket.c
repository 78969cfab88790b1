/* ticket.c - a copy of the watermark's next state, committed with the rows.
 *
 * After a crash between the commit and the state file, the next run finds the ticket ahead of the file and
 * goes on from it. An upsert needs none, since it doubles nothing. */
#include "load/loading.h"

#include <inttypes.h>

#define TABLE_NAME "partread_state"

bool ticket_is_needed(const loading *load)
{
    return load->mark != NULL && load->request->mode != MODE_UPSERT;
}

static partread_status has_table(const loading *load, const char *name, bool *exists, partread_error *err)
{
    g_autoptr(GPtrArray) tables = NULL;

    TRY(survey_ask(load->chief, "tables", name, "", &tables, err));
    *exists = tables->len > 0;
    return PARTREAD_OK;
}

static void set_string(const loading *load, const char *field, const char *text)
{
    fields_set(&load->chief->fields, field, target_quote_string(&load->place->target, text));
}

static void set_ticket(const loading *load)
{
    fields_set_name(&load->chief->fields, "tickets", TABLE_NAME);
    set_string(load, "id", watermark_id(load->mark));
}

partread_status ticket_recover(loading *load, partread_error *err)
{
    enum { RUN, WITNESS, STATE };
    g_autoptr(GPtrArray) tickets = NULL;
    g_autofree char *row = NULL;
    bool exists = false;

    if (ticket_is_needed(load))
        TRY(has_table(load, TABLE_NAME, &exists, err));
    if (!exists)
        return PARTREAD_OK;
    set_ticket(load);
    TRY(hand_ask(load->chief, "ticket", "read", &tickets, err));
    if (tickets->len == 0)
        return PARTREAD_OK;
    load->ticket_run = (uint32_t)field_number((const partread_field *)tickets->pdata[0] + RUN);
    if (load->ticket_run <= watermark_runs(load->mark))
        return PARTREAD_OK;

    /* Whoever has dropped or emptied the table, and removed the state file, means to start again. */
    TRY(has_table(load, answer_text(tickets, 0, WITNESS), &exists, err));
    fields_set_name(&load->chief->fields, "table", answer_text(tickets, 0, WITNESS));
    if (exists)
        TRY(hand_ask_text(load->chief, "ticket", "any_row", &row, err));
    if (row == NULL)
        return PARTREAD_OK;
    TRY(watermark_adopt(load->mark, answer_text(tickets, 0, STATE), err));
    destination_say(load->owner, PARTREAD_LOG_WARNING,
                    "%s is behind the target's table " TABLE_NAME
                    ", as after a crash, so the load goes on from there",
                    load->request->state);
    return PARTREAD_OK;
}

partread_status ticket_make_table(const loading *load, partread_error *err)
{
    bool exists = !ticket_is_needed(load);

    if (!exists)
        TRY(has_table(load, TABLE_NAME, &exists, err));
    if (exists)
        return PARTREAD_OK;
    set_ticket(load);
    if (staging_explain(hand_run(load->chief, "ticket", "table", err), err) != PARTREAD_OK)
        return error_prefix(err, "cannot make " TABLE_NAME ", which an append with --watermark needs");
    return PARTREAD_OK;
}

partread_status ticket_write(const loading *load, const GPtrArray *list, partread_error *err)
{
    const placement *last = list->pdata[list->len - 1];

    if (!ticket_is_needed(load) || last->rows == 0)
        return PARTREAD_OK;
    g_autofree char *state = watermark_next(load->mark);
    set_ticket(load);
    set_string(load, "state", state);
    set_string(load, "witness", load->parent != NULL ? load->parent->name : last->name);
    fields_set(&load->chief->fields, "seen", g_strdup_printf("%" PRIu32, load->ticket_run));
    fields_set(&load->chief->fields, "run", g_strdup_printf("%" PRIu32, watermark_runs(load->mark) + 1));
    if (hand_run(load->chief, "ticket", "write", err) == PARTREAD_OK)
        return PARTREAD_OK;
    /* A killed run's commit can land after this one has started, with the same number. */
    if (err->status == PARTREAD_ERR_INPUT && g_str_has_prefix(err->sqlstate, "23"))
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "another load with this --state has committed meanwhile");
    return err->status;
}
