/* pass.c - a second read, of only the keys, which tells a mirror with a watermark what the source has
 * deleted.
 *
 * It is a transfer of its own in the load's snapshot, and routes its keys with the load's router. */
#include "plan/catalog/keys.h"
#include "plan/catalog/narrow.h"
#include "rows/route/routes.h"
#include "sink/table/phases.h"

struct key_pass {
    row_sink base;
    query_spec *query;
    const char *given_columns;
    bool is_narrowed;

    /* The present attempt's. */
    load_attempt *load; /* NULL if it reads nothing */
    const result_shape *shape;
    char *columns;
    GArray *places; /* of size_t: where the load's result has each column of this one */
    gather_rules rules;
    spill_file *keys;
};

static void end_attempt(key_pass *pass)
{
    pass->load = NULL;
    pass->query->columns = pass->given_columns;
    g_clear_pointer(&pass->columns, g_free);
    g_clear_pointer(&pass->keys, spill_free);
    g_array_set_size(pass->places, 0);
}

static partread_status put_key(void *context, const route *to, const partread_field *fields, size_t count,
                               GString *text, partread_error *err)
{
    const key_pass *pass = context;
    const load_attempt *load = pass->load;
    partread_field *row = g_newa(partread_field, load->rules.width);

    for (size_t n = 0; n < count; n++)
        row[g_array_index(pass->places, size_t, n)] = fields[n];
    return form_put(load->model->form, &load->traits, ((const placement *)to->destination)->name, row, text,
                    err);
}

partread_status pass_start(key_pass *pass, load_attempt *load, const result_shape *shape, partread_error *err)
{
    g_autoptr(GString) columns = g_string_new(NULL);

    if (pass != NULL)
        end_attempt(pass);
    if (pass == NULL || load == NULL)
        return PARTREAD_OK;
    pass->load = load;
    pass->rules = (gather_rules){load->rules.routes,      NOT_ROUTED, put_key, pass, .is_for_spill = true,
                                 .jobs = load->rules.jobs};
    for (size_t n = 0; n < shape->columns.count; n++) {
        if (pass->is_narrowed && n != load->rules.column && !key_has(load->model->key, n))
            continue;
        g_autofree char *name = narrow_column(shape, n);
        g_string_append_printf(columns, "%s%s", columns->len > 0 ? "," : "", name);
        pass->rules.column = n == load->rules.column ? pass->places->len : pass->rules.column;
        g_array_append_val(pass->places, n);
    }
    if (pass->is_narrowed)
        pass->query->columns = pass->columns = g_strdup(columns->str);
    TRY(spill_new(&load->spec->resources, true, &pass->keys, err));
    load->all_keys = pass->keys;
    return PARTREAD_OK;
}

static partread_status inspect(row_sink *self, const result_shape *shape, char **filter, partread_error *err)
{
    key_pass *pass = (key_pass *)self;

    pass->shape = shape;
    if (pass->load == NULL)
        narrow_filter(filter, "1 = 0");
    else if (shape->columns.count != pass->places->len)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "the table was altered while the read was starting");
    else
        routes_narrow(pass->rules.routes, shape, pass->rules.column, filter);
    return PARTREAD_OK;
}

static partread_status begin(row_sink *self, column_list columns, partread_error *err)
{
    return result_check_columns(((key_pass *)self)->shape, columns, err);
}

static row_encoder *new_encoder(row_sink *self, chunk_fn deliver, void *context)
{
    static const gather_rules no_rows = {.column = NOT_ROUTED};
    const key_pass *pass = (key_pass *)self;

    return gather_new(pass->load != NULL ? &pass->rules : &no_rows, deliver, context);
}

static partread_status write_chunk(row_sink *self, uint32_t slice, const chunk *rows, partread_error *err)
{
    return spill_add(((key_pass *)self)->keys, slice, rows, err);
}

static partread_status end_slice(row_sink *self, uint32_t slice, bool keeps,
                                 G_GNUC_UNUSED partread_error *err)
{
    if (!keeps && ((key_pass *)self)->keys != NULL)
        spill_retract(((key_pass *)self)->keys, slice);
    return PARTREAD_OK;
}

static void interrupt(G_GNUC_UNUSED row_sink *self, G_GNUC_UNUSED bool is_final)
{
}

/* The load has left its own last step until now. */
static partread_status prepare(row_sink *self, const output_slice *slices, size_t count, partread_error *err)
{
    const key_pass *pass = (key_pass *)self;

    if (pass->load == NULL)
        return PARTREAD_OK;
    spill_seal(pass->keys, slices, count);
    return load_list(pass->load, err);
}

key_pass *pass_new(query_spec *query, bool is_narrowed, row_sink **sink)
{
    static const sink_type type = {.inspect = inspect,
                                   .begin = begin,
                                   .new_encoder = new_encoder,
                                   .write = write_chunk,
                                   .end_slice = end_slice,
                                   .interrupt = interrupt,
                                   .prepare = prepare};
    key_pass *pass = g_new(key_pass, 1);

    *pass = (key_pass){.base = {.type = &type, .counts_changes = true, .keeps_slices_apart = true},
                       .query = query,
                       .given_columns = query->columns,
                       .is_narrowed = is_narrowed,
                       .places = g_array_new(FALSE, FALSE, sizeof(size_t))};
    *sink = &pass->base;
    return pass;
}

void pass_free(key_pass *pass)
{
    if (pass == NULL)
        return;
    end_attempt(pass);
    g_array_unref(pass->places);
    g_free(pass);
}
