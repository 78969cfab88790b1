/* render.c - plans, tables and drivers. */
#include "cli/render.h"
#include "cli/terminal.h"
#include "cli/words.h"

#include <inttypes.h>
#include <string.h>

static void put_labelled(GString *text, const char *label, const json_t *items, const char *separator)
{
    if (json_array_size(items) == 0)
        return;
    g_string_append_printf(text, "%-11s", label);
    put_list(text, items, separator);
    g_string_append_c(text, '\n');
}

static void note_buffers(const json_t *steps)
{
    const json_t *exchanges = json_object_get(steps, "exchanges");

    for (size_t n = 0; n < json_array_size(exchanges); n++) {
        const json_t *exchange = json_array_get(exchanges, n);
        json_t *line = json_array_get(json_object_get(steps, "physical"), count_of(exchange, "line"));
        g_autoptr(GString) text = g_string_new(json_string_value(line));
        g_string_append_printf(text, " (%" PRIu64 " x %" PRIu64 " = ", count_of(exchange, "from"),
                               count_of(exchange, "to"));
        put_count(text, count_of(exchange, "buffers"), "buffer");
        json_string_set(line, g_string_append_c(text, ')')->str);
    }
}

static void put_plan(GString *text, const json_t *plan)
{
    static const char *const below = "\n           ";
    const json_t *slices = json_object_get(plan, "slices");
    const json_t *steps = json_object_get(plan, "steps");

    g_string_append_printf(text, "split:     %s\n", text_of(plan, "split"));
    put_labelled(text, "key:", json_object_get(plan, "key"), ", ");
    terminal_put_line(g_string_append(text, "reason:    "), text_of(plan, "reason"));
    g_string_append_printf(text, "\nslices:    %zu\njobs:      %" PRIu64 "\n", json_array_size(slices),
                           count_of(plan, "jobs"));
    if (json_is_true(json_object_get(plan, "ordered")))
        g_string_append(text, "order:     the query's; slices are written in turn\n");
    put_labelled(text, "parsed:", json_object_get(steps, "parsed"), below);
    put_labelled(text, "optimized:", json_object_get(steps, "optimized"), below);
    note_buffers(steps);
    put_labelled(text, "physical:", json_object_get(steps, "physical"), below);
    if (json_is_integer(json_object_get(steps, "max_rows"))) {
        put_count(g_string_append(text, "at most:   "), count_of(steps, "max_rows"), "row");
        g_string_append_c(text, '\n');
    }
    put_labelled(text, "notes:", json_object_get(plan, "notes"), below);

    for (size_t n = 0; n < json_array_size(slices); n++) {
        const json_t *slice = json_array_get(slices, n);
        g_string_append_printf(text, "\n-- slice %" PRIu64 "\n", count_of(slice, "index"));
        /* In a pipe too, which may end at a terminal. The JSON has the exact SQL. */
        terminal_put_lines(text, text_of(slice, "sql"));
        g_string_append_c(text, '\n');
    }
}

void render_plan(GString *text, const char *json)
{
    g_autoptr(json_t) plan = json_loads(json, JSON_ALLOW_NUL, NULL);
    const json_t *tables = json_object_get(plan, "tables");

    if (tables == NULL)
        put_plan(text, plan);
    for (size_t n = 0; n < json_array_size(tables); n++) {
        g_string_append(text, n > 0 ? "\ntable:     " : "table:     ");
        terminal_put_line(text, text_of(json_array_get(tables, n), "table"));
        put_plan(g_string_append_c(text, '\n'), json_array_get(tables, n));
    }
}

static void put_table_name(GString *text, const json_t *table)
{
    if (json_is_string(json_object_get(table, "schema"))) {
        terminal_put_line(text, text_of(table, "schema"));
        g_string_append_c(text, '.');
    }
    terminal_put_line(text, text_of(table, "name"));
}

void render_tables(GString *text, const char *json)
{
    g_autoptr(json_t) tables = json_loads(json, 0, NULL);
    g_autoptr(GString) cell = g_string_new(NULL);
    glong width = (glong)strlen("table");

    for (size_t n = 0; n < json_array_size(tables); n++) {
        put_table_name(g_string_truncate(cell, 0), json_array_get(tables, n));
        width = MAX(width, g_utf8_strlen(cell->str, -1));
    }
    g_string_append_printf(text, "%-*s %15s %8s  primary key\n", (int)width, "table", "rows", "size");
    for (size_t n = 0; n < json_array_size(tables); n++) {
        const json_t *table = json_array_get(tables, n);
        put_table_name(g_string_truncate(cell, 0), table);
        g_string_append_printf(text, "%s%*s", cell->str, (int)(width - g_utf8_strlen(cell->str, -1)), "");
        put_number(g_string_truncate(cell, 0), count_of(table, "rows"));
        g_string_append_printf(text, " %15s",
                               json_is_integer(json_object_get(table, "rows")) ? cell->str : "?");
        put_bytes(g_string_truncate(cell, 0), (double)count_of(table, "bytes"));
        g_string_append_printf(text, " %8s",
                               json_is_integer(json_object_get(table, "bytes")) ? cell->str : "?");
        const json_t *key = json_object_get(table, "primary_key");
        put_list(g_string_append(text, json_array_size(key) > 0 ? "  " : ""), key, ", ");
        g_string_append_c(text, '\n');
    }
}

void render_drivers(GString *text, const char *json)
{
    g_autoptr(json_t) drivers = json_loads(json, 0, NULL);

    for (size_t n = 0; n < json_array_size(drivers); n++) {
        const json_t *driver = json_array_get(drivers, n);
        const json_t *sources = json_object_get(driver, "sources");
        const bool is_available = json_is_true(json_object_get(driver, "available"));
        g_autoptr(GString) forms = g_string_new(json_string_value(sources));

        put_list(forms, sources, " ");
        g_string_append_printf(
            text, "%-11s %-32s %s%s\n", text_of(driver, "name"), forms->str,
            is_available ? "" : "missing: ", text_of(driver, is_available ? "client" : "error"));
    }
}
