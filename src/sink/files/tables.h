/* tables.h - a folder with a plain folder for each of several tables, which one step publishes together. */
#ifndef PARTREAD_SINK_FILES_TABLES_H
#define PARTREAD_SINK_FILES_TABLES_H
#include "base/options/spec.h"
#include "base/row/sink.h"

typedef struct table_folders table_folders;

/* Checks the path and the format before any server is asked. Free *out whatever this returns. */
partread_status table_folders_open(const output_spec *spec, table_folders **out, partread_error *err);
/* Discards whatever was not committed. */
void table_folders_free(table_folders *set);
/* table is as --table takes it. The folder is named after that, or after the label if there is one. The set
 * owns *out. In each attempt its sinks are inspected in this order. */
partread_status table_folders_add(table_folders *set, const output_spec *spec, const char *table,
                                  const char *label, row_sink **out, partread_error *err);

/* After each sink has prepared. These are as a sink's. */
partread_status table_folders_prepare(table_folders *set, partread_error *err);
partread_status table_folders_commit(table_folders *set, json_t *outputs, partread_error *err);

#endif
