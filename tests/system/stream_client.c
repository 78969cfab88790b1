/* stream_client.c - a program that uses the installed library as a test tells it to.
 *
 * Each line of input is a command, and gets one line back: "ok ..." or "error CODE MESSAGE". The first
 * column of each row, a whole number, is appended to the file "ids". */
#include <dirent.h>
#include <inttypes.h>
#include <locale.h>
#include <partread.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4 };

static partread_request *request;
static partread_run *run, *holder;
static struct ArrowArrayStream stream;
static partread_error err;
static FILE *ids;
static pthread_t background;

static void reply(partread_status status)
{
    if (status == PARTREAD_OK)
        puts("ok");
    else
        printf("error %d %s\n", status, err.message);
}

/* Takes json. */
static void reply_json(char *json)
{
    for (char *c = json; (c = strchr(c, '\n')) != NULL;)
        *c = ' ';
    printf("ok %s\n", json);
    partread_free(json);
}

static int take(struct ArrowArrayStream *from, long batches, FILE *to, int64_t *rows)
{
    struct ArrowSchema schema;
    struct ArrowArray batch;
    int code = from->get_schema(from, &schema);
    const int is_wide = schema.children[0]->format[0] == 'l';

    schema.release(&schema);
    while (batches-- != 0 && (code = from->get_next(from, &batch)) == 0 && batch.release != NULL) {
        const void *values = batch.children[0]->buffers[1];
        for (int64_t n = 0; to != NULL && n < batch.length; n++)
            (void)fprintf(to, "%" PRId64 "\n",
                          is_wide ? ((const int64_t *)values)[n] : ((const int32_t *)values)[n]);
        *rows += batch.length;
        batch.release(&batch);
    }
    return code;
}

static void take_and_reply(long batches)
{
    int64_t rows = 0;
    const int code = take(&stream, batches, ids, &rows);

    (void)fflush(ids);
    if (code == 0)
        printf("ok %" PRId64 "\n", rows);
    else
        printf("error %d %s\n", code, stream.get_last_error(&stream));
}

static void *take_all(void *unused)
{
    take_and_reply(-1);
    return unused;
}

/* The run is freed first, which its stream must survive. */
static void *count_alone(void *rows)
{
    partread_run *own = partread_run_new(request);
    struct ArrowArrayStream own_stream;
    partread_error failure;
    const partread_status status = partread_run_stream(own, &own_stream, &failure);

    partread_run_free(own);
    if (status == PARTREAD_OK) {
        if (take(&own_stream, -1, NULL, rows) != 0)
            *(int64_t *)rows = -1;
        own_stream.release(&own_stream);
    }
    return NULL;
}

static void count_together(void)
{
    pthread_t threads[THREADS];
    int64_t rows[THREADS] = {0};

    for (size_t n = 0; n < THREADS; n++)
        pthread_create(&threads[n], NULL, count_alone, &rows[n]);
    printf("ok");
    for (size_t n = 0; n < THREADS; n++) {
        pthread_join(threads[n], NULL);
        printf(" %" PRId64, rows[n]);
    }
    puts("");
}

static void start_run(void)
{
    if (stream.release != NULL)
        stream.release(&stream);
    partread_run_free(run);
    run = request != NULL ? partread_run_new(request) : NULL;
}

static void hold(void)
{
    char *plan = NULL;
    size_t count = 0;

    partread_run_free(holder);
    holder = partread_run_new(request);
    const partread_status status = partread_run_hold(holder, &plan, &count, NULL, &err);
    if (status == PARTREAD_OK)
        reply_json(plan);
    else
        reply(status);
}

/* All of the process that the library might change or leave behind. */
static void describe_process(void)
{
    DIR *folder = opendir("/proc/self/fd");
    sigset_t blocked;
    int files = 0;

    while (folder != NULL && readdir(folder) != NULL)
        files++;
    if (folder != NULL)
        closedir(folder);
    printf("ok %.1f, %d files, signals", 0.5, files);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        printf(" %d%d", action.sa_handler != SIG_DFL, sigismember(&blocked, number));
    }
    puts("");
}

static void obey(const char *command, char *rest)
{
    char *text = rest;

    if (strcmp(command, "set") == 0) {
        const char *name = strsep(&text, " ");
        reply(partread_request_set(request, name, text, &err));
    } else if (strcmp(command, "new") == 0) {
        start_run();
        reply(PARTREAD_OK);
    } else if (strcmp(command, "use") == 0) {
        const size_t slice = strtoul(rest, &text, 10);
        reply(partread_run_use_plan(run, text, strlen(text), slice, &err));
    } else if (strcmp(command, "stream") == 0) {
        reply(partread_run_stream(run, &stream, &err));
    } else if (strcmp(command, "read") == 0) {
        reply(partread_run_read(run, &err));
    } else if (strcmp(command, "take") == 0) {
        take_and_reply(strtol(rest, NULL, 10));
    } else if (strcmp(command, "cancel") == 0) {
        pthread_create(&background, NULL, take_all, NULL);
        partread_run_cancel(run);
        pthread_join(background, NULL);
    } else if (strcmp(command, "release") == 0) {
        stream.release(&stream);
        reply(PARTREAD_OK);
    } else if (strcmp(command, "summary") == 0) {
        reply_json(partread_run_summary_json(run));
    } else if (strcmp(command, "hold") == 0) {
        hold();
    } else if (strcmp(command, "let-go") == 0) {
        partread_run_free(holder);
        holder = NULL;
        reply(PARTREAD_OK);
    } else if (strcmp(command, "together") == 0) {
        count_together();
    } else if (strcmp(command, "process") == 0) {
        describe_process();
    } else {
        abort();
    }
}

int main(void)
{
    char *line = NULL;
    size_t room = 0;

    ids = fopen("ids", "a");
    if (ids == NULL || setlocale(LC_ALL, "") == NULL)
        return EXIT_FAILURE;
    request = partread_request_new();
    while (getline(&line, &room, stdin) > 0) {
        char *rest = line;
        line[strcspn(line, "\n")] = '\0';
        const char *command = strsep(&rest, " ");
        obey(command, rest != NULL ? rest : line + strlen(line));
        (void)fflush(stdout);
    }
    free(line);
    partread_request_free(request);
    request = NULL;
    start_run();
    partread_run_free(holder);
    return fclose(ids);
}
