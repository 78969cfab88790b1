#include "base/options/request.h"
#include "base/store/store.h"
#include "rows/format/manifest.h"
#include "sink/files/sink.h"
#include "suites.h"
#include "support/options.h"

#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#define OK(call) ck_assert_msg((call) == PARTREAD_OK, "%s: %s", #call, err.message)
#define REFUSED(call, text)                                                                                  \
    ck_assert_msg((call) == PARTREAD_ERR_INPUT && strstr(err.message, text) != NULL, "%s: %s", #call,        \
                  err.message)

static _Thread_local partread_error err;
static char *scratch;

typedef struct {
    partread_request *request;
    output_spec *spec;
    row_sink *out;
    json_t *outputs;
} opened;

static output_spec spec_of(const partread_request *request)
{
    output_spec spec = request_output_spec(request, &request->query);

    spec.fingerprint = spec.key != NULL ? g_str_hash(spec.key) : 0;
    return spec;
}

static void enter_scratch(void)
{
    scratch = g_dir_make_tmp(NULL, NULL);
    ck_assert_int_eq(chdir(scratch), 0);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

static void leave_scratch(void)
{
    ck_assert_int_eq(nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    g_free(scratch);
}

static void put_file(const char *path, const char *text)
{
    ck_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
}

static void assert_file(const char *path, const char *expected)
{
    g_autofree char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    ck_assert_pstr_eq(text, expected);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void assert_listing(const char *path, const char *expected)
{
    g_autoptr(store) parent = NULL;
    g_autofree char *name = NULL;
    g_auto(GStrv) names = NULL;

    ck_assert(store_locate(path, false, &parent, &name) == 0 && store_list(parent, name, &names) == 0);
    qsort(names, g_strv_length(names), sizeof *names, compare_names);
    g_autofree char *listing = g_strjoinv(" ", names);
    ck_assert_str_eq(listing, expected);
}

static partread_status try_open(const char *options)
{
    partread_request *request = options_request(options);
    row_sink *out = NULL;
    const output_spec spec = spec_of(request);
    const partread_status status = output_sink_open(&spec, &out, &err);

    if (out != NULL)
        out->type->free(out);
    partread_request_free(request);
    return status;
}

static opened begin(const char *options)
{
    opened o = {.request = options_request(options), .outputs = json_array()};

    const output_spec spec = spec_of(o.request);
    o.spec = g_memdup2(&spec, sizeof spec);
    OK(output_sink_open(o.spec, &o.out, &err));
    OK(o.out->type->begin(o.out, (column_list){&(partread_column){.name = "h"}, 1}, &err));
    return o;
}

static void end(opened o)
{
    o.out->type->free(o.out);
    json_decref(o.outputs);
    g_free(o.spec);
    partread_request_free(o.request);
}

static partread_status put(opened o, uint32_t slice, const char *line)
{
    return o.out->type->write(o.out, slice, &(chunk){line, strlen(line), 1}, &err);
}

/* Publishes the slices from 0 to count - 1. */
static partread_status publish(opened o, uint32_t count)
{
    output_slice slices[8];

    for (uint32_t n = 0; n < count; n++) {
        slices[n] = (output_slice){n, o.spec->node.slice + n, NULL};
        OK(o.out->type->end_slice(o.out, n, true, &err));
    }
    return o.out->type->prepare(o.out, slices, count, &err) == PARTREAD_OK
               ? o.out->type->commit(o.out, o.outputs, &err)
               : err.status;
}

static void write_whole(const char *options, const char *line)
{
    const opened o = begin(options);

    OK(put(o, 0, line));
    OK(publish(o, 1));
    end(o);
}

static const struct {
    const char *options, *path, *ending;
} formats[] = {
    {"", NULL, "csv"},
    {"", "a.TSV.GZ", "tsv.gz"},
    {"", "a.tsv/b.txt", "csv"},
    {"", "a.zst", "csv.zst"},
    {"format=tsv", "a.csv.gz", "tsv.gz"},
    {"format=csv.zst", "a.parquet", "csv.zst"},
    {"", "a.Parquet", "parquet"},
    {"", "a.parquet.gz", NULL},
    {"", "a.orc", NULL},
    {"compression=zstd", "a.csv", NULL},
    {"no-header=true", "a.jsonl", NULL},
    {"types=a:text", "a.tsv", NULL},
    {"", "a.ndjson.gz", "jsonl.gz"},
    {"", "a.db", NULL},
    {"", "a.xlsx", NULL},
    {"", "a.csv.xz", NULL},
    {"format=arrow-stream", NULL, "arrows"},
    {"format=csv.gz", "a.csv.zst", NULL},
    {"null=a,b", NULL, NULL},
};

START_TEST(the_format_follows_the_ending_and_the_flag)
{
    partread_request *request = options_request(formats[_i].options);
    output_format format;
    const output_spec spec = spec_of(request);
    const partread_status status = format_choose(&spec, formats[_i].path, &format, &err);

    ck_assert_pstr_eq(status == PARTREAD_OK ? format.ending : NULL, formats[_i].ending);
    partread_request_free(request);
}
END_TEST

START_TEST(a_file_is_replaced_at_publish_through_its_link_and_keeps_its_mode)
{
    struct stat status;

    put_file("real", "old");
    ck_assert(chmod("real", 0640) == 0 && symlink("real", "link") == 0);
    opened o = begin("output=link");
    OK(put(o, 0, "dropped\n"));
    end(o);

    o = begin("output=link");
    OK(put(o, 0, "a\n"));
    assert_file("real", "old");
    OK(publish(o, 2));
    g_autoptr(json_t) expected = json_pack("[{sssi}]", "name", "link", "rows", 1);
    ck_assert(json_equal(o.outputs, expected));
    end(o);

    assert_file("real", "h\na\n");
    ck_assert(stat("real", &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_listing(".", "link real");
}
END_TEST

START_TEST(a_dangling_link_is_followed)
{
    ck_assert(mkdir("d", 0777) == 0 && symlink("real", "d/link") == 0);
    write_whole("output=d/link", "a\n");
    assert_file("d/real", "h\na\n");
}
END_TEST

static const struct {
    const char *options, *path, *text;
} retractions[] = {
    {"output=out", "out", "h\nb1\nb2\na3\nb3\n"},
    {"output=out/", "out/part-00000.csv", "h\na3\n"},
};

START_TEST(retracted_rows_and_those_before_a_restart_are_gone)
{
    const opened o = begin(retractions[_i].options);

    OK(put(o, 5, "a long row from before the restart\n"));
    OK(o.out->type->end_slice(o.out, 5, true, &err));
    OK(o.out->type->begin(o.out, (column_list){&(partread_column){.name = "h"}, 1}, &err));
    OK(put(o, 0, "a1\n"));
    OK(put(o, 1, "b1\n"));
    OK(put(o, 0, "a2\n"));
    OK(put(o, 2, "c1\n"));
    OK(put(o, 1, "b2\n"));
    OK(o.out->type->end_slice(o.out, 0, false, &err));
    OK(put(o, 0, "a3\n"));
    OK(put(o, 1, "b3\n"));
    OK(put(o, 2, "c2\n"));
    ck_assert_int_eq(publish(o, 2), PARTREAD_ERR_SYSTEM);
    OK(o.out->type->end_slice(o.out, 2, false, &err));
    OK(publish(o, 2));
    end(o);
    assert_file(retractions[_i].path, retractions[_i].text);
}
END_TEST

enum { WRITERS = 4, LINES = 2000 };

typedef struct {
    opened to;
    uint32_t slice;
} writer;

static void *write_twice(void *context)
{
    const writer *self = context;
    const char line[] = {(char)('0' + self->slice), '\n', '\0'};

    for (int n = 0; n < 2 * LINES; n++) {
        if (n == LINES)
            self->to.out->type->end_slice(self->to.out, self->slice, false, &err);
        put(self->to, self->slice, n < LINES ? "retracted\n" : line);
    }
    return NULL;
}

START_TEST(threads_write_and_retract_at_once)
{
    const opened o = begin("output=out no-header=true");
    pthread_t threads[WRITERS];
    writer writers[WRITERS];

    for (uint32_t n = 0; n < WRITERS; n++) {
        writers[n] = (writer){o, n};
        pthread_create(&threads[n], NULL, write_twice, &writers[n]);
    }
    for (size_t n = 0; n < WRITERS; n++)
        pthread_join(threads[n], NULL);
    OK(publish(o, WRITERS));
    end(o);

    g_autofree char *text = NULL;
    size_t size = 0, counts[256] = {0};
    ck_assert(g_file_get_contents("out", &text, &size, NULL) && size == 2 * WRITERS * LINES);
    for (size_t n = 0; n < size; n += 2)
        counts[(uint8_t)text[n]]++;
    for (size_t n = 0; n < WRITERS; n++)
        ck_assert_uint_eq(counts['0' + n], LINES);
}
END_TEST

START_TEST(bad_paths_are_the_users_error)
{
    put_file("q.sql", "SELECT 1");
    ck_assert_int_eq(symlink("loop", "loop"), 0);
    REFUSED(try_open("output=missing/out.csv"), "no such file");
    REFUSED(try_open("output=missing/out/"), "no such file");
    REFUSED(try_open("output=q.sql/"), "not a directory");
    REFUSED(try_open("output=loop"), "symbolic links");
    REFUSED(try_open("output=."), "working folder");
    REFUSED(try_open("output=/dev/fd/999"), "bad file descriptor");
    REFUSED(try_open("query-file=q.sql output=./q.sql"), "query file itself");
    REFUSED(try_open("source=sqlite:q.sql output=q.sql"), "source itself");
    REFUSED(try_open("source=odbc:Driver=SQLite3;DATABASE={q.sql};Timeout=1 output=q.sql"), "source itself");
    REFUSED(try_open("source=csv:. match=sql output=q.sql"), "one of the source's files");
    assert_listing(".", "loop q.sql");
}
END_TEST

START_TEST(no_room_is_the_systems_error)
{
    g_autofree char *large = g_strnfill(2 << 20, '\n');
    struct rlimit limit;

    ck_assert(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = 1 << 20;
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
    const opened o = begin(retractions[_i].options);
    ck_assert_int_eq(put(o, 0, large), PARTREAD_ERR_SYSTEM);
    end(o);
    assert_listing(".", "");
}
END_TEST

START_TEST(a_folder_has_a_file_for_each_slice_and_replaces_the_earlier_one)
{
    opened o = begin("output=out/");
    OK(put(o, 2, "a\n"));
    assert_file("out/part-00002.csv", NULL);
    OK(publish(o, 3));
    end(o);
    assert_listing("out", "_manifest.json part-00000.csv part-00001.csv part-00002.csv");
    assert_file("out/part-00001.csv", "h\n");

    g_autoptr(json_t) manifest = json_load_file("out/_manifest.json", 0, NULL);
    g_autoptr(json_t) entry =
        json_pack("{sssisiso}", "name", "part-00002.csv", "rows", 1, "bytes", 4, "checksum",
                  json_sprintf("xxh64:%016llx", (unsigned long long)XXH64("h\na\n", 4, 0)));
    ck_assert(json_equal(json_array_get(json_object_get(manifest, "files"), 2), entry));

    write_whole("output=out format=tsv", "b\n");
    assert_listing("out", "_manifest.json part-00000.tsv");
    assert_listing(".", "out/");
}
END_TEST

START_TEST(a_folder_that_holds_anything_else_is_refused)
{
    write_whole("output=out/", "a\n");
    const opened o = begin("output=out/");
    put_file("out/notes", "mine");
    REFUSED(publish(o, 1), "notes");
    end(o);
    REFUSED(try_open("output=out/"), "notes");
    assert_file("out/part-00000.csv", "h\na\n");

    ck_assert_int_eq(unlink("out/notes"), 0);
    put_file("out/_manifest.json", "{\"version\": 1, \"files\": [{\"name\": \"part-00000.csv\"}]}");
    REFUSED(try_open("output=out/"), "not from a partread output");
    assert_listing(".", "out/");
}
END_TEST

START_TEST(only_a_killed_runs_staging_is_swept)
{
    const opened live = begin("output=live/");
    OK(put(live, 0, "a\n"));

    const pid_t child = fork();
    if (child == 0) {
        put(begin("output=killed/"), 0, "b\n");
        (void)raise(SIGKILL);
    }
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
    write_whole("output=next", "c\n");
    OK(publish(live, 1));
    end(live);
    assert_listing(".", "live/ next");
    assert_file("live/part-00000.csv", "h\na\n");
}
END_TEST

static void *run_node(void *options)
{
    write_whole(options, "a\n");
    return NULL;
}

static bool is_complete(json_int_t rows)
{
    g_autoptr(json_t) manifest = json_load_file("out/_manifest.json", 0, NULL);

    ck_assert_int_eq(json_integer_value(json_object_get(manifest, "rows")), rows);
    return json_is_true(json_object_get(manifest, "complete"));
}

START_TEST(nodes_share_a_folder)
{
    char options[WRITERS][64];
    pthread_t threads[WRITERS];

    for (int n = 0; n < WRITERS; n++) {
        g_snprintf(options[n], sizeof options[n], "output=out/ slices=5 slice=%d", n);
        pthread_create(&threads[n], NULL, run_node, options[n]);
    }
    for (size_t n = 0; n < WRITERS; n++)
        pthread_join(threads[n], NULL);
    ck_assert(!is_complete(4));
    write_whole("output=out/ slices=5 slice=4", "a\n");
    write_whole("output=out/ slices=5 slice=1", "again\n");
    ck_assert(is_complete(5));
    assert_file("out/part-00001.csv", "h\nagain\n");
    assert_listing("out", "_manifest.json part-00000.csv part-00001.csv part-00002.csv part-00003.csv "
                          "part-00004.csv");

    REFUSED(try_open("output=out/ slices=4 slice=1"), "same options");
    REFUSED(try_open("output=out/ slices=5 slice=1 format=tsv"), "same options");
    REFUSED(try_open("output=out/ slices=5 slice=1 key=other"), "same options");
    assert_listing(".", "out/");
}
END_TEST

/* A pipe for kind 0, and a socket for 1. */
static opened begin_stream(int kind, int ends[2])
{
    char options[32];

    ck_assert_int_eq(kind == 0 ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    g_snprintf(options, sizeof options, "output=/dev/fd/%d", ends[1]);
    return begin(options);
}

START_TEST(a_stream_gets_its_header_late_and_takes_nothing_back)
{
    int ends[2];
    char text[16] = {0};
    const opened o = begin_stream(_i, ends);

    ck_assert_int_eq(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 0), 0);
    ck_assert(o.out->type->can_restart(o.out));
    OK(put(o, 0, "a\n"));
    ck_assert(!o.out->type->can_restart(o.out) && !o.out->type->can_retract(o.out, 0) &&
              o.out->type->can_retract(o.out, 1));
    ck_assert_int_eq(read(ends[0], text, sizeof text - 1), 4);
    ck_assert_str_eq(text, "h\na\n");
    ck_assert_int_eq(fcntl(ends[1], F_GETFL) & O_NONBLOCK, 0);

    close(ends[0]);
    ck_assert_int_eq(put(o, 0, "b\n"), PARTREAD_ERR_SYSTEM);
    ck_assert_int_eq(err.cause, PARTREAD_CAUSE_CLOSED_PIPE);
    end(o);
}
END_TEST

static void *cancel_soon(void *out)
{
    g_usleep(50000);
    ((row_sink *)out)->type->interrupt(out, true);
    return NULL;
}

START_TEST(a_write_that_waits_for_its_reader_can_be_cancelled)
{
    g_autofree char *large = g_strnfill(8 << 20, '\n');
    int ends[2];
    pthread_t thread;

    ck_assert_int_eq(mkfifo("unread", 0600), 0);
    const opened o = _i < 2 ? begin_stream(_i, ends) : begin("output=unread");
    pthread_create(&thread, NULL, cancel_soon, o.out);
    ck_assert_int_eq(put(o, 0, large), PARTREAD_ERR_CANCELLED);
    pthread_join(thread, NULL);
    ck_assert_int_eq(publish(o, 1), PARTREAD_ERR_CANCELLED);
    end(o);
}
END_TEST

Suite *output_suite(void)
{
    Suite *suite = suite_create("output");
    TCase *tcase = suite_add_case(suite, "output");

    tcase_add_checked_fixture(tcase, enter_scratch, leave_scratch);
    ADD_CASES(tcase, the_format_follows_the_ending_and_the_flag, formats);
    tcase_add_test(tcase, a_file_is_replaced_at_publish_through_its_link_and_keeps_its_mode);
    tcase_add_test(tcase, a_dangling_link_is_followed);
    ADD_CASES(tcase, retracted_rows_and_those_before_a_restart_are_gone, retractions);
    tcase_add_test(tcase, threads_write_and_retract_at_once);
    tcase_add_test(tcase, bad_paths_are_the_users_error);
    ADD_CASES(tcase, no_room_is_the_systems_error, retractions);
    tcase_add_test(tcase, a_folder_has_a_file_for_each_slice_and_replaces_the_earlier_one);
    tcase_add_test(tcase, a_folder_that_holds_anything_else_is_refused);
    tcase_add_test(tcase, only_a_killed_runs_staging_is_swept);
    tcase_add_test(tcase, nodes_share_a_folder);
    tcase_add_loop_test(tcase, a_stream_gets_its_header_late_and_takes_nothing_back, 0, 2);
    tcase_add_loop_test(tcase, a_write_that_waits_for_its_reader_can_be_cancelled, 0, 3);
    return suite;
}
