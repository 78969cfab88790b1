/* files.c - write each route's rows from the spill file as one file, in the output's format. */
#include "base/parallel.h"
#include "base/row/row_text.h"
#include "base/store/disk.h"
#include "sink/files/output.h"
#include "sink/routed/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

enum { CHECKSUM_BLOCK = 256 * 1024 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(output, output_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(encoder, encoder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XXH64_state_t, XXH64_freeState)

typedef struct {
    routed_folder *routed;
    const GPtrArray *list;
    atomic_uint *next;
    output *out;
    encoder *enc;
    partread_error failure;
} file_job;

static char *staged_path(const routed_folder *routed, const char *folder)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", routed->place.built);
    g_autofree char *built = g_file_read_link(link, NULL);

    return g_build_filename(built != NULL ? built : link, folder, NEW_FILE, NULL);
}

/* The spec must outlive *out. */
static partread_status open_file(const routed_folder *routed, output_spec *spec, char *path, output **out,
                                 partread_error *err)
{
    *spec = routed->output;
    spec->file.path = path;
    TRY(output_open(spec, out, err));
    output_defer_sync(*out);
    return output_begin(*out, routed->columns.at, routed->columns.count, err);
}

partread_status files_try(const routed_folder *routed, partread_error *err)
{
    g_autofree char *path = staged_path(routed, "");
    output_spec spec;
    g_autoptr(output) out = NULL;

    TRY(open_file(routed, &spec, path, &out, err));
    g_autofree char *warning = output_warning(out);
    if (warning != NULL)
        sink_say(&routed->base, PARTREAD_LOG_WARNING, "%s", warning);
    return PARTREAD_OK;
}

static bool write_chunk(void *context, const chunk *rows, G_GNUC_UNUSED size_t plain_size)
{
    file_job *self = context;

    return output_write(self->out, 0, rows, &self->failure) == PARTREAD_OK;
}

static partread_status explain(const file_job *self, partread_error *err)
{
    *err = self->failure.status != PARTREAD_OK ? self->failure : *encoder_error(self->enc);
    return err->status;
}

static partread_status encode_rows(void *context, const chunk *rows, partread_error *err)
{
    const file_job *self = context;
    const size_t width = self->routed->columns.count;
    g_autofree partread_field *fields = g_new(partread_field, width);
    g_autoptr(GString) scratch = g_string_new(NULL);
    partread_receiver *receiver = encoder_receiver(self->enc);
    const char *at = rows->data, *const end = at + rows->size;

    if (atomic_load(&self->routed->is_cancelled))
        return error_cancelled(err);
    while (at < end) {
        row_text_read(&at, end, true, fields, width, scratch);
        if (!receiver->row(receiver, fields, width))
            return explain(self, err);
    }
    return PARTREAD_OK;
}

static int measure(const char *path, subfolder *each)
{
    g_autoptr(XXH64_state_t) state = XXH64_createState();
    g_autofree char *block = g_malloc(CHECKSUM_BLOCK);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = -1;

    XXH64_reset(state, 0);
    for (each->bytes = 0; fd >= 0 && (got = read(fd, block, CHECKSUM_BLOCK)) > 0;
         each->bytes += (uint64_t)got)
        XXH64_update(state, block, (size_t)got);
    const int code = got < 0 ? errno : 0;
    each->checksum = XXH64_digest(state);
    disk_close(&fd);
    return code;
}

static partread_status write_file(file_job *self, subfolder *each, partread_error *err)
{
    const routed_folder *routed = self->routed;
    g_autofree char *path = staged_path(routed, each->name);
    output_spec spec;
    g_autoptr(output) out = NULL;

    if (mkdirat(routed->place.built, each->name, 0777) != 0)
        return errno == EEXIST ? error_input(err,
                                             "the folder name %s would collide with another; change the "
                                             "routing values in a query",
                                             each->name)
                               : staged_folder_error(&routed->place, errno, err);
    TRY(open_file(routed, &spec, path, &out, err));
    g_autoptr(encoder) enc = encoder_new(out, write_chunk, self);
    self->out = out;
    self->enc = enc;
    TRY(spill_read(routed->waiting, each->from->id, encode_rows, self, err));
    if (!encoder_flush(enc))
        return explain(self, err);
    TRY(output_prepare(out, &(output_slice){0}, 1, err));
    TRY(output_commit(out, err));
    return staged_folder_error(&routed->place, measure(path, each), err);
}

static void *run_scribe(void *data)
{
    file_job *self = data;
    partread_error err;

    for (guint i; (i = atomic_fetch_add(self->next, 1)) < self->list->len;) {
        if (write_file(self, self->list->pdata[i], &err) != PARTREAD_OK) {
            self->failure = err;
            atomic_store(self->next, self->list->len);
        }
    }
    return NULL;
}

partread_status files_write(routed_folder *routed, const GPtrArray *list, partread_error *err)
{
    const size_t count = MIN(routed->spec->resources.jobs, list->len);
    g_autofree file_job *scribes = g_new(file_job, count + 1);
    atomic_uint next = 0;

    for (size_t i = 0; i < count; i++)
        scribes[i] = (file_job){.routed = routed, .list = list, .next = &next};
    run_in_parallel(run_scribe, scribes, sizeof *scribes, count);
    for (size_t i = 0; i < count; i++) {
        if (scribes[i].failure.status != PARTREAD_OK)
            return (*err = scribes[i].failure).status;
    }
    return PARTREAD_OK;
}
