/* survey.c - the passes over whole files that --rejects and --in-infer need before any row is read. */
#include "base/parallel.h"
#include "base/value/guess.h"
#include "source/csv/rows.h"

enum { BLOCK_BYTES = 128 * 1024, RUN_BYTES = 4 * 1024 * 1024, MOST_RUNS = 1000 };

/* Cuts rely on the quotes, so a file in which one is out of place is read from its start. */
static partread_status check_quotes(const csv_table *table, csv_file *file, const atomic_bool *is_cancelled,
                                    partread_error *err)
{
    g_autoptr(csv_input) input = NULL;
    g_auto(byte_buffer) block = {0};
    quote_state state = AT_START;

    if (!file->is_cuttable || file->header.form.quote == '\0')
        return PARTREAD_OK;
    TRY(file_input(table, file, file->header.body, is_cancelled, &input, err));
    do {
        block.size = 0;
        TRY(input_read(input, BLOCK_BYTES, &block, err));
        state = scan_quotes(file->header.form, state, (const char *)block.data, block.size);
    } while (block.size == BLOCK_BYTES && state != BROKEN);
    file->is_cuttable = state != BROKEN && state != IN_QUOTES;
    return PARTREAD_OK;
}

typedef struct {
    csv_table *table;
    const GArray *ids, *cuts;
    const atomic_bool *is_cancelled;
    atomic_uint next;    /* of the runs between the cuts */
    type_guess *guesses; /* for each thread, one for each id */
} inference;

typedef struct {
    worker base;
    writing_style style;
    type_guess *guesses;
} guesser;

static bool guess_rows(worker *base, const row_batch *rows)
{
    const guesser *self = (guesser *)base;

    for (size_t n = 0; n < rows->width; n++) {
        for (size_t row = 0; row < rows->count && self->guesses[n].id != PARTREAD_TYPE_TEXT; row++) {
            if (rows->fields[row * rows->width + n].form != PARTREAD_FIELD_NULL)
                guess_add(&self->guesses[n], self->style, &rows->fields[row * rows->width + n]);
        }
    }
    return true;
}

static partread_status guess_runs(void *context, size_t thread, partread_error *err)
{
    inference *all = context;
    const file_place *cuts = (const void *)all->cuts->data;
    lane home = {.is_stopping = all->is_cancelled};
    guesser self = {{.push = guess_rows, .home = &home},
                    all->table->spec->types.style,
                    all->guesses + thread * all->ids->len};

    for (guint n; (n = atomic_fetch_add(&all->next, 1)) + 1 < all->cuts->len;) {
        if (rows_read(all->table, cuts[n], cuts[n + 1], all->ids, &self.base, err) != PARTREAD_OK) {
            atomic_store(&all->next, all->cuts->len);
            return err->status;
        }
    }
    return PARTREAD_OK;
}

static partread_status infer_types(csv_table *table, const atomic_bool *is_cancelled, partread_error *err)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) cuts = NULL;
    uint64_t bytes = 0;

    if (table->is_pipe)
        return error_input(
            err, "--in-infer reads the rows twice, and a pipe can be read only once; save them to a "
                 "file first, or give --in-types");
    for (uint32_t id = 0; id < table->columns.count; id++)
        g_array_append_vals(ids, &id, !table->is_typed[id]);
    for (guint n = 0; n < table->files->len; n++)
        bytes += FILE_AT(table, n)->listed->size;
    if (ids->len == 0)
        return PARTREAD_OK;
    TRY(cut_table(table, MIN(bytes / RUN_BYTES + 1, MOST_RUNS), false, is_cancelled, &cuts, err));
    const size_t threads = MIN(table->spec->resources.jobs, cuts->len - 1);
    g_autofree type_guess *guesses = g_new0(type_guess, threads * ids->len + 1);
    TRY(try_in_parallel(guess_runs, NULL, &(inference){table, ids, cuts, is_cancelled, 0, guesses}, threads,
                        err));
    for (guint n = 0; n < ids->len; n++) {
        for (size_t thread = 1; thread < threads; thread++)
            guess_merge(&guesses[n], &guesses[thread * ids->len + n]);
        const partread_type type = guess_type(&guesses[n]);
        if (type.id != PARTREAD_TYPE_TEXT)
            columns_set_type(table, ID_AT(ids, n), type_of_exact(type));
    }
    return PARTREAD_OK;
}

partread_status survey_files(csv_table *table, const atomic_bool *is_cancelled, partread_error *err)
{
    for (guint n = 0; table->spec->resources.rejects != NULL && n < table->files->len; n++)
        TRY(check_quotes(table, FILE_AT(table, n), is_cancelled, err));
    return table->spec->csv.in_infer ? infer_types(table, is_cancelled, err) : PARTREAD_OK;
}
