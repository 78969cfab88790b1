#include "sink/table/make/formula.h"

#include "base/value/utf8.h"

/* The last shows how far the padding of the others goes. */
enum { ONE, TWO, TWELVE, LARGE, SAMPLES };
static const char *const samples[SAMPLES] = {"1", "2", "12", "98765"};

typedef struct {
    size_t before, after; /* the bytes of fixed text */
    int64_t factor, offset;
} number_formula;

static char *apply(const target_conn *conn, const char *formula, const char *number)
{
    g_auto(GStrv) parts = g_strsplit(formula, "partread_number", -1);
    g_autofree char *argument =
        template_fill(target_db_entry(conn->db, "formula", "argument"), "number", number, NULL);

    return g_strjoinv(argument, parts);
}

static partread_status ask_samples(target_conn *conn, const char *formula, GPtrArray **rows,
                                   partread_error *err)
{
    GString *list = g_string_new(NULL);

    for (size_t i = 0; i < SAMPLES; i++) {
        g_autofree char *applied = apply(conn, formula, samples[i]);
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", applied);
    }
    fields_set(&conn->fields, "samples", g_string_free(list, FALSE));
    return target_ask(conn, "formula", "samples", rows, err);
}

static void find_fixed_text(const partread_field *made, number_formula *out)
{
    const partread_field *one = &made[ONE], *two = &made[TWO];

    while (out->before < one->size && one->data[out->before] == made[LARGE].data[out->before])
        out->before++;
    while (out->before > 0 && one->data[out->before - 1] == '0')
        out->before--;
    while (out->before + out->after < MIN(one->size, two->size) &&
           one->data[one->size - out->after - 1] == two->data[two->size - out->after - 1])
        out->after++;
}

/* A quarter of the range, so that differences cannot overflow. */
static bool read_integer(const partread_field *made, const number_formula *r, bool is_text, int64_t *out)
{
    if (r->before + r->after > made->size)
        return false;
    g_autofree char *middle = g_strndup(made->data + r->before, made->size - r->before - r->after);
    const char *start = is_text ? middle + strcspn(middle, G_CSET_DIGITS) : middle;
    char *end = NULL;

    *out = g_ascii_strtoll(start, &end, 10);
    return end > start && *out > INT64_MIN / 4 && *out < INT64_MAX / 4;
}

static bool read_samples(const partread_field *made, bool is_text, number_formula *out)
{
    int64_t found[LARGE];

    for (size_t i = 0; i < SAMPLES; i++) {
        if (made[i].form == PARTREAD_FIELD_NULL)
            return false;
    }
    if (is_text)
        find_fixed_text(made, out);
    for (size_t i = 0; i < LARGE; i++) {
        if (!read_integer(&made[i], out, is_text, &found[i]))
            return false;
    }
    const int64_t rise = found[TWELVE] - found[TWO];
    out->factor = found[TWO] - found[ONE];
    out->offset = found[ONE] - out->factor;
    return out->factor != 0 && rise % 10 == 0 && rise / 10 == out->factor;
}

static char *expand(const target_conn *conn, const char *variant)
{
    return template_expand(target_db_entry(conn->db, "formula", variant), conn->fields.values);
}

partread_status formula_invert(target_conn *conn, const char *formula, const char *value, bool is_text,
                               char **number, partread_error *err)
{
    const ddl_fields *fields = &conn->fields;
    g_autoptr(GPtrArray) rows = NULL;
    number_formula r = {0};

    *number = NULL;
    TRY(ask_samples(conn, formula, &rows, err));
    const partread_field *made = rows->len > 0 ? rows->pdata[0] : NULL;
    if (made == NULL || !read_samples(made, is_text, &r))
        return PARTREAD_OK;
    fields_set(fields, "value", g_strdup(value));
    fields_set(fields, "before", g_strdup_printf("%zu", utf8_length(made->data, r.before)));
    fields_set(fields, "after",
               g_strdup_printf("%zu", utf8_length(made->data + made->size - r.after, r.after)));
    fields_set(fields, "factor", g_strdup_printf("%" G_GINT64_FORMAT, r.factor));
    fields_set(fields, "offset", g_strdup_printf("%" G_GINT64_FORMAT, r.offset));
    fields_set(fields, "digits", is_text ? expand(conn, "digits") : g_strdup(value));
    fields_set(fields, "number", expand(conn, "number"));
    fields_set(fields, "made", apply(conn, formula, fields_get(fields, "number")));
    *number = expand(conn, "checked");
    return PARTREAD_OK;
}
