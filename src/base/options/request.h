/* request.h - all that the user asked for. Only the engine and the commands see it, and neither changes it.
 */
#ifndef PARTREAD_BASE_OPTIONS_REQUEST_H
#define PARTREAD_BASE_OPTIONS_REQUEST_H
#include "base/options/spec.h"
#include "base/options/table.h"

typedef struct {
    const option *which;
    char *value;
    char *content; /* of the file that it names, or NULL */
} given_option;

struct partread_request {
    GArray *given;     /* of given_option, in order; it owns the specs' text */
    GPtrArray *tables; /* query.table is the first */
    selection_spec selection;
    struct {
        const char *path, *text;
    } config;
    GPtrArray *sections; /* a whole request for each table that the config file has a section for */
    bool takes_sections; /* those tables are read, and do not only get their rules there */
    const partread_request *parent; /* of a section's, or else NULL */
    connection_spec connection;
    resource_spec resources;
    query_spec query;
    csv_spec csv;
    type_spec types;
    step_spec steps;
    split_spec split;
    node_spec node;
    file_spec file;
    route_spec route;
    load_spec load;
    reject_spec rejects;
    watermark_spec watermark;
    follow_spec follow;
    compare_spec compare;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(partread_request, partread_request_free)

#define GIVEN_AT(request, n) (&g_array_index((request)->given, given_option, n))

/* request.c */
/* Sets those of another request's options whose traits, under the mask, are as wanted. */
partread_status request_take(partread_request *request, const partread_request *from, uint32_t mask,
                             uint32_t wanted, partread_error *err);
/* The last option that has the trait, is in force and is for none of these commands; or NULL. */
const option *request_find(const partread_request *request, uint32_t trait, uint32_t commands);

/* configure.c */
/* The request with the options of its config file that this command uses. */
partread_status request_configure(const partread_request *given, command which, partread_request **out,
                                  partread_error *err);

/* spec.c */
/* Whether the source's catalog says which tables are read. */
bool request_lists_tables(const partread_request *request);
/* True also where a listing may find only one, so that the outputs keep their layout. */
bool request_has_several(const partread_request *request);
read_spec request_read_spec(const partread_request *request);
/* Without the fingerprint. */
output_spec request_output_spec(const partread_request *request, const query_spec *query);
target_spec request_target_spec(const partread_request *request, const query_spec *query);
driver_spec request_driver_spec(const partread_request *request, const endpoint *place);

/* check.c: these refuse options that are missing or contradict each other, and need no server. is_file
 * says that the source is its own table, and reads_text that some end of the run parses text. */
partread_status request_check(const partread_request *request, command which, bool is_file, bool reads_text,
                              partread_error *err);
/* Refuses what the run's tables cannot share, if there are several. */
partread_status request_check_several(const partread_request *request, command which, partread_error *err);
/* What follow needs even where it reads no table. */
partread_status request_check_follow(const partread_request *request, partread_error *err);
/* check_target.c: the part of that about tables, routing and loading. */
partread_status request_check_target(const partread_request *request, command which, partread_error *err);

#endif
