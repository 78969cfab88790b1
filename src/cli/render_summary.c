/* render_summary.c - what a run has done, from its summary. */
#include "cli/render.h"
#include "cli/terminal.h"
#include "cli/words.h"

#include <inttypes.h>
#include <string.h>

enum { SHOWN_OBJECTS = 20 };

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
