#include "plan/split/program.h"

#include "base/error.h"
#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECRET_NAME "PASS|SECRET|.PWD$(?<!^OLDPWD)"
#define SECRET_VALUE "://[^/]*:.*@|(password|passwd|pwd)\\s*="
#define PASSWORD "://[^:/]*:(.+)@|(?:password|pwd)\\s*=\\s*\\{?([^;&}]+)"

enum { INPUT, OUTPUT, COMPLAINTS, PIPES };
enum { DEFAULT_SILENCE_SECONDS = 300, POLL_MILLISECONDS = 50, KEPT_COMPLAINTS = 500, READ_BYTES = 64 * 1024 };

char *program_source_name(const char *source)
{
    g_autoptr(GUri) url =
        strstr(source, "://") != NULL ? g_uri_parse(source, G_URI_FLAGS_HAS_PASSWORD, NULL) : NULL;
    const char *at = strchr(source, '@');

    if (url != NULL && (at == NULL || (g_uri_get_user(url) != NULL && at == strrchr(source, '@'))))
        return g_uri_to_string_partial(url, G_URI_HIDE_PASSWORD | G_URI_HIDE_QUERY | G_URI_HIDE_FRAGMENT);
    if (strchr(source, ':') == NULL || g_str_has_prefix(source, "sqlite:") ||
        g_str_has_prefix(source, "env:"))
        return g_strdup(source);
    return g_strndup(source, strcspn(source, ":"));
}

