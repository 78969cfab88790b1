/* check.c - refuse a request whose options are missing or contradict each other. */
#include "base/error.h"
#include "base/options/spec.h"

#include <inttypes.h>
#include <unistd.h>

static partread_status check_rows(const partread_request *request, partread_error *err)
{
    if (request->source == NULL)
        return error_input(err, "no source was given; name one, such as postgresql://host/db or shop.db");
    if (request->table == NULL && request->query == NULL)
        return error_input(err, "nothing to read was named; give --table, --query or --query-file");
    if (request->query == NULL)
        return PARTREAD_OK;

    const char *query = request->query_file != NULL ? "--query-file" : "--query";
    if (request->table != NULL)
        return error_input(err, "--table and %s cannot go together; give one of them", query);
    if (request->columns != NULL)
        return error_input(err, "--columns narrows a --table, not a %s; list the columns in the SQL", query);
    if (request->where != NULL || request->exclude != NULL)
        return error_input(err, "%s narrows a --table, not a %s; put the condition in the SQL",
                           request->where != NULL ? "--where" : "--exclude", query);
    return PARTREAD_OK;
}

static partread_status check_node(const partread_request *request, partread_error *err)
{
    if (!request->has_slice)
        return PARTREAD_OK;
    if (request->slices == 0)
        return error_input(
            err,
            "--slice needs the number of slices; add --slices N, or the --plan that partread hold saved");
    if (request->slice >= request->slices)
        return error_input(err, "there is no --slice %" PRIu32 " of %" PRIu32 "; give one from 0 to %" PRIu32,
                           request->slice, request->slices, request->slices - 1);
    if (request->snapshot == SNAPSHOT_REQUIRE)
        return error_input(err, "nodes that each read one --slice share no snapshot; drop --snapshot "
                                "require, or read all slices in one run");
    return PARTREAD_OK;
}

static partread_status check_method(const partread_request *request, const char *option, split_method needed,
                                    partread_error *err)
{
    if (request->method == METHOD_AUTO || request->method == needed)
        return PARTREAD_OK;
    return error_input(err, "%s does not apply to --split %s; use --split %s, or leave it out", option,
                       split_method_name(request->method), split_method_name(needed));
}

static partread_status check_cuts(const partread_request *request, partread_error *err)
{
    if ((request->lower == NULL) != (request->upper == NULL))
        return error_input(err, "--lower and --upper go together; give both or neither");
    if ((request->bounds_table == NULL) != (request->bounds_column == NULL))
        return error_input(err, "--bounds-table and --bounds-column go together; give both or neither");
    if (request->lower != NULL && request->bounds_table != NULL)
        return error_input(err, "--lower and --bounds-table both set the bounds; give one of them");

    if ((request->method == METHOD_CUSTOM) != (request->split_with != NULL))
        return error_input(err, "--split custom and --split-with go together; give both or neither");
    if (request->key_delimiter != NULL && request->key_delimiter[0] == '\0')
        return error_input(err, "--key-delimiter is empty; give text that no key holds, such as |");

    if (request->lower != NULL || request->bounds_table != NULL) {
        const char *bounds = request->lower != NULL ? "--lower" : "--bounds-table";
        if (request->values != NULL)
            return error_input(err, "%s is for ranges and --values is not; give one of them", bounds);
        return check_method(request, bounds, METHOD_RANGE, err);
    }
    return request->values != NULL ? check_method(request, "--values", METHOD_VALUE, err) : PARTREAD_OK;
}

/* Otherwise it would show only once rows spill, which may be late in a long read. */
static partread_status check_temp_dir(const char *folder, partread_error *err)
{
    if (folder == NULL || (g_file_test(folder, G_FILE_TEST_IS_DIR) && access(folder, W_OK) == 0))
        return PARTREAD_OK;
    return error_input(err, "--temp-dir %s is not a folder that you may write to; give one that is", folder);
}

partread_status request_refuse_file_options(const partread_request *request, partread_error *err)
{
    const bool has_any = request->in_encoding != NULL || request->in_types != NULL ||
                         request->in_null != NULL || request->in_delimiter != '\0' ||
                         request->in_style.dates != DATES_UNSTATED ||
                         request->in_style.decimals != DECIMALS_UNSTATED || request->has_in_skip ||
                         request->has_in_quote || request->in_escape != ESCAPES_UNSTATED ||
                         request->in_no_header || request->has_empty_rows || request->match != NULL;

    return has_any
               ? error_input(
                     err,
                     "--match and the --in- flags describe CSV files, and the source is none; leave them out")
               : PARTREAD_OK;
}

static partread_status check_file_marks(const partread_request *request, partread_error *err)
{
    if (request->in_delimiter != '\0' && request->in_delimiter == request->in_quote)
        return error_input(err, "--in-delimiter and --in-quote are the same character; change one of them");
    if (request->in_delimiter == '\\' && request->in_escape >= ESCAPES_EITHER)
        return error_input(err,
                           "a backslash cannot be both --in-delimiter and --in-escape; change one of them");
    return PARTREAD_OK;
}

partread_status request_check(const partread_request *request, partread_error *err)
{
    TRY(check_rows(request, err));
    TRY(check_file_marks(request, err));
    TRY(check_node(request, err));
    TRY(check_cuts(request, err));
    return check_temp_dir(request->temp_dir, err);
}
