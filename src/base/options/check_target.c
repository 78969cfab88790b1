/* check_target.c - refuse options about tables, routing and loading that are missing or contradict each
 * other, or would lose rows. */
#include "base/error.h"
#include "base/options/request.h"
#include "base/store/store.h"
#include "base/value/numeral.h"

#include <string.h>

static partread_status check_names(const partread_request *request, command which, partread_error *err)
{
    if ((which == COMMAND_COPY || which == COMMAND_VERIFY) && request->connection.target.url == NULL)
        return error_input(err, "no target was given; write partread %s SOURCE TARGET", command_names[which]);
    if ((which == COMMAND_DDL || (which == COMMAND_COPY && request->route.into_field == NULL)) &&
        request->load.into == NULL && request->query.sql != NULL)
        return error_input(err, "a query's table has no name; add --into TABLE");
    return PARTREAD_OK;
}

static const char *period_option(const route_spec *route)
{
    return route->from != NULL || route->to != NULL ? "--from and --to"
           : route->zone != NULL                    ? "--zone"
           : route->keep > 0                        ? "--keep"
           : route->ahead > 0                       ? "--ahead"
                                                    : NULL;
}

static const char *by_option(const route_spec *route)
{
    return route->per != PERIOD_NONE ? "--per"
           : route->partitions > 0   ? "--partitions"
           : route->is_native        ? "--native"
                                     : NULL;
}

static partread_status check_routes(const route_spec *route, partread_error *err)
{
    if (route->by != NULL && route->into_field != NULL)
        return error_input(err, "--by and --into-field cannot go together; give one of them");
    if (route->by == NULL && by_option(route) != NULL)
        return error_input(err, "%s needs the column to route by; add --by COL", by_option(route));
    if (route->per == PERIOD_NONE && period_option(route) != NULL)
        return error_input(err, "%s can only go with periods; add --by COL --per day, month or year",
                           period_option(route));
    if ((route->from == NULL) != (route->to == NULL))
        return error_input(err, "--from and --to go together; give both, with the same date for one period");
    if (route->partitions > 0 && route->per != PERIOD_NONE)
        return error_input(err, "--partitions and --per cannot go together; give one of them");
    if (route->drops_by && route->by == NULL && route->into_field == NULL)
        return error_input(err, "--drop-by needs the column to route by; add --by COL");
    if (route->drops_by && (route->is_native || route->partitions > 0))
        return error_input(err, "a partitioned table needs its routing column; leave --drop-by out");
    return PARTREAD_OK;
}

static partread_status check_mode(const partread_request *request, partread_error *err)
{
    const bool matches = request->load.mode == MODE_UPSERT || request->load.mode == MODE_MIRROR;
    const bool wipes = request->load.mode == MODE_REPLACE || request->load.mode == MODE_OVERWRITE;

    if (wipes && (request->watermark.column != NULL || request->node.has_slice))
        return error_input(err, "--mode %s with %s would keep only a part of the rows; use --mode append%s",
                           mode_names[request->load.mode],
                           request->node.has_slice ? "--slice" : "--watermark",
                           request->connection.target.url != NULL ? " or upsert" : "");
    if (request->load.mode == MODE_MIRROR && request->node.has_slice)
        return error_input(
            err,
            "--mode mirror with --slice would keep only a part of the rows; use --mode append or upsert");
    if (request->load.mode == MODE_MIRROR && request->split.values != NULL && !request->load.allows_filter)
        return error_input(
            err, "--mode mirror would remove the rows that --values leaves out; use --mode replace, "
                 "or add --allow-filter if that is meant");
    if ((request->watermark.column == NULL) != (request->watermark.state == NULL))
        return error_input(err, "--watermark and --state go together; give both or neither");
    if (request->watermark.column != NULL && (request->route.from != NULL || request->split.values != NULL))
        return error_input(err, "--watermark would move past the rows that %s leaves out; give one of them",
                           request->route.from != NULL ? "--from" : "--values");
    if (request->watermark.lookback != NULL && request->watermark.column == NULL)
        return error_input(err, "--lookback needs a watermark; add --watermark COL --state FILE");
    if (request->watermark.lookback != NULL && !matches)
        return error_input(err, "--lookback reads rows again, which would double them; add --mode upsert");
    if (request->load.verifies && request->load.is_dry_run)
        return error_input(err, "--dry-run stages no rows for --verify to check; give one of them");
    if (request->load.match_key != NULL && !matches && request->watermark.column == NULL &&
        (request->load.mode != MODE_REPLACE ||
         (request->route.by == NULL && request->route.into_field == NULL)))
        return error_input(
            err,
            "--match-key is for an upsert, a mirror, a watermark or a routed replace; add --mode upsert");
    return PARTREAD_OK;
}

