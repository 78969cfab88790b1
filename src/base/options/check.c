/* check.c - refuse a request whose options are missing or contradict each other. */
#include "base/error.h"
#include "base/options/request.h"

#include <inttypes.h>
#include <unistd.h>

/* verify puts conditions and columns round a query. */
static partread_status check_rows(const partread_request *request, bool is_file, bool can_narrow,
                                  partread_error *err)
{
    const query_spec *query = &request->query;
    const char *flag = query->file != NULL ? "--query-file" : "--query";

    if (query->table == NULL && query->sql == NULL && !is_file && !request_lists_tables(request))
        return error_input(err, "nothing to read was named; give --table, --query or --query-file, or --all");
    if (query->sql != NULL && (request_lists_tables(request) || request->selection.excluded->len > 0))
        return error_input(err, "%s cannot go with flags that choose tables; give one of them", flag);
    if (query->table != NULL && query->sql != NULL)
        return error_input(err, "--table and %s cannot go together; give one of them", flag);
    if (query->sql == NULL || can_narrow)
        return PARTREAD_OK;
    if (query->columns != NULL)
        return error_input(err, "--columns narrows a --table, not a %s; list the columns in the SQL", flag);
    if (query->where != NULL || query->exclude != NULL)
        return error_input(err, "%s narrows a --table, not a %s; put the condition in the SQL",
                           query->where != NULL ? "--where" : "--exclude", flag);
    return PARTREAD_OK;
}

static partread_status check_command(const partread_request *request, command which, partread_error *err)
{
    /* What plans or holds a read takes that read's request. */
    const command like = which == COMMAND_PLAN || which == COMMAND_HOLD ? COMMAND_READ : which;
    const option *stranger = request_find(request, OPTION_STRICT, COMMAND_BIT(like));
    const load_mode mode = request->load.mode;
    const char *name = command_names[like];

    if (stranger != NULL)
        return error_input(err, "%s does not take %s%s; see partread %s --help", name,
                           stranger->help != NULL ? "--" : "a ", stranger->name, name);
    if (((mode == MODE_UPSERT || mode == MODE_MIRROR) && like != COMMAND_COPY && like != COMMAND_FOLLOW) ||
        (mode == MODE_OVERWRITE && like != COMMAND_READ))
        return error_input(err, "%s does not take --mode %s; see partread %s --help", name, mode_names[mode],
                           name);
    if (like == COMMAND_READ && request->route.by != NULL && request_has_several(request))
        return error_input(err, "--by is for one table when files are written; read this one by itself");
    if (request->types.is_for_hive && request->types.is_for_spark)
        return error_input(err, "--for-hive and --for-spark cannot go together; give one of them");
    return request_check_target(request, like, err);
}

static partread_status check_node(const partread_request *request, partread_error *err)
{
    if (!request->node.has_slice)
        return PARTREAD_OK;
    if (request->split.slices == 0)
        return error_input(
            err,
            "--slice needs the number of slices; add --slices N, or the --plan that partread hold saved");
    if (request->node.slice >= request->split.slices)
        return error_input(err, "there is no --slice %" PRIu32 " of %" PRIu32 "; give one from 0 to %" PRIu32,
                           request->node.slice, request->split.slices, request->split.slices - 1);
    if (request->connection.snapshot == SNAPSHOT_REQUIRE)
        return error_input(err, "nodes that each read one --slice share no snapshot; drop --snapshot "
                                "require, or read all slices in one run");
    return PARTREAD_OK;
}

static partread_status check_method(const split_spec *split, const char *flag, split_method needed,
                                    partread_error *err)
{
    if (split->method == METHOD_AUTO || split->method == needed)
        return PARTREAD_OK;
    return error_input(err, "%s does not apply to --split %s; use --split %s, or leave it out", flag,
                       method_names[split->method], method_names[needed]);
}

