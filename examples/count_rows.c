/* count_rows.c - read a query as an Arrow stream, and count its rows and each column's NULLs.
 *
 *     cc count_rows.c -o count_rows $(pkg-config --cflags --libs partread)
 *     ./count_rows postgresql://db/shop 'SELECT * FROM orders' */
#include <inttypes.h>
#include <partread.h>
#include <stdio.h>
#include <stdlib.h>

static int fail(const char *message)
{
    (void)fprintf(stderr, "%s\n", message);
    return EXIT_FAILURE;
}

static int count(struct ArrowArrayStream *stream, const struct ArrowSchema *schema)
{
    int64_t rows = 0, *nulls = calloc((size_t)schema->n_children + 1, sizeof *nulls);
    struct ArrowArray batch;
    int code;

    if (nulls == NULL)
        return fail("out of memory");
    while ((code = stream->get_next(stream, &batch)) == 0 && batch.release != NULL) {
        rows += batch.length;
        for (int64_t n = 0; n < batch.n_children; n++)
            nulls[n] += batch.children[n]->null_count;
        batch.release(&batch);
    }
    /* Only a stream that has ended without an error was the whole result. */
    if (code == 0) {
        printf("%" PRId64 " rows\n", rows);
        for (int64_t n = 0; n < schema->n_children; n++)
            printf("%s: %" PRId64 " NULL\n", schema->children[n]->name, nulls[n]);
    }
    free(nulls);
    return code == 0 ? EXIT_SUCCESS : fail(stream->get_last_error(stream));
}

static partread_status open_stream(const char *source, const char *sql, struct ArrowArrayStream *stream,
                                   partread_error *err)
{
    partread_request *request = partread_request_new();
    partread_status status = partread_request_set(request, "source", source, err);

    if (status == PARTREAD_OK)
        status = partread_request_set(request, "query", sql, err);
    if (status == PARTREAD_OK) {
        partread_run *run = partread_run_new(request);
        status = partread_run_stream(run, stream, err);
        partread_run_free(run);
    }
    partread_request_free(request);
    return status;
}

int main(int argc, char **argv)
{
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    partread_error err;

    if (argc != 3)
        return fail("usage: count_rows SOURCE SQL");
    if (open_stream(argv[1], argv[2], &stream, &err) != PARTREAD_OK)
        return fail(err.message);

    int result;
    if (stream.get_schema(&stream, &schema) == 0) {
        result = count(&stream, &schema);
        schema.release(&schema);
    } else {
        result = fail(stream.get_last_error(&stream));
    }
    stream.release(&stream);
    return result;
}
