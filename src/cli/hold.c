#include "cli/hold.h"

#include "cli/save.h"
#include "cli/watcher.h"

#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static partread_status check_path(const char *path, partread_error *err)
{
    struct stat status;

    if (strstr(path, "://") != NULL || strcmp(path, "-") == 0)
        return call_fail(err, PARTREAD_ERR_INPUT, "hold's --plan needs a local path; give a file");
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0))
        return PARTREAD_OK;
    json_auto_t *earlier = S_ISREG(status.st_mode) ? json_load_file(path, 0, NULL) : NULL;
    if (json_object_get(earlier, "slice_count") == NULL)
        return call_fail(err, PARTREAD_ERR_INPUT,
                         "--plan would replace %s, which is not a saved plan; choose another path", path);
    return PARTREAD_OK;
}

/* *path is absolute, since the command may change its folder. */
static partread_status save(const arguments *args, const char *plan, char **path, partread_error *err)
{
    const char *given = arguments_value(args, "plan");
    g_autofree char *temporary = g_build_filename(g_get_tmp_dir(), "partread-plan-XXXXXX.json", NULL);
    const int fd = given == NULL ? g_mkstemp(temporary) : -1;
    int code = given == NULL && fd < 0 ? errno : 0;
    char why[128];

    if (fd >= 0)
        close(fd);
    if (code == 0) {
        *path = g_canonicalize_filename(given != NULL ? given : temporary, NULL);
        code = save_text(args, *path, plan);
    }
    return code == 0 ? PARTREAD_OK
                     : call_fail(err, code == EIO ? PARTREAD_ERR_SYSTEM : PARTREAD_ERR_INPUT,
                                 "could not save the plan (%s); give another path with --plan",
                                 call_reason(code, why));
}

/* The command gets the signals as this process was given them. Returns 0 or an errno value. */
static int start(const char *const *program, const char *path, const char *plan, const sigset_t *mask,
                 pid_t *child)
{
    json_auto_t *json = json_loads(plan, 0, NULL);
    g_autofree char *count =
        g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(json_object_get(json, "node_count")));
    g_auto(GStrv) variables = g_environ_setenv(g_environ_setenv(g_get_environ(), "PARTREAD_PLAN", path, TRUE),
                                               "PARTREAD_SLICES", count, TRUE);
    posix_spawnattr_t attributes;
    sigset_t ignored;

    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    sigaddset(&ignored, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int code = posix_spawnp(child, program[0], NULL, &attributes, (char *const *)program, variables);
    posix_spawnattr_destroy(&attributes);
    return code;
}

/* Passes signals on, but not a terminal's, which reach the command by themselves. */
static int await(pid_t child, const sigset_t *signals)
{
    siginfo_t info;
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        const int number = sigwaitinfo(signals, &info);
        if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
            kill(child, number);
    }
    return WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Returns the signal that came, or 0. */
static int make_plan(partread_run *run, console *screen, char **plan, partread_error *err)
{
    watcher *guard = watcher_start(run, NULL, err);
    size_t slice_count = 0;

    if (guard == NULL)
        return 0;
    partread_run_set_log(run, console_log, screen);
    partread_run_hold(run, plan, &slice_count, NULL, err);
    const int caught = watcher_stop(guard);
    if (caught != 0)
        err->status = PARTREAD_ERR_CANCELLED;
    return caught;
}

int hold_command(const arguments *args, console *screen)
{
    const char *given = arguments_value(args, "plan");
    g_autoptr(partread_request) request = partread_request_new();
    g_autofree char *path = NULL;
    partread_error err = {0};
    char *plan = NULL, why[128];
    sigset_t signals, mask;
    pid_t child = 0;
    int code = 0;

    if (call_fill_request(args, request, &err) != PARTREAD_OK ||
        (given != NULL && check_path(given, &err) != PARTREAD_OK))
        return call_conclude(screen, &err, 0);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    /* Where it is ignored, the command's exit code would be lost. */
    (void)signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &signals, &mask);

    g_autoptr(partread_run) run = partread_run_new(request);
    const int caught = make_plan(run, screen, &plan, &err);
    if (err.status == PARTREAD_OK && save(args, plan, &path, &err) == PARTREAD_OK) {
        const int failure = start(args->program, path, plan, &mask, &child);
        if (failure == 0)
            code = await(child, &signals);
        else
            call_fail(&err, PARTREAD_ERR_INPUT,
                      "could not run the command after --: %s; for a shell's line, write -- sh -c 'LINE'",
                      call_reason(failure, why));
    }
    if (given == NULL && path != NULL)
        unlink(path);
    partread_free(plan);
    return err.status == PARTREAD_OK ? code : call_conclude(screen, &err, caught);
}
