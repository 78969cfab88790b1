/* main.c - the partread command: a client of partread.h, and the only place that prints or exits. */
#include "cli/call.h"
#include "cli/differences.h"
#include "cli/help.h"
#include "cli/hold.h"
#include "cli/render.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "cli/watcher.h"
#include "include/partread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void fail_to_print(partread_error *err, int code)
{
    char why[128];

    call_fail(err, PARTREAD_ERR_SYSTEM, "could not write to standard output: %s", call_reason(code, why));
    err->cause = code == EPIPE ? PARTREAD_CAUSE_CLOSED_PIPE : PARTREAD_CAUSE_OTHER;
}

static int print(console *screen, GString *text)
{
    partread_error err = {0};

    if (!g_str_has_suffix(text->str, "\n"))
        g_string_append_c(text, '\n');
    g_autofree char *shown = terminal_text_for(STDOUT_FILENO, text->str);
    if (fputs(shown, stdout) < 0 || fflush(stdout) != 0)
        fail_to_print(&err, errno);
    return call_conclude(screen, &err, 0);
}

/* Prints the library's answer, as it is or rendered, and frees it. */
static int print_answer(const arguments *args, console *screen, char *answer,
                        void (*render)(GString *, const char *))
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (render == NULL || arguments_value(args, "json") != NULL)
        g_string_append(text, answer);
    else
        render(text, answer);
    partread_free(answer);
    return print(screen, text);
}

/* text takes the plan or the script. Returns the signal that came, or 0. */
static int execute(const arguments *args, partread_run *run, console *screen, bool shows_progress,
                   char **text, partread_error *err)
{
    const command which = args->which;
    difference_printer printer = {.is_terminal = isatty(STDOUT_FILENO),
                                  .wants_json = arguments_value(args, "json") != NULL};
    partread_error failure = {0};
    watcher *guard = watcher_start(run, shows_progress ? screen : NULL, err);

    if (guard == NULL)
        return 0;
    partread_run_set_log(run, console_log, screen);
    const partread_status status = which == COMMAND_PLAN     ? partread_run_plan(run, text, &failure)
                                   : which == COMMAND_TABLES ? partread_run_tables(run, text, &failure)
                                   : which == COMMAND_DDL    ? partread_run_ddl(run, text, &failure)
                                   : which == COMMAND_VERIFY
                                       ? partread_run_verify(run, differences_print, &printer, &failure)
                                   : which == COMMAND_FOLLOW ? partread_run_follow(run, &failure)
                                   : which == COMMAND_COPY   ? partread_run_copy(run, &failure)
                                                             : partread_run_read(run, &failure);
    if (status != PARTREAD_OK)
        *err = failure;
    const int caught = watcher_stop(guard);
    if (differences_finish(&printer) != 0)
        fail_to_print(err, printer.failure);
    return caught;
}

/* plan, ddl and tables. */
static int printing_command(const arguments *args, console *screen)
{
    g_autoptr(partread_request) request = partread_request_new();
    partread_error err = {0};
    char *text = NULL;
    sigset_t mask;

    if (call_fill_request(args, request, &err) != PARTREAD_OK)
        return call_conclude(screen, &err, 0);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    partread_run *run = partread_run_new(request);
    const int caught = execute(args, run, screen, false, &text, &err);
    partread_run_free(run);
    /* Nothing is left to clean up, and a pager may keep the printing waiting. */
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return err.status == PARTREAD_OK ? print_answer(args, screen, text,
                                                    args->which == COMMAND_PLAN     ? render_plan
                                                    : args->which == COMMAND_TABLES ? render_tables
                                                                                    : NULL)
                                     : call_conclude(screen, &err, caught);
}

static bool wants_progress(const arguments *args, const console *screen)
{
    const bool rows_go_to_terminal = arguments_print_rows(args) && isatty(STDOUT_FILENO);

    return !screen->is_quiet && !rows_go_to_terminal;
}

/* Returns the summary, to be freed with g_free. */
static char *read_rows(const arguments *args, console *screen, int *caught, partread_error *err)
{
    g_autoptr(partread_request) request = partread_request_new();

    if (call_fill_request(args, request, err) != PARTREAD_OK)
        return summary_of_refusal(err->message);
    g_autoptr(partread_run) run = partread_run_new(request);
    *caught = execute(args, run, screen, wants_progress(args, screen), NULL, err);

    char *json = partread_run_summary_json(run);
    char *summary = g_strdup(json);
    partread_free(json);
    return summary;
}