static bool gives_away(const char *given, const char *name, const char *value)
{
    g_autoptr(GRegex) pattern = g_regex_new(PASSWORD, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *variable = given != NULL && g_str_has_prefix(given, "env:") ? given + strlen("env:") : NULL;
    const char *source = variable != NULL ? g_getenv(variable) : given;

    if (g_strcmp0(variable, name) == 0)
        return true;
    if (source == NULL || !g_regex_match(pattern, source, 0, &match))
        return false;
    g_autofree char *password = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
    g_autofree char *decoded = g_uri_unescape_string(password, NULL);
    return strcmp(value, password) == 0 || g_strcmp0(value, decoded) == 0;
}

static GStrv safe_environment(const read_spec *spec)
{
    g_auto(GStrv) names = g_listenv();
    GStrv kept = g_get_environ();

    for (char **name = names; *name != NULL; name++) {
        const char *value = g_getenv(*name);
        if (value == NULL || g_regex_match_simple(SECRET_NAME, *name, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
            g_regex_match_simple(SECRET_VALUE, value, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
            gives_away(spec->connection.source.url, *name, value) ||
            gives_away(spec->connection.target.url, *name, value))
            kept = g_environ_unsetenv(kept, *name);
    }
    return kept;
}

/* In a group of its own, so that its children end with it. */
static void prepare_child(G_GNUC_UNUSED void *context)
{
    sigset_t none;

    setpgid(0, 0);
    (void)signal(SIGPIPE, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

typedef struct {
    GPid id;
    struct pollfd pipes[PIPES];
    const char *unsent;
    GString *texts[PIPES];
} child;

static void serve_pipe(child *c, size_t n)
{
    char block[READ_BYTES];
    const ssize_t size = n == INPUT ? write(c->pipes[n].fd, c->unsent, strlen(c->unsent))
                                    : read(c->pipes[n].fd, block, sizeof block);

    if (size > 0 && n == INPUT)
        c->unsent += size;
    else if (size > 0)
        g_string_append_len(c->texts[n], block, size);
    if (n == COMPLAINTS && c->texts[n]->len > KEPT_COMPLAINTS)
        g_string_erase(c->texts[n], 0, (gssize)(c->texts[n]->len - KEPT_COMPLAINTS));
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR) || (n == INPUT && *c->unsent == '\0')) {
        close(c->pipes[n].fd);
        c->pipes[n].fd = -1;
    }
}

/* Leaves it unreaped, so that its group's number is still its own. */
static partread_status await_child(const program_call *call, child *c, siginfo_t *end, partread_error *err)
{
    const double allowed =
        call->spec->connection.timeout > 0 ? call->spec->connection.timeout : DEFAULT_SILENCE_SECONDS;
    gint64 heard = g_get_monotonic_time();

    for (;;) {
        const bool is_open = c->pipes[OUTPUT].fd >= 0 || c->pipes[COMPLAINTS].fd >= 0;
        if (!is_open && waitid(P_PID, (id_t)c->id, end, WEXITED | WNOHANG | WNOWAIT) != 0)
            return error_system(err, PARTREAD_CAUSE_OTHER, "could not be waited for: %s", g_strerror(errno));
        if (end->si_pid != 0)
            return PARTREAD_OK;
        const int ready = poll(c->pipes, PIPES, is_open ? POLL_MILLISECONDS : 1);
        heard = ready > 0 && c->pipes[OUTPUT].revents != 0 ? g_get_monotonic_time() : heard;
        for (size_t n = 0; ready > 0 && n < PIPES; n++) {
            if (c->pipes[n].revents != 0)
                serve_pipe(c, n);
        }
        if (call->is_stopping(call->context))
            return error_cancelled(err);
        if (c->texts[OUTPUT]->len > LIMIT_PLAN_BYTES)
            return error_input(err, "printed more than the limit of %d MiB; ask for more --slices",
                               LIMIT_PLAN_BYTES >> 20);
        if ((double)(g_get_monotonic_time() - heard) > allowed * G_USEC_PER_SEC)
            return error_system(err, PARTREAD_CAUSE_TIMEOUT, "printed nothing for %g s; see --timeout",
                                allowed);
    }
}

static partread_status read_answer(const child *c, const siginfo_t *end, json_t **answer, partread_error *err)
{
    json_error_t fault;

    if (end->si_code != CLD_EXITED || end->si_status != 0)
        return error_input(err, "%s %d",
                           end->si_code == CLD_EXITED ? "failed with exit code" : "was ended by signal",
                           end->si_status);
    json_t *whole = json_loadb(c->texts[OUTPUT]->str, c->texts[OUTPUT]->len, 0, &fault);
    if (whole == NULL)
        return error_input(err, "printed bad JSON (line %d: %s)", fault.line, fault.text);
    json_t *rows = json_is_array(whole) ? whole : json_object_get(whole, "bucketRows");
    *answer = json_is_array(rows) ? json_incref(rows) : NULL;
    json_decref(whole);
    return *answer != NULL ? PARTREAD_OK
                           : error_input(err, "printed JSON that is no array, and has no bucketRows");
}

partread_status program_ask(const program_call *call, const json_t *question, json_t **answer,
                            partread_error *err)
{
    g_autofree char *path = g_find_program_in_path(call->spec->split.program);
    g_auto(GStrv) environment = safe_environment(call->spec);
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) complaints = g_string_new(NULL);
    g_autoptr(GError) refusal = NULL;
    child c = {.pipes = {{.events = POLLOUT}, {.events = POLLIN}, {.events = POLLIN}},
               .texts = {NULL, output, complaints}};
    siginfo_t end = {0};

    if (path == NULL)
        return error_input(
            err, "is not a program that you may run; give a path such as ./split.py, with no arguments");
    if (!g_spawn_async_with_pipes(NULL, (char *[]){path, NULL}, environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                  prepare_child, NULL, &c.id, &c.pipes[INPUT].fd, &c.pipes[OUTPUT].fd,
                                  &c.pipes[COMPLAINTS].fd, &refusal))
        return error_input(err, "could not be started: %s", refusal->message);
    char *input = json_dumps(question, 0);
    c.unsent = input;
    fcntl(c.pipes[INPUT].fd, F_SETFL, O_NONBLOCK);

    partread_status status = await_child(call, &c, &end, err);
    if (status != PARTREAD_OK)
        kill(-c.id, SIGKILL);
    while (waitpid(c.id, NULL, 0) < 0 && errno == EINTR)
        continue;
    for (size_t n = 0; n < PIPES; n++) {
        if (c.pipes[n].fd >= 0)
            close(c.pipes[n].fd);
    }
    free(input);
    status = status == PARTREAD_OK ? read_answer(&c, &end, answer, err) : status;
    if (status == PARTREAD_OK || complaints->len == 0)
        return status;
    g_autofree char *said = g_utf8_make_valid(complaints->str, (gssize)complaints->len);
    return error_hint(err, "its standard error: %s", g_strstrip(g_strdelimit(said, "\r\n\033", ' ')));
}
