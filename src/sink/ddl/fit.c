#include "sink/ddl/fit.h"

#include "sink/ddl/type_map.h"

#include <string.h>

#define UNSIZED UINT32_MAX

enum {
    LENGTH_BYTES = 2,
    POINTER_BYTES = 12,    /* what a value of no declared length takes of its row */
    LONGEST_IN_PAGE = 255, /* a column that can be longer may leave the page, */
    LEFT_IN_PAGE = 41,     /* unless its value is within this, */
    LINK_IN_PAGE = 21      /* and then leaves this */
};

bool fit_sizes_keys(const ddl_target *target)
{
    return target_entry(target, "types", "key_bytes", NULL) != NULL &&
           target_entry(target, "types", "text", "sized") != NULL &&
           target_entry(target, "types", "binary", "sized") != NULL;
}

static uint32_t unit_bytes(const ddl_target *target, const char *key, const char *declaration)
{
    g_autofree char *word =
        g_ascii_strdown(declaration, (gssize)strspn(declaration, G_CSET_a_2_z G_CSET_A_2_Z));

    return target_limit(target, "types", key, word);
}

/* The most that a value of this type takes. */
static uint32_t bytes_of(const ddl_target *target, const char *declaration)
{
    const uint32_t each = unit_bytes(target, "bytes_each", declaration);
    const uint32_t digits = unit_bytes(target, "digits_in_4_bytes", declaration);
    const char *open = strchr(declaration, '(');
    const uint64_t length = open != NULL ? MIN(g_ascii_strtoull(open + 1, NULL, 10), G_MAXINT32) : 1;

    if (digits != UNSIZED && digits > 0)
        return (uint32_t)(length * 4 / digits + 2);
    return each != UNSIZED ? (uint32_t)MIN(each * length, G_MAXINT32)
                           : unit_bytes(target, "bytes", declaration);
}

static char *declare(const ddl_target *target, const fitted_column *column, uint32_t length)
{
    const partread_type_id id = column->is_binary ? PARTREAD_TYPE_BINARY : PARTREAD_TYPE_TEXT;

    return type_map(target, &(partread_type){.id = id, .length = length}, false);
}

static void set_length(const ddl_target *target, const fitted_column *column, uint32_t length)
{
    g_free(*column->type);
    *column->type = declare(target, column, length);
}

static bool is_adjustable(const ddl_target *target, const fitted_column *column)
{
    return !column->is_given && (unit_bytes(target, "bytes_each", *column->type) != UNSIZED ||
                                 !type_is_keyable(target, *column->type));
}

/* The most bytes that each adjustable column may have, so that the shorter ones keep theirs. */
static uint32_t share_of_key(const ddl_target *target, const fitted_column *columns, size_t count)
{
    const uint32_t most = target_limit(target, "types", "key_bytes", NULL);

    for (uint32_t share = 0;;) {
        int64_t room = most, over = 0;
        for (size_t n = 0; n < count; n++) {
            const uint32_t bytes = columns[n].is_in_key ? bytes_of(target, *columns[n].type) : 0;
            if (bytes > share && is_adjustable(target, &columns[n]))
                over++;
            else
                room -= bytes != UNSIZED ? bytes : LINK_IN_PAGE;
        }
        if (over == 0 || room / over <= share)
            return share;
        share = (uint32_t)(room / over);
    }
}

static void fit_key(const ddl_target *target, const fitted_column *columns, size_t count)
{
    const uint32_t of_key = share_of_key(target, columns, count);
    /* A key of partitions also counts the bytes that hold its length. */
    const uint32_t of_partitions = target_limit(target, "types", "key_bytes", NULL) - LENGTH_BYTES;

    for (const fitted_column *column = columns; column < columns + count; column++) {
        const uint32_t share =
            MIN(column->is_in_key ? of_key : UNSIZED, column->is_partitioned_by ? of_partitions : UNSIZED);
        if (!is_adjustable(target, column) || bytes_of(target, *column->type) <= share)
            continue;
        g_autofree char *shortest = declare(target, column, 1);
        const uint32_t most = target_limit(target, "types", column->is_binary ? "binary" : "text", "most");
        set_length(target, column, CLAMP(share / MAX(bytes_of(target, shortest), 1), 1, most));
    }
}

static uint32_t bytes_in_row(G_GNUC_UNUSED const fitted_column *column, uint32_t bytes)
{
    return bytes == UNSIZED ? POINTER_BYTES : bytes + 1 + (bytes > LONGEST_IN_PAGE);
}

static uint32_t bytes_in_page(const fitted_column *column, uint32_t bytes)
{
    return bytes == UNSIZED || (bytes > LONGEST_IN_PAGE && !column->is_in_key) ? LEFT_IN_PAGE : bytes + 1;
}

/* Takes the length from the widest columns of those up to longest, until the measures are within the limit.
 */
static void fit_row(const ddl_target *target, const fitted_column *columns, size_t count, const char *limit,
                    uint32_t (*measure)(const fitted_column *, uint32_t), uint32_t longest)
{
    const uint32_t most = target_limit(target, "types", limit, NULL);
    g_autofree uint32_t *spare = g_new0(uint32_t, count + 1);
    uint64_t total = count / 8; /* a bit for each NULL */

    for (size_t n = 0; n < count; n++) {
        const fitted_column *column = &columns[n];
        const uint32_t bytes = bytes_of(target, *column->type);
        total += measure(column, bytes);
        if (!column->is_in_key && !column->is_partitioned_by && bytes <= longest &&
            is_adjustable(target, column))
            spare[n] = bytes;
    }
    while (total > most) {
        size_t widest = 0;
        for (size_t n = 0; n < count; n++)
            widest = spare[n] >= spare[widest] ? n : widest;
        if (spare[widest] <= LINK_IN_PAGE)
            return;
        total = total - measure(&columns[widest], spare[widest]) + measure(&columns[widest], UNSIZED);
        spare[widest] = 0;
        set_length(target, &columns[widest], 0);
    }
}

void fit_columns(const ddl_target *target, const fitted_column *columns, size_t count)
{
    if (fit_sizes_keys(target))
        fit_key(target, columns, count);
    fit_row(target, columns, count, "page_bytes", bytes_in_page, LONGEST_IN_PAGE);
    fit_row(target, columns, count, "row_bytes", bytes_in_row, G_MAXINT32);
}
