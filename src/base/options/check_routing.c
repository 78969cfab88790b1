/* check_routing.c - refuse options about tables, routing and loading that are missing or contradict each
 * other, or would lose rows. */
#include "base/error.h"
#include "base/options/spec.h"
#include "base/value/numeral.h"

#include <string.h>

enum {
    READ = 1 << PURPOSE_READ,
    COPY = 1 << PURPOSE_COPY,
    DDL = 1 << PURPOSE_DDL,
    VERIFY = 1 << PURPOSE_VERIFY
};

static partread_status check_purpose(const partread_request *request, request_purpose purpose,
                                     partread_error *err)
{
    static const char *const names[] = {
        [PURPOSE_READ] = "read", [PURPOSE_COPY] = "copy", [PURPOSE_DDL] = "ddl", [PURPOSE_VERIFY] = "verify"};
    const struct {
        const char *name;
        bool is_given;
        int purposes;
    } options[] = {
        {"a target", request->target != NULL, COPY | VERIFY},
        {"--into", request->into != NULL, COPY | DDL},
        {"--into-field", request->into_field != NULL, COPY | DDL | VERIFY},
        {"--target-dialect", request->target_dialect != NULL, COPY | DDL | VERIFY},
        {"--native", request->is_native, COPY | DDL | VERIFY},
        {"--then", request->steps->len > 0, READ | COPY},
        {"--ahead", request->ahead > 0, DDL},
        {"--partitions", request->partitions > 0, DDL},
        {"--target-setup", request->target_setup->len > 0, COPY | VERIFY},
        {"--match-key", request->match_key != NULL, COPY | VERIFY},
        {"--mode upsert", request->mode == MODE_UPSERT, COPY},
        {"--lookback", request->lookback != NULL, COPY},
        {"--no-create", request->never_creates, COPY},
        {"--mode overwrite", request->mode == MODE_OVERWRITE, READ},
        {"--mode", request->mode != MODE_DEFAULT, READ | COPY | DDL},
        {"--watermark", request->watermark != NULL, READ | COPY | DDL},
        {"--slice", request->has_slice, READ | COPY | DDL},
        {"--resume", request->resumes, READ},
        {"--verify", request->verifies, COPY},
        {"--target-table", request->target_table != NULL, VERIFY},
        {"--target-query", request->target_query != NULL, VERIFY},
        {"--target-where", request->target_where != NULL, VERIFY},
        {"--ignore-columns", request->ignore_columns != NULL, VERIFY},
        {"--tolerance", request->tolerance != NULL, VERIFY},
        {"--show-values", request->shows_values, VERIFY},
        {"--output", request->output != NULL, READ | DDL},
    };

    for (size_t n = 0; n < G_N_ELEMENTS(options); n++) {
        if (options[n].is_given && (options[n].purposes & 1 << purpose) == 0)
            return error_input(err, "%s does not take %s; see partread %s --help", names[purpose],
                               options[n].name, names[purpose]);
    }
    if (((COPY | VERIFY) & 1 << purpose) != 0 && request->target == NULL)
        return error_input(err, "no target was given; write partread %s SOURCE TARGET", names[purpose]);
    if (((COPY | DDL) & 1 << purpose) != 0 && request->into == NULL && request->table == NULL &&
        (purpose == PURPOSE_DDL || request->into_field == NULL))
        return error_input(err, "a query's table has no name; add --into TABLE");
    return PARTREAD_OK;
}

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

static partread_status check_routes(const partread_request *request, partread_error *err)
{
    if (request->by != NULL && request->into_field != NULL)
        return error_input(err, "--by and --into-field cannot go together; give one of them");
    if (request->by == NULL && by_option(request) != NULL)
        return error_input(err, "%s needs the column to route by; add --by COL", by_option(request));
    if (request->per == PERIOD_NONE && period_option(request) != NULL)
        return error_input(err, "%s can only go with periods; add --by COL --per day, month or year",
                           period_option(request));
    if ((request->from == NULL) != (request->to == NULL))
        return error_input(err, "--from and --to go together; give both, with the same date for one period");
    if (request->partitions > 0 && request->per != PERIOD_NONE)
        return error_input(err, "--partitions and --per cannot go together; give one of them");
    if (request->drops_by && request->by == NULL && request->into_field == NULL)
        return error_input(err, "--drop-by needs the column to route by; add --by COL");
    if (request->drops_by && (request->is_native || request->partitions > 0))
        return error_input(err, "a partitioned table needs its routing column; leave --drop-by out");
    return PARTREAD_OK;
}

