#include "arrow_rows.h"

#include "oracle.h"

#include <check.h>

static void put_value(GString *csv, const char *format, const struct ArrowArray *column, int64_t row)
{
    const uint8_t *valid = column->buffers[0];

    row += column->offset;
    if (valid != NULL && (valid[row / 8] >> row % 8 & 1) == 0)
        return;
    if (g_str_equal(format, "l")) {
        g_string_append_printf(csv, "%" G_GINT64_FORMAT, ((const int64_t *)column->buffers[1])[row]);
        return;
    }
    const int32_t *starts = column->buffers[1];
    g_autofree char *text =
        g_strndup((const char *)column->buffers[2] + starts[row], (size_t)(starts[row + 1] - starts[row]));
    put_csv_text(csv, text);
}

char *arrow_rows(struct ArrowArrayStream *stream)
{
    GString *csv = g_string_new(NULL);
    struct ArrowSchema schema;
    struct ArrowArray batch;
    int code = 0;

    ck_assert_int_eq(stream->get_schema(stream, &schema), 0);
    for (int64_t n = 0; n < schema.n_children; n++)
        ck_assert(g_str_equal(schema.children[n]->format, "l") ||
                  g_str_equal(schema.children[n]->format, "u"));
    while ((code = stream->get_next(stream, &batch)) == 0 && batch.release != NULL) {
        for (int64_t cell = 0; cell < batch.length * batch.n_children; cell++) {
            const int64_t n = cell % batch.n_children;
            put_value(csv, schema.children[n]->format, batch.children[n], cell / batch.n_children);
            g_string_append_c(csv, n + 1 < batch.n_children ? ',' : '\n');
        }
        batch.release(&batch);
    }
    ck_assert_msg(code == 0, "%s", stream->get_last_error(stream));
    schema.release(&schema);
    stream->release(stream);
    return g_string_free(csv, FALSE);
}
