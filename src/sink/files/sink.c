#include "sink/files/sink.h"

#include "sink/files/output.h"

typedef struct {
    row_sink base;
    sink_type type;
    output_spec spec;
    output *out;
} output_sink;

static output *output_of(const row_sink *self)
{
    return ((const output_sink *)self)->out;
}

static row_encoder *new_encoder(row_sink *self, chunk_fn deliver, void *context)
{
    return encoder_new(output_of(self), deliver, context);
}

static partread_status inspect(row_sink *self, const result_shape *shape, G_GNUC_UNUSED char **filter,
                               partread_error *err)
{
    return output_choose_key(output_of(self), shape, err);
}

static partread_status begin(row_sink *self, column_list columns, partread_error *err)
{
    TRY(output_begin(output_of(self), columns.at, columns.count, err));
    g_autofree char *warning = output_warning(output_of(self));
    if (warning != NULL)
        sink_say(self, PARTREAD_LOG_WARNING, "%s", warning);
    return PARTREAD_OK;
}

static bool can_restart(row_sink *self)
{
    return output_can_restart(output_of(self));
}

static bool keeps_slices_apart(const row_sink *self)
{
    return output_keeps_slices_apart(output_of(self));
}

static partread_status write_chunk(row_sink *self, uint32_t slice, const chunk *rows, partread_error *err)
{
    return output_write(output_of(self), slice, rows, err);
}

static partread_status finish_slice(row_sink *self, uint32_t slice, partread_error *err)
{
    return output_finish_slice(output_of(self), slice, err);
}

static bool can_retract(row_sink *self, uint32_t slice)
{
    return output_can_retract(output_of(self), slice);
}

static partread_status retract(row_sink *self, uint32_t slice, partread_error *err)
{
    return output_retract(output_of(self), slice, err);
}

/* Only a stream makes a job wait, and once it has had rows there is no further attempt. */
static void interrupt(row_sink *self, bool is_final)
{
    if (is_final || !can_restart(self))
        output_cancel(output_of(self));
}

static partread_status prepare(row_sink *self, const output_slice *slices, size_t count, partread_error *err)
{
    return output_prepare(output_of(self), slices, count, err);
}

static partread_status commit(row_sink *self, json_t *outputs, partread_error *err)
{
    size_t count = 0;
    const bool displaces = output_would_displace(output_of(self));

    TRY(output_commit(output_of(self), err));
    const output_file *files = output_files(output_of(self), &count);
    if (displaces)
        sink_say(self, PARTREAD_LOG_WARNING,
                 "this one slice has replaced the file %s; nodes that share a path need -o DIR/, with "
                 "the slash, or only the last one's rows are left",
                 files[0].name);
    for (size_t i = 0; i < count; i++)
        output_report(outputs, files[i].name, files[i].rows, NULL);
    return PARTREAD_OK;
}

static void free_sink(row_sink *self)
{
    output_free(output_of(self));
    g_free(self);
}

static const json_t *earlier_note(row_sink *self)
{
    return journal_note(output_journal(output_of(self)));
}

static int write_note(row_sink *self, const json_t *note, bool drops_slices)
{
    return journal_write_note(output_journal(output_of(self)), note, drops_slices);
}

static int keep(row_sink *self, uint32_t slice, uint64_t key)
{
    return output_keep(output_of(self), slice, key);
}

static bool adopt(row_sink *self, uint32_t slice, uint64_t key, uint64_t *rows)
{
    return output_adopt(output_of(self), slice, key, rows);
}

partread_status output_sink_open(const output_spec *spec, row_sink **out, partread_error *err)
{
    static const sink_type type = {.begin = begin,
                                   .can_restart = can_restart,
                                   .keeps_slices_apart = keeps_slices_apart,
                                   .new_encoder = new_encoder,
                                   .write = write_chunk,
                                   .finish_slice = finish_slice,
                                   .can_retract = can_retract,
                                   .retract = retract,
                                   .interrupt = interrupt,
                                   .prepare = prepare,
                                   .commit = commit,
                                   .free = free_sink};
    static const keeper_type keeper = {earlier_note, write_note, keep, adopt};
    output_sink *self = g_new(output_sink, 1);

    *self = (output_sink){.base.type = &self->type, .type = type, .spec = *spec};
    if (output_open(&self->spec, &self->out, err) != PARTREAD_OK) {
        g_free(self);
        return err->status;
    }
    /* It costs a round trip. */
    self->type.inspect = output_needs_key(self->out) ? inspect : NULL;
    self->base.keeper = output_journal(self->out) != NULL ? &keeper : NULL;
    *out = &self->base;
    return PARTREAD_OK;
}