static partread_status check_mode(const partread_request *request, partread_error *err)
{
    const bool wipes = request->mode == MODE_REPLACE || request->mode == MODE_OVERWRITE;

    if (wipes && (request->watermark != NULL || request->has_slice))
        return error_input(err, "--mode %s with %s would keep only a part of the rows; use --mode append%s",
                           load_mode_name(request->mode), request->has_slice ? "--slice" : "--watermark",
                           request->target != NULL ? " or upsert" : "");
    if ((request->watermark == NULL) != (request->state == NULL))
        return error_input(err, "--watermark and --state go together; give both or neither");
    if (request->watermark != NULL && (request->from != NULL || request->values != NULL))
        return error_input(err, "--watermark would move past the rows that %s leaves out; give one of them",
                           request->from != NULL ? "--from" : "--values");
    if (request->lookback != NULL && request->watermark == NULL)
        return error_input(err, "--lookback needs a watermark; add --watermark COL --state FILE");
    if (request->lookback != NULL && request->mode != MODE_UPSERT)
        return error_input(err, "--lookback reads rows again, which would double them; add --mode upsert");
    if (request->verifies && request->is_dry_run)
        return error_input(err, "--dry-run stages no rows for --verify to check; give one of them");
    if (request->match_key != NULL && request->mode != MODE_UPSERT && request->watermark == NULL &&
        (request->mode != MODE_REPLACE || (request->by == NULL && request->into_field == NULL)))
        return error_input(
            err, "--match-key is for an upsert, a watermark or a routed replace; add --mode upsert");
    return PARTREAD_OK;
}

static partread_status check_resume(const partread_request *request, partread_error *err)
{
    if (request->by != NULL)
        return error_input(err, "--resume cannot continue a routed folder; read the periods that are missing "
                                "with --from and --to");
    if (request->has_slice)
        return error_input(
            err, "--resume has nothing to continue in one --slice; leave it out, and read that slice again");
    if (request->snapshot == SNAPSHOT_REQUIRE)
        return error_input(err, "a resumed read has no one snapshot; drop --resume or --snapshot require");
    return PARTREAD_OK;
}

static partread_status check_folder(const partread_request *request, partread_error *err)
{
    const char *option = request->mode != MODE_DEFAULT ? "--mode"
                         : request->watermark != NULL  ? "--watermark"
                         : request->is_dry_run         ? "--dry-run"
                         : request->allows_empty       ? "--allow-empty"
                         : request->allows_filter      ? "--allow-filter"
                                                       : NULL;

    if (request->by == NULL && option != NULL)
        return error_input(err, "read takes %s for a routed folder only; add --by COL -o DIR/", option);
    return request->resumes ? check_resume(request, err) : PARTREAD_OK;
}

static partread_status check_comparison(const partread_request *request, partread_error *err)
{
    const char *tolerance = request->tolerance;
    numeral number;

    if (request->target_table != NULL && request->target_query != NULL)
        return error_input(err, "--target-table and --target-query cannot go together; give one of them");
    if (request->target_query != NULL && (request->by != NULL || request->into_field != NULL))
        return error_input(err, "routed rows are in tables, not in a --target-query; give --target-table");
    if (request->values != NULL && (request->by != NULL || request->into_field != NULL))
        return error_input(err, "--values cannot narrow routed tables; use --where");
    if (tolerance != NULL &&
        (numeral_read(tolerance, strlen(tolerance), &number) != NUMERAL_FINITE || number.is_negative))
        return error_input(err,
                           "--tolerance is the most by which two numbers may differ; give one such as 0.01");
    return PARTREAD_OK;
}

partread_status request_check_routing(const partread_request *request, request_purpose purpose,
                                      partread_error *err)
{
    TRY(check_purpose(request, purpose, err));
    TRY(check_routes(request, err));
    TRY((purpose == PURPOSE_VERIFY ? check_comparison : check_mode)(request, err));
    return purpose == PURPOSE_READ ? check_folder(request, err) : PARTREAD_OK;
}

bool request_has_step(const partread_request *request, const char *word)
{
    for (guint n = 0; n < request->steps->len; n++) {
        const char *step = request->steps->pdata[n];
        if (g_ascii_strncasecmp(step + strspn(step, " \t\r\n"), word, strlen(word)) == 0)
            return true;
    }
    return false;
}

static const char *filter_option(const partread_request *request)
{
    const char *routing = request->by != NULL ? request->by : request->into_field;

    if (request_has_step(request, "filter"))
        return "the step filter";
    if (request->values != NULL && (request->per != PERIOD_NONE || request->key == NULL ||
                                    g_ascii_strcasecmp(request->key, routing) != 0))
        return "--values";
    return request->where != NULL ? "--where" : request->exclude != NULL ? "--exclude" : NULL;
}

partread_status request_check_filter(const partread_request *request, const char *name, uint64_t rows,
                                     partread_error *err)
{
    if (request->mode != MODE_REPLACE || request->allows_filter || request->from != NULL ||
        (request->by == NULL && request->into_field == NULL) || filter_option(request) == NULL)
        return PARTREAD_OK;
    return error_input(
        err,
        "a replace would remove all %" G_GUINT64_FORMAT " rows of %s, also those that %s leaves out; "
        "%sadd --allow-filter if that is meant",
        rows, name, filter_option(request),
        request->per != PERIOD_NONE ? "drop the filter and name whole periods with --from and --to, or "
                                    : "");
}
