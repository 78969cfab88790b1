/* manifest.h - a folder's _manifest.json, which lists its files and marks it as partread's. */
#ifndef PARTREAD_ROWS_FORMAT_MANIFEST_H
#define PARTREAD_ROWS_FORMAT_MANIFEST_H
#include "base/json_text.h"
#include "base/store/store.h"
#include "rows/format/format.h"

#define MANIFEST_NAME "_manifest.json"
#define MANIFEST_LOCK "_manifest.lock"
/* What stands for NULL in a name such as region=north/. */
#define NULL_SUBFOLDER "__HIVE_DEFAULT_PARTITION__"

typedef enum { FOLDER_PLAIN, FOLDER_OF_NODES, FOLDER_ROUTED, FOLDER_TABLES } folder_kind;

/* The caller frees the name with g_free. */
char *manifest_part_name(uint32_t number, const char *ending);

/* With no files. A node's also says which read it is part of. */
json_t *manifest_new(const output_spec *spec, const output_format *format);
/* Takes inexact, which is an array of names or NULL. */
void manifest_add(json_t *manifest, const char *name, uint64_t rows, uint64_t bytes, uint64_t checksum,
                  json_t *inexact);
void manifest_add_table(json_t *manifest, const char *name, const char *folder, uint64_t rows);
folder_kind manifest_kind(const json_t *manifest);
/* The name in an element of "files"; never NULL. */
const char *manifest_file_name(const json_t *file);
/* Adds a file of an earlier run. The source is left out if that run had other columns. */
void manifest_keep(json_t *manifest, const json_t *earlier, json_t *file);
/* Adds those files of earlier that manifest does not have. */
void manifest_merge(json_t *manifest, const json_t *earlier);

/* True if both come from nodes with the same rows, cuts and format. */
bool manifest_same_read(const json_t *a, const json_t *b);

/* These return 0 or an errno value. *manifest is NULL unless partread wrote one, and a routed folder's comes
 * without the files that are gone, as old periods may be. *stranger is the path of something that does not
 * belong to that output, or NULL. Free both whatever this returns. */
int manifest_survey(const store *folder, json_t **manifest, char **stranger);
/* Only the manifest, as it is. inside is "" or a subfolder with its slash. */
int manifest_load(const store *folder, const char *inside, json_t **manifest);
/* Sorts the files and adds them up first. */
int manifest_save(json_t *manifest, const store *folder);

#endif
