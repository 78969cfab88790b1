#include "command.h"

#include "oracle.h"
#include "scratch.h"

#include <errno.h>
#include <unistd.h>

#define OWN_OUTPUT "stdout.txt"
#define NO_SYNC " --target-setup PRAGMA synchronous = OFF"

/* SQLite's driver takes all of faulty:/shop.db for a path, so faulty: is a link to the working folder. */
static char *through_plugin(const char *database)
{
    ck_assert(symlink(".", "faulty:") == 0 || errno == EEXIST);
    return g_strconcat("faulty:/", database, NULL);
}

static partread_status set_ends(partread_request *request, const char *text, partread_error *err)
{
    g_auto(GStrv) ends = g_strsplit(text, " ", 2);
    partread_status status = PARTREAD_OK;

    for (size_t n = 0; ends[n] != NULL && status == PARTREAD_OK; n++) {
        g_autofree char *end = g_str_has_suffix(ends[n], ".db") ? through_plugin(ends[n]) : g_strdup(ends[n]);
        status = partread_request_set(request, n == 0 ? "source" : "target", end, err);
    }
    return status;
}

static partread_status make_run(const char *line, partread_run **run, partread_error *err)
{
    g_auto(GStrv) parts = g_regex_split_simple(" +--(?=[a-z])| +$", line, G_REGEX_RAW, 0);
    partread_request *request = partread_request_new();
    partread_status status = set_ends(request, parts[0], err);

    g_setenv("PARTREAD_PLUGIN_PATH", BUILD_DIR "/tests/unit/.libs", TRUE);
    ck_assert_int_eq(partread_request_set(request, "templates", SOURCE_DIR "/templates", err), PARTREAD_OK);
    for (char **flag = parts + 1; *flag != NULL && **flag != '\0' && status == PARTREAD_OK; flag++) {
        g_auto(GStrv) pair = g_strsplit(*flag, " ", 2);
        status = partread_request_set(request, pair[0], pair[1] != NULL ? pair[1] : "true", err);
    }
    *run = status == PARTREAD_OK ? partread_run_new(request) : NULL;
    partread_request_free(request);
    return status;
}

static void note_warning(void *warnings, partread_log_level level, const char *message)
{
    if (level == PARTREAD_LOG_WARNING)
        g_string_append_printf(warnings, "%s\n", message);
}

static int note_difference(void *lines, const char *json)
{
    g_string_append_printf(lines, "%s\n", json);
    return 0;
}

static void call(const char *command, partread_run *run, outcome *self, GString *text)
{
    char *script = NULL, *json = NULL;

    partread_run_set_log(run, note_warning, self->warnings);
    if (g_str_equal(command, "read"))
        self->status = partread_run_read(run, &self->error);
    else if (g_str_equal(command, "copy"))
        self->status = partread_run_copy(run, &self->error);
    else if (g_str_equal(command, "verify"))
        self->status = partread_run_verify(run, note_difference, text, &self->error);
    else if (g_str_equal(command, "plan"))
        self->status = partread_run_plan(run, &json, &self->error);
    else if (g_str_equal(command, "ddl"))
        self->status = partread_run_ddl(run, &script, &self->error);
    else
        ck_abort_msg("%s is no command", command);
    if (!g_str_equal(command, "plan") && !g_str_equal(command, "ddl"))
        json = partread_run_summary_json(run);
    self->json = json != NULL ? json_loads(json, 0, NULL) : NULL;
    g_string_append(text, script != NULL ? script : "");
    partread_free(json);
    partread_free(script);
}

/* Takes the line. */
static outcome *try_line(char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 2);
    const gboolean prints_rows = g_str_equal(words[0], "read") && strstr(line, " --output ") == NULL;
    g_autofree char *rest = g_strconcat(words[1], prints_rows ? " --output " OWN_OUTPUT : "",
                                        g_str_equal(words[0], "copy") ? NO_SYNC : "", NULL);
    g_autoptr(partread_run) run = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    outcome *self = g_new0(outcome, 1);

    self->line = line;
    self->warnings = g_string_new(NULL);
    self->status = make_run(rest, &run, &self->error);
    if (self->status == PARTREAD_OK)
        call(words[0], run, self, text);
    self->text = prints_rows && self->status == PARTREAD_OK ? scratch_read(OWN_OUTPUT) : g_strdup(text->str);
    self->rows = strchr(self->text, '\n') != NULL ? strchr(self->text, '\n') + 1 : "";
    return self;
}

static outcome *run_line(char *line)
{
    outcome *self = try_line(line);

    ck_assert_msg(self->status == PARTREAD_OK, "%s: %s", line, self->error.message);
    return self;
}

/* Declares line, from the arguments after format. */
#define FORMAT_LINE()                                                                                        \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    g_autofree char *line = g_strdup_vprintf(format, arguments);                                             \
    va_end(arguments)

outcome *command_try(const char *format, ...)
{
    FORMAT_LINE();
    return try_line(g_steal_pointer(&line));
}

outcome *command_run(const char *format, ...)
{
    FORMAT_LINE();
    return run_line(g_steal_pointer(&line));
}

void command_do(const char *format, ...)
{
    FORMAT_LINE();
    outcome_free(run_line(g_steal_pointer(&line)));
}

void command_refused(const char *words, const char *format, ...)
{
    FORMAT_LINE();
    g_autoptr(outcome) got = try_line(g_steal_pointer(&line));

    ck_assert_msg(got->status == PARTREAD_ERR_INPUT, "%s: status %d: %s%.300s", got->line, got->status,
                  got->error.message, got->text);
    assert_contains(got->line, got->error.message, words);
}

partread_run *command_new_run(const char *format, ...)
{
    FORMAT_LINE();
    partread_run *run = NULL;
    partread_error err = {0};

    ck_assert_msg(make_run(line, &run, &err) == PARTREAD_OK, "%s: %s", line, err.message);
    return run;
}

static const json_t *member(const outcome *self, const char *name, json_type type)
{
    const json_t *value = json_object_get(self->json, name);

    ck_assert_msg(value != NULL && json_typeof(value) == type, "%s: no member %s", self->line, name);
    return value;
}

const char *outcome_text(const outcome *self, const char *name)
{
    return json_string_value(member(self, name, JSON_STRING));
}

int64_t outcome_number(const outcome *self, const char *name)
{
    return json_integer_value(member(self, name, JSON_INTEGER));
}

size_t outcome_length(const outcome *self, const char *name)
{
    return json_array_size(member(self, name, JSON_ARRAY));
}

void outcome_free(outcome *self)
{
    g_free(self->line);
    g_free(self->text);
    json_decref(self->json);
    g_string_free(self->warnings, TRUE);
    g_free(self);
}