static partread_status check_cuts(const split_spec *split, partread_error *err)
{
    if ((split->lower == NULL) != (split->upper == NULL))
        return error_input(err, "--lower and --upper go together; give both or neither");
    if ((split->bounds_table == NULL) != (split->bounds_column == NULL))
        return error_input(err, "--bounds-table and --bounds-column go together; give both or neither");
    if (split->lower != NULL && split->bounds_table != NULL)
        return error_input(err, "--lower and --bounds-table both set the bounds; give one of them");

    if ((split->method == METHOD_CUSTOM) != (split->program != NULL))
        return error_input(err, "--split custom and --split-with go together; give both or neither");
    if (split->key_delimiter[0] == '\0')
        return error_input(err, "--key-delimiter is empty; give text that no key holds, such as |");

    if (split->lower != NULL || split->bounds_table != NULL) {
        const char *bounds = split->lower != NULL ? "--lower" : "--bounds-table";
        if (split->values != NULL)
            return error_input(err, "%s is for ranges and --values is not; give one of them", bounds);
        return check_method(split, bounds, METHOD_RANGE, err);
    }
    return split->values != NULL ? check_method(split, "--values", METHOD_VALUE, err) : PARTREAD_OK;
}

/* Otherwise it would show only once rows spill, which may be late in a long read. */
static partread_status check_temp_dir(const char *folder, partread_error *err)
{
    if (folder == g_get_tmp_dir() || (g_file_test(folder, G_FILE_TEST_IS_DIR) && access(folder, W_OK) == 0))
        return PARTREAD_OK;
    return error_input(err, "--temp-dir %s is not a folder that you may write to; give one that is", folder);
}

static partread_status check_file_marks(const csv_spec *csv, partread_error *err)
{
    if (csv->in_delimiter != '\0' && csv->in_delimiter == csv->in_quote)
        return error_input(err, "--in-delimiter and --in-quote are the same character; change one of them");
    if (csv->in_delimiter == '\\' && csv->in_escape >= ESCAPES_EITHER)
        return error_input(err,
                           "a backslash cannot be both --in-delimiter and --in-escape; change one of them");
    return PARTREAD_OK;
}

partread_status request_check(const partread_request *request, command which, bool is_file, bool reads_text,
                              partread_error *err)
{
    TRY(check_rows(request, is_file, which == COMMAND_VERIFY, err));
    TRY(check_file_marks(&request->csv, err));
    TRY(check_node(request, err));
    TRY(check_cuts(&request->split, err));
    TRY(check_temp_dir(request->resources.temp_dir, err));
    TRY(check_command(request, which, err));
    if (!reads_text && request_find(request, OPTION_CSV, 0) != NULL)
        return error_input(
            err, "flags such as --in-types describe CSV files, and the source is none; leave them out");
    return PARTREAD_OK;
}

static partread_status check_whole_rows(const partread_request *request, partread_error *err)
{
    const option *narrowing = request_find(request, OPTION_NARROWS, 0);

    return narrowing == NULL
               ? PARTREAD_OK
               : error_input(err, "follow keeps whole tables in step, so it cannot obey --%s; leave that out",
                             narrowing->name);
}

partread_status request_check_follow(const partread_request *request, partread_error *err)
{
    const follow_spec *follow = &request->follow;

    if (request->connection.target.url == NULL)
        return error_input(err, "no target was given; write partread follow SOURCE TARGET");
    if (follow->name == NULL)
        return error_input(err, "a follower needs a name for its position; add one, such as --name mart");
    if (!g_regex_match_simple("^[a-z0-9_]{1,40}\\z", follow->name, G_REGEX_RAW, 0))
        return error_input(err, "--name takes up to 40 lower-case letters, digits and underscores");
    if (follow->shows_status && follow->drops)
        return error_input(err, "--status and --drop cannot go together; give one of them");
    if (follow->shows_status || follow->drops)
        return PARTREAD_OK;
    if (request->tables->len + request->sections->len == 0 && !request_lists_tables(request))
        return error_input(err, "no table was named; give --table, --tables or --all");
    for (guint n = 0; n < request->sections->len; n++)
        TRY(check_whole_rows(request->sections->pdata[n], err));
    return check_whole_rows(request, err);
}

partread_status request_check_several(const partread_request *request, command which, partread_error *err)
{
    const option *single = request_find(request, OPTION_ONE_TABLE, 0);

    if (!request_has_several(request))
        return PARTREAD_OK;
    if (which == COMMAND_HOLD)
        return error_input(err, "hold takes one table; run it once for each");
    if (single != NULL)
        return error_input(err, "--%s is for one table; %s", single->name,
                           (single->traits & OPTION_OWN) != 0
                               ? "give it in that table's section of a --config file"
                               : "leave it out, or give --table once");
    return PARTREAD_OK;
}
