/* render.h - the library's JSON and figures as text for people. Each function appends to text. */
#ifndef PARTREAD_CLI_RENDER_H
#define PARTREAD_CLI_RENDER_H
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void render_plan(GString *text, const char *json);
void render_drivers(GString *text, const char *json);
/* One line without its end, from a summary. */
void render_outcome(GString *text, const char *json, bool is_copy);
/* The same for a verification that has come to its end. */
void render_verdict(GString *text, const char *json);
/* The same for follow. */
void render_followed(GString *text, const char *json);
/* The answer to follow --status, from a summary. */
void render_status(GString *text, const char *json, bool as_json);
/* A dry run's outputs, one on each line. */
void render_changes(GString *text, const char *json);

typedef struct {
    const char *phase;
    uint64_t rows, bytes;
    double share; /* negative when unknown */
    double seconds;
    size_t tables_read, tables;
} progress_report;

/* One line without its end. */
void render_progress(GString *text, const progress_report *now, bool has_bar);

void render_tables(GString *text, const char *json);
/* A line for each entry of a summary's not_carried, or for the first few. */
GStrv render_not_carried(const char *json, bool lists_all);

#endif