static partread_status check_rejects(const partread_request *request, partread_error *err)
{
    const char *why =
        request->load.mode == MODE_MIRROR
            ? "--mode mirror would delete the target's row for each rejected one; use --mode upsert"
        : request->watermark.column != NULL ? "--watermark would move past the rejected rows, and not read "
                                              "them once they are mended; use --mode upsert without it"
        : request->file.resumes
            ? "--resume would not know the rejected rows of the slices that it keeps; give one of them"
        : request->node.has_slice || request->node.plan != NULL
            ? "one --slice may meet the bad rows of the others; read all slices in one run"
            : NULL;

    if (request->rejects.path == NULL)
        return request->rejects.has_most && !request->load.is_dry_run
                   ? error_input(err, "--max-rejects needs a place for the rows; add --rejects FILE")
                   : PARTREAD_OK;
    return why != NULL ? error_input(err, "--rejects cannot be used here, since %s", why) : PARTREAD_OK;
}

static partread_status check_resume(const partread_request *request, partread_error *err)
{
    if (request->route.by != NULL)
        return error_input(err, "--resume cannot continue a routed folder; read the periods that are missing "
                                "with --from and --to");
    if (request->file.path != NULL && store_is_remote(request->file.path))
        return error_input(err,
                           "--resume cannot continue on S3, where a failed run keeps nothing; leave it out");
    if (request->node.has_slice)
        return error_input(
            err, "--resume has nothing to continue in one --slice; leave it out, and read that slice again");
    if (request->connection.snapshot == SNAPSHOT_REQUIRE)
        return error_input(err,
                           "a resumed read is not from one snapshot; drop --resume or --snapshot require");
    return PARTREAD_OK;
}

static partread_status check_folder(const partread_request *request, partread_error *err)
{
    const char *flag = request->load.mode != MODE_DEFAULT  ? "--mode"
                       : request->watermark.column != NULL ? "--watermark"
                       : request->load.evolves             ? "--evolve"
                       : request->load.is_dry_run          ? "--dry-run"
                       : request->load.allows_empty        ? "--allow-empty"
                       : request->load.allows_filter       ? "--allow-filter"
                                                           : NULL;

    const bool is_delta = file_is_delta(&request->file);

    if (request->route.by == NULL && !is_delta && flag != NULL)
        return error_input(
            err, "read takes %s for a routed folder only; add --by COL -o DIR/, or --format delta", flag);
    if (is_delta && request_has_several(request))
        return error_input(err, "each Delta table has a commit of its own; write one table in each run");
    if (is_delta && (request->types.is_for_hive || request->file.resumes))
        return error_input(err, "--format delta cannot go with %s; leave it out",
                           request->file.resumes ? "--resume" : "--for-hive");
    return request->file.resumes ? check_resume(request, err) : PARTREAD_OK;
}

static partread_status check_comparison(const partread_request *request, partread_error *err)
{
    const char *tolerance = request->compare.tolerance;
    numeral number;

    if (request->compare.never_digests && request->compare.always_digests)
        return error_input(err, "--digest and --no-digest cannot go together; give one of them");
    if (request->compare.table != NULL && request->compare.sql != NULL)
        return error_input(err, "--target-table and --target-query cannot go together; give one of them");
    if (request->compare.sql != NULL && (request->route.by != NULL || request->route.into_field != NULL))
        return error_input(err, "routed rows are in tables, not in a --target-query; give --target-table");
    if (request->split.values != NULL && (request->route.by != NULL || request->route.into_field != NULL))
        return error_input(err, "--values cannot narrow routed tables; use --where");
    if (tolerance != NULL &&
        (numeral_read(tolerance, strlen(tolerance), &number) != NUMERAL_FINITE || number.is_negative))
        return error_input(err,
                           "--tolerance is the most by which two numbers may differ; give one such as 0.01");
    return PARTREAD_OK;
}

partread_status request_check_target(const partread_request *request, command which, partread_error *err)
{
    TRY(check_names(request, which, err));
    TRY(check_routes(&request->route, err));
    TRY((which == COMMAND_VERIFY ? check_comparison : check_mode)(request, err));
    if (which == COMMAND_READ || which == COMMAND_COPY)
        TRY(check_rejects(request, err));
    return which == COMMAND_READ ? check_folder(request, err) : PARTREAD_OK;
}