/* The exit code is about the output, which a failure here does not undo. Only a failing disk is an error, and
 * only where running again, as exit 3 invites, cannot add the rows twice or pass them by. */
static void save_summary(const arguments *args, const char *summary, console *screen, partread_error *err)
{
    const char *path = arguments_value(args, "summary");
    const int code = summary_write(args, path, summary);
    const bool can_repeat = args->which != COMMAND_COPY && !arguments_have(args, "mode", NULL, NULL) &&
                            !arguments_have(args, "watermark", NULL, NULL);
    char why[128];

    if (code == 0)
        return;
    g_autofree char *text =
        g_strdup_printf("could not write the summary %s: %s", path, call_reason(code, why));
    if (code == EIO && can_repeat && err->status == PARTREAD_OK)
        call_fail(err, PARTREAD_ERR_SYSTEM, "%s", text);
    else
        console_say(screen, "warning", text);
}

/* read, copy, follow and verify. */
static int read_command(const arguments *args, console *screen)
{
    const char *path = arguments_value(args, "summary");
    partread_error err = {0};
    int caught = 0;

    if (path != NULL && summary_check(args, path, &err) != PARTREAD_OK)
        return call_conclude(screen, &err, 0);
    g_autofree char *summary = read_rows(args, screen, &caught, &err);

    if (path != NULL)
        save_summary(args, summary, screen, &err);
    if (args->which == COMMAND_FOLLOW && err.status == PARTREAD_OK &&
        arguments_value(args, "status") != NULL) {
        g_autoptr(GString) answer = g_string_new(NULL);
        render_status(answer, summary, arguments_value(args, "json") != NULL);
        return print(screen, answer);
    }
    const bool has_verdict = args->which == COMMAND_VERIFY && err.status <= PARTREAD_DIFFERENT;
    if ((err.status == PARTREAD_OK || has_verdict) && !screen->is_quiet) {
        g_autoptr(GString) line = g_string_new(NULL);
        g_auto(GStrv) left = render_not_carried(summary, screen->is_verbose);
        for (char **each = left; *each != NULL; each++)
            console_say(screen, NULL, *each);
        if (has_verdict)
            render_verdict(line, summary);
        else if (args->which == COMMAND_FOLLOW)
            render_followed(line, summary);
        else
            render_outcome(line, summary, args->which == COMMAND_COPY);
        console_say(screen, NULL, line->str);
    }
    if (has_verdict)
        return (int)err.status;
    if (err.status == PARTREAD_OK && arguments_value(args, "dry-run") != NULL) {
        g_autoptr(GString) changes = g_string_new(NULL);
        render_changes(changes, summary);
        return changes->len > 0 ? print(screen, changes) : 0;
    }
    return call_conclude(screen, &err, caught);
}

static void prepare_process(void)
{
    struct rlimit files;

    /* Both then come back as errors, after which the run cleans up. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    /* A closed standard descriptor would go to a socket, and the rows or messages with it. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
    }
    /* Each job has several descriptors, and the usual soft limit is 1,024. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < 4096) {
        files.rlim_cur = MIN(files.rlim_max, 4096);
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

int main(int argc, char **argv)
{
    prepare_process();

    g_auto(arguments) args = arguments_parse(argc, (const char *const *)argv);
    g_autoptr(GString) text = g_string_new(NULL);
    console screen = {.is_quiet = arguments_value(&args, "quiet") != NULL,
                      .is_verbose = arguments_value(&args, "verbose") != NULL,
                      .lock = PTHREAD_MUTEX_INITIALIZER};

    if (arguments_value(&args, "help") != NULL && (args.which != COMMAND_NONE || args.mistake == NULL)) {
        help_render(text, args.which);
        return print(&screen, text);
    }
    if (arguments_value(&args, "version") != NULL) {
        g_string_printf(text, "partread %s", partread_version());
        return print(&screen, text);
    }
    if (command_uses(args.which, option_find("summary")))
        return read_command(&args, &screen);
    if (args.mistake != NULL) {
        console_say(&screen, "error", args.mistake);
        return PARTREAD_ERR_INPUT;
    }
    if (args.which == COMMAND_HOLD)
        return hold_command(&args, &screen);
    if (args.which != COMMAND_DRIVERS)
        return printing_command(&args, &screen);
    return print_answer(&args, &screen, partread_drivers_json(), render_drivers);
}
