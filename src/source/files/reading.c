/* reading.c - a table's rows, file by file, with the columns that the files do not hold. */
#include "base/json_text.h"
#include "base/row/typed_block.h"
#include "source/files/table.h"

#include <inttypes.h>

/* Puts a file's constants between the stored columns. */
typedef struct {
    worker base;
    const file_table *table;
    const GArray *ids;
    partread_field *fields;
    typed_block *constants; /* where the next takes typed columns; the stored ones are unused */
    struct ArrowArray *arrays;
    bool *takes_digits;
} widener;

static void widener_clear(widener *self)
{
    g_free(self->fields);
    typed_block_free(self->constants);
    g_free(self->arrays);
    g_free(self->takes_digits);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(widener, widener_clear)

static bool is_stored(const widener *self, size_t n)
{
    return self->table->sources[ID_AT(self->ids, n)].from == FROM_FILE;
}

static bool widen(worker *base, const row_batch *rows)
{
    const widener *self = (widener *)base;
    const size_t width = self->ids->len;

    for (size_t n = 0, place = 0; n < width; n++) {
        if (!is_stored(self, n))
            continue;
        for (size_t row = 0; row < rows->count; row++)
            self->fields[row * width + n] = rows->fields[row * rows->width + place];
        place++;
    }
    return base->next->push(base->next, &(row_batch){self->fields, rows->origins, rows->count, width});
}

static bool widen_typed(worker *base, const struct ArrowArray *columns, G_GNUC_UNUSED size_t width,
                        size_t count)
{
    const widener *self = (widener *)base;
    const struct ArrowArray *constants = typed_block_lend(self->constants, BATCH_ROWS);

    for (size_t n = 0; n < self->ids->len; n++)
        self->arrays[n] = is_stored(self, n) ? *columns++ : constants[n];
    return base->next->push_typed(base->next, self->arrays, self->ids->len, count);
}

static partread_status widener_start(widener *self, partread_error *err)
{
    const worker *next = self->base.next;
    const size_t width = self->ids->len;
    g_autofree partread_column *columns = g_new(partread_column, width);
    bool is_typed = next->push_typed != NULL && !self->table->format->is_text;

    self->fields = g_new(partread_field, BATCH_ROWS * width);
    self->base.takes_digits = self->takes_digits = g_new0(bool, width);
    for (size_t n = 0, place = 0; n < width; place += is_stored(self, n++)) {
        columns[n] = self->table->columns.at[ID_AT(self->ids, n)];
        is_typed = is_typed && !columns[n].value_type.is_array;
        self->takes_digits[place] = next->takes_digits != NULL && next->takes_digits[n];
    }
    if (!is_typed)
        return PARTREAD_OK;
    self->base.push_typed = widen_typed;
    self->arrays = g_new(struct ArrowArray, width);
    return typed_block_new(columns, width, &self->constants, err);
}

static partread_status set_constants(const widener *self, const listed_file *file, partread_error *err)
{
    if (self->constants != NULL)
        TRY(typed_block_start(self->constants, err));
    for (guint n = 0; self->fields != NULL && n < self->ids->len; n++) {
        const partread_field value = file_table_constant(self->table, file, ID_AT(self->ids, n));
        for (size_t row = 0; row < BATCH_ROWS && !is_stored(self, n); row++) {
            self->fields[row * self->ids->len + n] = value;
            if (self->constants != NULL)
                TRY(typed_block_put(self->constants, n, row, &value, err));
        }
    }
    return PARTREAD_OK;
}

/* Turns text back into what a manifest says that it was. */
typedef struct {
    worker base;
    const file_table *table;
    const GArray *ids; /* of the stored columns */
    arena texts;
} restorer;

static void restorer_clear(restorer *self)
{
    arena_clear(&self->texts);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(restorer, restorer_clear)

static bool restore(worker *base, const row_batch *rows)
{
    restorer *self = (restorer *)base;
    const size_t width = rows->width;

    arena_empty(&self->texts);
    partread_field *fields = arena_alloc(&self->texts, rows->count * width * sizeof *fields);
    for (size_t n = 0; n < width; n++) {
        const recorded_form form = STORED_AT(self->table, ID_AT(self->ids, n))->restores;
        for (size_t at = n; at < rows->count * width; at += width)
            fields[at] = stated_restore(form, rows->fields[at], &self->texts);
    }
    return base->next->push(base->next, &(row_batch){fields, rows->origins, rows->count, width});
}

static partread_status check_sum(const file_run *run, partread_error *err)
{
    g_auto(opened_file) opened = {0};
    uint64_t sum = 0;

    TRY(opened_open(&run->table->listing, run->file, &opened, err));
    TRY(opened_sum(&opened, run->first->home->is_stopping, &sum, err));
    g_autofree char *text = g_strdup_printf("xxh64:%016" PRIx64, sum);
    return g_strcmp0(member_text(run->file->entry, "checksum"), text) == 0
               ? PARTREAD_OK
               : error_input(err,
                             "the file is damaged: it does not have the checksum that the manifest gives it");
}

partread_status file_table_read(const file_table *table, file_place from, file_place to, const GArray *ids,
                                const expression *condition, worker *first, void **kept, partread_error *err)
{
    g_autoptr(GArray) stored = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree const partread_column **columns = g_new(const partread_column *, ids->len);

    for (guint n = 0; n < ids->len; n++) {
        columns[stored->len] = &table->columns.at[ID_AT(ids, n)];
        if (table->sources[ID_AT(ids, n)].from == FROM_FILE)
            g_array_append_val(stored, table->sources[ID_AT(ids, n)].place);
    }
    g_auto(widener) front = {{.push = widen, .home = first->home, .next = first}, .table = table, .ids = ids};
    if (stored->len < ids->len)
        TRY(widener_start(&front, err));
    first = front.fields != NULL ? &front.base : first;
    g_auto(restorer)
        restoring = {{.push = restore, .home = first->home, .next = first}, table, stored, .texts = {0}};
    for (guint n = 0; n < stored->len; n++)
        first = STORED_AT(table, ID_AT(stored, n))->restores != RECORDED_TEXT ? &restoring.base : first;
    for (uint32_t n = from.file; n <= to.file && n < table->listing.files->len; n++) {
        listed_file *file = LISTED_AT(&table->listing, n);
        const file_run run = {table,
                              n,
                              file,
                              n == from.file ? from.offset : 0,
                              MIN(n == to.file ? to.offset : UINT64_MAX, file->units),
                              stored,
                              condition,
                              first,
                              kept,
                              columns};
        if (run.start >= run.end || (!table->listing.is_stream && !file_run_may_hold(&run, NULL, NULL)))
            continue;
        TRY(listed_blame(file, stated_check_exact(&run, err), err));
        /* A read of only some columns is not worth all of the bytes. */
        if (run.start == 0 && file->entry != NULL &&
            (table->format->is_text || stored->len >= table->stored->len))
            TRY(listed_blame(file, check_sum(&run, err), err));
        TRY(listed_blame(file, set_constants(&front, file, err), err));
        TRY(table->format->read(&run, err));
    }
    return PARTREAD_OK;
}
