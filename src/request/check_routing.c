/* check_routing.c - refuse options about tables that are missing or contradict each other. */
#include "base/error.h"
#include "base/request.h"

static const char *period_option(const partread_request *request)
{
    return request->from != NULL || request->to != NULL ? "--from and --to"
           : request->zone != NULL                      ? "--zone"
           : request->ahead > 0                         ? "--ahead"
                                                        : NULL;
}

static const char *by_option(const partread_request *request)
{
    return request->per != PERIOD_NONE ? "--per"
           : request->partitions > 0   ? "--partitions"
           : request->is_native        ? "--native"
                                       : NULL;
}

static bool describes_tables(const partread_request *request)
{
    return request->into != NULL || request->types != NULL || request->target_dialect != NULL ||
           request->templates != NULL || request->by != NULL || request->into_field != NULL ||
           request->drops_by || by_option(request) != NULL || period_option(request) != NULL;
}

partread_status request_check_routing(const partread_request *request, bool is_ddl, partread_error *err)
{
    if (!is_ddl)
        return describes_tables(request)
                   ? error_input(err, "the options about tables and routing are for ddl only; leave them out")
                   : PARTREAD_OK;
    if (request->into == NULL && request->table == NULL)
        return error_input(err, "a query's table has no name; add --into TABLE");
    if (request->by != NULL && request->into_field != NULL)
        return error_input(err, "--by and --into-field cannot go together; give one of them");
    if (request->by == NULL && by_option(request) != NULL)
        return error_input(err, "%s needs the column to route by; add --by COL", by_option(request));
    if (request->per == PERIOD_NONE && period_option(request) != NULL)
        return error_input(err, "%s can only go with periods; add --by COL --per day, month or year",
                           period_option(request));
    if ((request->from == NULL) != (request->to == NULL))
        return error_input(err, "--from and --to go together; give both or neither");
    if (request->partitions > 0 && request->per != PERIOD_NONE)
        return error_input(err, "--partitions and --per cannot go together; give one of them");
    if (request->drops_by && request->by == NULL && request->into_field == NULL)
        return error_input(err, "--drop-by needs the column to route by; add --by COL");
    if (request->drops_by && (request->is_native || request->partitions > 0))
        return error_input(err, "a partitioned table needs its routing column; leave --drop-by out");
    return PARTREAD_OK;
}
