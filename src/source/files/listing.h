/* listing.h - which files a source names, in any format, and how each is opened. All goes through a store. */
#ifndef PARTREAD_SOURCE_FILES_LISTING_H
#define PARTREAD_SOURCE_FILES_LISTING_H
#include "base/arena.h"
#include "base/error.h"
#include "base/options/spec.h"
#include "base/store/store.h"
#include "include/partread_driver.h"

/* The subfolder by which a Delta table is known. */
#define DELTA_LOG "_delta_log/"

enum { MOST_DEPTH = 32 }; /* of subfolders */

typedef enum { PACKING_NONE, PACKING_GZIP, PACKING_ZSTD } file_packing;

typedef struct {
    const char *name;       /* with its subfolders; "-" for standard input */
    const char *label;      /* for messages */
    const char *path;       /* in the listing's folder */
    const json_t *entry;    /* in the manifest, or NULL */
    partread_field *values; /* one for each of the listing's keys, with a terminator */
    file_packing packing;
    uint64_t stated_size; /* by a log */
    bool is_measured;     /* it has been opened, which gave the next two */
    uint64_t size, version;
    uint64_t units; /* what its format counts places in: bytes, row groups or batches */
    double rows;    /* may be an estimate */
} listed_file;

typedef struct {
    const partread_settings *settings;
    const driver_spec *spec; /* the run's, or else adjusted */
    driver_spec adjusted;    /* to what the manifest says of the files */
    source_format format;
    const char *path;   /* the source without its scheme */
    const char *inside; /* the folder of one of several tables, with its slash; else "" */
    store *folder;      /* NULL for a stream. That of several tables is not its own */
    bool is_folder, is_stream;
    int spool;        /* the descriptor of a stream's copy, or -1 */
    json_t *manifest; /* partread's own, or NULL */
    GPtrArray *files; /* of listed_file, by name */
    GPtrArray *keys;  /* the names of the columns that have one value in each file */
    GArray *stated;   /* of partread_column: all of the table's, if something beside the files says them */
    arena memory;
} file_listing;

#define LISTED_AT(listing, n) ((listed_file *)(listing)->files->pdata[n])

static inline const char *listing_keep(file_listing *listing, const char *text)
{
    return arena_text(&listing->memory, text, strlen(text));
}

/* naming.c */
/* The path that a source would name. "-" is standard input. */
const char *source_path(const char *source);
/* The name of a source's file without its endings. Release it with g_free. */
char *source_stem(const char *source);
source_format format_of_name(const char *name);
source_format format_of_manifest(const json_t *manifest);
/* Hidden files and those that start with _ are left out, as Hive and Spark do. */
bool name_is_hidden(const char *name);
/* Whether a folder's file of this name is read. */
bool name_is_taken(source_format format, const csv_spec *spec, const char *name);
/* SOURCE_NONE where it names no files. */
partread_status source_find_format(const char *source, const csv_spec *spec, source_format *out,
                                   partread_error *err);
/* Refuses an output that the next read of the source would take for rows, or that would replace it. */
partread_status source_check_output(const char *source, const csv_spec *spec, const char *output,
                                    partread_error *err);

/* Whether it is a folder that partread wrote from several tables. */
bool source_holds_tables(const char *source);

/* One of the tables in such a folder. */
typedef struct {
    store *folder;
    const char *inside;
    const char *name;
} table_place;

typedef partread_status (*list_fn)(file_listing *listing, partread_error *err);

/* listing.c. list is NULL for a folder that has no log, and place where the source is the one table. Clear
 * *out whatever this returns. */
partread_status listing_make(const partread_settings *settings, source_format format, list_fn list,
                             const table_place *place, file_listing *out, partread_error *err);
void listing_clear(file_listing *listing);
/* A file of the folder. */
partread_status listing_add(file_listing *listing, const char *name, partread_error *err);

/* stated.c: takes the columns from the manifest, if that has them. */
partread_status stated_read(file_listing *listing, partread_error *err);

/* subfolders.c: sets the keys and their values from names such as region=north/. */
partread_status subfolders_read(file_listing *listing, partread_error *err);
/* The type whose text each of a key's values is, to the letter. */
partread_type_id subfolders_type(const file_listing *listing, guint key);

/* opening.c. Its messages lack the file's name. */
/* All zeros is a closed one. Any thread may read. */
typedef struct {
    const file_listing *listing;
    const listed_file *file; /* NULL while it is closed */
    store_file *handle;      /* NULL for a stream's copy */
} opened_file;

/* The first time, which is before the listing is shared, notes its size and checks that by the manifest.
 * Later it is a conflict if the file is no longer the same. */
partread_status opened_open(const file_listing *listing, listed_file *file, opened_file *out,
                            partread_error *err);
void opened_close(opened_file *opened);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(opened_file, opened_close)
partread_status opened_read(const opened_file *opened, void *to, size_t size, uint64_t offset,
                            partread_error *err);
/* A conflict if the file has been written to, which may look like damage. Else that status. */
partread_status opened_check(const opened_file *opened, partread_status status, partread_error *err);
partread_status opened_sum(const opened_file *opened, const atomic_bool *is_cancelled, uint64_t *out,
                           partread_error *err);
/* Puts the file's name before an error. */
partread_status listed_blame(const listed_file *file, partread_status status, partread_error *err);

#endif
