#include "cli/render.h"

#include "cli/terminal.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdbool.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum { BAR_WIDTH = 16, SHOWN_OBJECTS = 20, LONGEST_ESTIMATE = 100 * 3600 };

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text != NULL ? text : "";
}

static uint64_t count_of(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static void put_number(GString *text, uint64_t count)
{
    char digits[24];
    const int size = g_snprintf(digits, sizeof digits, "%" PRIu64, count);

    for (int n = 0; n < size; n++) {
        if (n > 0 && (size - n) % 3 == 0)
            g_string_append_c(text, ',');
        g_string_append_c(text, digits[n]);
    }
}

static void put_count(GString *text, uint64_t count, const char *noun)
{
    put_number(text, count);
    g_string_append_printf(text, " %s%s", noun, count == 1 ? "" : "s");
}

static void put_bytes(GString *text, double bytes)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    size_t unit = 0;

    if (bytes < 1000) {
        g_string_append_printf(text, "%.0f B", bytes);
        return;
    }
    for (bytes /= 1000; bytes >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1000;
    g_string_append_printf(text, "%.*f %s", bytes < 10 ? 1 : 0, bytes, units[unit]);
}

static void put_duration(GString *text, uint64_t seconds)
{
    if (seconds >= 3600)
        g_string_append_printf(text, "%" PRIu64 ":%02" PRIu64, seconds / 3600, seconds / 60 % 60);
    else
        g_string_append_printf(text, "%" PRIu64, seconds / 60);
    g_string_append_printf(text, ":%02" PRIu64, seconds % 60);
}

static void put_list(GString *text, const json_t *items, const char *separator)
{
    for (size_t n = 0; n < json_array_size(items); n++) {
        const char *item = json_string_value(json_array_get(items, n));
        terminal_put_line(g_string_append(text, n > 0 ? separator : ""), item != NULL ? item : "");
    }
}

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

void render_changes(GString *text, const char *json)
{
    g_autoptr(json_t) summary = json_loads(json, 0, NULL);
    const json_t *outputs = json_object_get(summary, "outputs");

    for (size_t n = 0; n < json_array_size(outputs); n++) {
        const json_t *output = json_array_get(outputs, n);
        g_string_append_printf(text, "%s\t%s\t%" G_GUINT64_FORMAT, text_of(output, "action"),
                               text_of(output, "name"), count_of(output, "rows"));
        if (g_strv_contains((const char *const[]){"replace", "mirror", "drop", NULL},
                            text_of(output, "action")))
            g_string_append_printf(text, "\t%" G_GUINT64_FORMAT, count_of(output, "deleted"));
        if (strcmp(text_of(output, "action"), "mirror") == 0)
            g_string_append_printf(text, "\t%" G_GUINT64_FORMAT "\t%" G_GUINT64_FORMAT,
                                   count_of(output, "inserted"), count_of(output, "updated"));
        g_string_append_c(text, '\n');
    }
}

static void put_deleted(GString *text, const json_t *outputs, bool is_dry_run)
{
    uint64_t rows = 0;

    for (size_t n = 0; n < json_array_size(outputs); n++)
        rows += count_of(json_array_get(outputs, n), "deleted");
    if (rows == 0)
        return;
    put_count(g_string_append(text, is_dry_run ? ", and would remove " : ", and removed "), rows,
              "earlier row");
    g_string_append_c(text, ',');
}

static void put_outputs(GString *text, const json_t *outputs)
{
    const size_t count = json_array_size(outputs);

    if (count != 1)
        put_count(text, count, "table");
    if (count > 0)
        g_string_append_printf(text, "%s%s", count > 1 ? " (" : "",
                               text_of(json_array_get(outputs, 0), "name"));
    if (count > 1)
        g_string_append_printf(text, "%s%s)", count > 2 ? " ... " : ", ",
                               text_of(json_array_get(outputs, count - 1), "name"));
}

void render_outcome(GString *text, const char *json, bool is_copy)
{
    g_autoptr(json_t) summary = json_loads(json, 0, NULL);
    const json_t *key = json_object_get(summary, "key");
    const char *split = text_of(summary, "split");
    const char *snapshot = text_of(summary, "snapshot");
    const double seconds = json_number_value(json_object_get(summary, "seconds"));

    const bool is_dry_run = json_is_true(json_object_get(summary, "dry_run"));

    g_string_append(text, is_dry_run ? "changed nothing; read " : is_copy ? "copied " : "read ");
    put_count(text, count_of(summary, "rows"), "row");
    g_string_append(text, " (");
    put_bytes(text, (double)count_of(summary, "bytes"));
    g_string_append_c(text, ')');
    if (is_copy) {
        g_string_append(text, is_dry_run ? " for " : " into ");
        put_outputs(text, json_object_get(summary, "outputs"));
    } else if (json_object_get(summary, "table") != NULL) {
        g_string_append_printf(text, " of %s", text_of(summary, "table"));
    } else if (json_object_get(summary, "tables") != NULL) {
        put_count(g_string_append(text, " of "), json_array_size(json_object_get(summary, "tables")),
                  "table");
    }
    put_deleted(text, json_object_get(summary, "outputs"), is_dry_run);
    g_string_append_printf(text, " in %.*f s: ", seconds < 10 ? 2 : 1, seconds);
    put_count(text, json_array_size(json_object_get(summary, "slices")), "slice");
    if (strcmp(split, "none") != 0) {
        g_string_append_printf(text, " by %s%s", split, json_array_size(key) > 0 ? " on " : "");
        put_list(text, key, ",");
        g_string_append(text, ", ");
        put_count(text, count_of(summary, "jobs"), "job");
    }
    if (strcmp(snapshot, "single") != 0)
        g_string_append(text, strcmp(snapshot, "shared") == 0 ? ", one snapshot" : ", no shared snapshot");
    if (json_object_get(summary, "rejected") != NULL) {
        put_count(g_string_append(text, "; "), count_of(summary, "rejected"), "row");
        g_string_append(text, " rejected");
    }
    if (json_array_size(json_object_get(summary, "not_carried")) > 0) {
        put_count(g_string_append(text, "; "), json_array_size(json_object_get(summary, "not_carried")),
                  "object");
        g_string_append(text, " not carried");
    }
}

void render_followed(GString *text, const char *json)
{
    g_autoptr(json_t) summary = json_loads(json, 0, NULL);
    const json_t *follow = json_object_get(summary, "follow"), *dropped = json_object_get(follow, "dropped");

    if (dropped != NULL) {
        g_string_append_printf(text,
                               json_is_true(dropped) ? "dropped %s; its tables stay" : "found nothing of %s",
                               text_of(follow, "name"));
        return;
    }
    if (json_array_size(json_object_get(summary, "outputs")) > 0 || count_of(summary, "rows") > 0) {
        put_count(g_string_append(text, "copied "), count_of(summary, "rows"), "row");
        g_string_append(text, " and ");
    }
    put_count(g_string_append(text, "applied "), count_of(follow, "changes"), "change");
    put_count(g_string_append(text, " of "), json_array_size(json_object_get(summary, "tables")), "table");
    g_string_append_printf(text, " in %.1f s", json_number_value(json_object_get(summary, "seconds")));
}

static void put_status_line(GString *text, const json_t *status, const char *title, const char *key)
{
    const json_t *value = json_object_get(status, key);

    if (json_is_null(value))
        return;
    g_string_append_printf(text, "%-17s", title);
    if (json_is_integer(value))
        put_bytes(text, json_number_value(value));
    else if (json_is_array(value))
        put_list(text, value, ", ");
    else
        g_string_append(text, json_is_string(value) ? json_string_value(value)
                              : json_is_true(value) ? "yes"
                                                    : "no");
    g_string_append_c(text, '\n');
}

void render_status(GString *text, const char *json, bool as_json)
{
    static const char *const lines[][2] = {{"name", "name"},
                                           {"running", "running"},
                                           {"position", "position"},
                                           {"end of the log", "source_position"},
                                           {"lag", "lag_bytes"},
                                           {"log held", "held_bytes"},
                                           {"last change", "last_change"},
                                           {"lost, because", "lost"},
                                           {"tables", "tables"}};
    g_autoptr(json_t) summary = json_loads(json, 0, NULL);
    const json_t *status = json_object_get(summary, "follow");
    g_autofree char *dumped = as_json ? json_dumps(status, JSON_INDENT(2)) : NULL;

    if (as_json)
        g_string_append(text, dumped);
    for (size_t n = 0; !as_json && n < G_N_ELEMENTS(lines); n++)
        put_status_line(text, status, lines[n][0], lines[n][1]);
}

GStrv render_not_carried(const char *json, bool lists_all)
{
    g_autoptr(json_t) summary = json_loads(json, 0, NULL);
    const json_t *list = json_object_get(summary, "not_carried");
    const size_t count = json_array_size(list),
                 shown = lists_all || count <= SHOWN_OBJECTS ? count : SHOWN_OBJECTS - 1;
    GStrv lines = g_new0(char *, shown + 2);

    for (size_t n = 0; n < shown; n++) {
        const json_t *entry = json_array_get(list, n);
        lines[n] = g_strdup_printf("not carried: %s %s: %s", text_of(entry, "kind"), text_of(entry, "name"),
                                   text_of(entry, "reason"));
    }
    if (shown < count)
        lines[shown] =
            g_strdup_printf("not carried: %zu more, which --summary and --verbose list", count - shown);
    return lines;
}

static void put_lacked(GString *text, const json_t *names, const char *noun)
{
    if (json_array_size(names) == 0)
        return;
    put_count(g_string_append(text, ", "), json_array_size(names), noun);
    g_string_append(text, " missing");
}

void render_verdict(GString *text, const char *json)
{
    g_autoptr(json_t) summary = json_loads(json, 0, NULL);
    const json_t *key = json_object_get(summary, "match_key");
    const json_t *tables = json_object_get(summary, "tables");
    const double seconds = json_number_value(json_object_get(summary, "seconds"));

    if (strcmp(text_of(summary, "status"), "ok") == 0) {
        g_string_append(text, "no difference");
    } else {
        put_count(g_string_append(text, "the target differs: "), count_of(summary, "missing"), "row");
        put_count(g_string_append(text, " missing, "), count_of(summary, "extra"), "row");
        put_count(g_string_append(text, " extra, "), count_of(summary, "changed"), "row");
        g_string_append(text, " changed");
    }
    put_lacked(text, json_object_get(summary, "source_only_tables"), "table");
    put_lacked(text, json_object_get(summary, "source_only_columns"), "column");
    put_count(g_string_append(text, "; compared "), count_of(summary, "rows"), "row");
    put_count(g_string_append(text, " with "), count_of(json_object_get(summary, "target"), "rows"), "row");
    if (tables != NULL)
        put_count(g_string_append(text, " of "), json_array_size(tables), "table");
    else
        put_list(g_string_append(text, json_array_size(key) > 0 ? " by " : " by all columns"), key, ",");
    g_string_append_printf(text, " in %.*f s", seconds < 10 ? 2 : 1, seconds);
}

static void put_share(GString *text, double share, bool has_bar)
{
    const int filled = (int)(share * BAR_WIDTH);

    for (int n = 0; has_bar && n < BAR_WIDTH; n++)
        g_string_append_printf(text, "%s%c%s", n == 0 ? "[" : "", n < filled ? '#' : '.',
                               n + 1 == BAR_WIDTH ? "] " : "");
    g_string_append_printf(text, "%2d%%  ", (int)(share * 100));
}

/* Only a read has a pace, and an end that can be foreseen. */
void render_progress(GString *text, const progress_report *now, bool has_bar)
{
    const bool is_reading = strcmp(now->phase, "reading") == 0;
    const double share = is_reading ? MIN(now->share, 1) : -1;
    const double left = share > 0 ? now->seconds * (1 - share) / share : LONGEST_ESTIMATE;

    g_string_append_printf(text, "%s  ", now->phase);
    if (share >= 0)
        put_share(text, share, has_bar);
    put_count(text, now->rows, "row");
    if (is_reading && now->seconds > 0) {
        put_bytes(g_string_append(text, "  "), (double)now->bytes / now->seconds);
        g_string_append(text, "/s");
    }
    put_duration(g_string_append(text, "  "), (uint64_t)(left < LONGEST_ESTIMATE ? left + 1 : now->seconds));
    g_string_append(text, left < LONGEST_ESTIMATE ? " left" : " so far");
    if (is_reading && now->tables > 1)
        g_string_append_printf(text, "  %zu/%zu tables", now->tables_read, now->tables);
}
