#include "plan/split/coverage.h"

#include "base/buffer.h"

#include <inttypes.h>
#include <xxhash.h>

enum { SHOWN_BYTES = 80 };

/* Which batch has matched each key of the rows. */
typedef struct {
    XXH128_hash_t hash;
    uint32_t slice, batch_number;
} key_owner;

struct coverage {
    partread_receiver receiver;
    database db;
    GHashTable *owners;
    key_owner present; /* its batch_number is 0 while all rows are read */
    byte_buffer text;
    partread_error failure;
};

static guint hash_owner(const void *owner)
{
    return (guint)((const key_owner *)owner)->hash.low64;
}

static gboolean is_same_key(const void *a, const void *b)
{
    return XXH128_isEqual(((const key_owner *)a)->hash, ((const key_owner *)b)->hash);
}

static bool cover_row(partread_receiver *receiver, const partread_field *fields, size_t count)
{
    coverage *seen = (coverage *)receiver;

    seen->text.size = 0;
    for (size_t n = 0; n < count; n++) {
        const size_t size = fields[n].form != PARTREAD_FIELD_NULL ? fields[n].size : 0;
        buffer_append_number(&seen->text, (uint64_t)size << 2 | fields[n].form, sizeof(uint64_t));
        buffer_append(&seen->text, fields[n].data, size);
    }
    seen->present.hash = XXH3_128bits(seen->text.data, seen->text.size);
    const key_owner *owner = g_hash_table_lookup(seen->owners, &seen->present), *now = &seen->present;
    if (owner == NULL && now->batch_number > 0)
        return g_hash_table_add(seen->owners, g_memdup2(now, sizeof *now));
    if (owner != NULL && (now->batch_number == 0 || owner->batch_number == now->batch_number))
        return true;

    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t n = 0; n < count; n++) {
        g_autofree char *text =
            fields[n].form == PARTREAD_FIELD_NULL
                ? g_strdup("NULL")
                : g_utf8_make_valid(fields[n].data, (gssize)MIN(fields[n].size, SHOWN_BYTES));
        g_string_append_printf(key, "%s%s", n > 0 ? ", " : "", text);
    }
    if (owner == NULL)
        error_input(&seen->failure,
                    "the row with the key (%s) is in no bucket; the program must list every row", key->str);
    else
        error_input(&seen->failure,
                    "the row with the key (%s) is in two buckets, those of the slices %" PRIu32
                    " and %" PRIu32 "; the program must list each key once",
                    key->str, owner->slice, now->slice);
    return false;
}

coverage *coverage_new(database db)
{
    coverage *seen = g_new(coverage, 1);

    *seen = (coverage){.receiver.row = cover_row,
                       .db = db,
                       .owners = g_hash_table_new_full(hash_owner, is_same_key, g_free, NULL)};
    return seen;
}

void coverage_free(coverage *seen)
{
    g_hash_table_unref(seen->owners);
    buffer_clear(&seen->text);
    g_free(seen);
}

static partread_status read_keys(coverage *seen, const char *sql, partread_error *err)
{
    const partread_status status = seen->db.driver->read(seen->db.conn, sql, &seen->receiver, err);

    return seen->failure.status == PARTREAD_OK ? status : (*err = seen->failure).status;
}

partread_status coverage_add(coverage *seen, uint32_t slice, const char *sql, partread_error *err)
{
    seen->present.slice = slice;
    seen->present.batch_number++;
    return read_keys(seen, sql, err);
}

partread_status coverage_confirm(coverage *seen, const char *sql, partread_error *err)
{
    seen->present.batch_number = 0;
    return read_keys(seen, sql, err);
}
