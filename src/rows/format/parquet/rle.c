#include "rows/format/parquet/rle.h"

#include "base/bytes.h"
#include "rows/format/parquet/thrift.h"

enum { GROUP = 8, LEAST_RUN_BITS = 32 /* a shorter run saves less than its header costs */ };

void rle_append_run(byte_buffer *to, uint32_t value, size_t count, unsigned bits)
{
    varint_append(to, (uint64_t)count << 1);
    buffer_append_number(to, value, (bits + 7) / 8);
}

/* Packed values come in whole groups, so only the last of a page may be short. */
static void append_packed(byte_buffer *to, const uint32_t *values, size_t count, unsigned bits)
{
    const size_t groups = (count + GROUP - 1) / GROUP, size = groups * bits;

    if (count == 0)
        return;
    varint_append(to, (uint64_t)groups << 1 | 1);
    uint8_t *at = buffer_room(to, size + sizeof(uint64_t));
    if (at == NULL)
        return;
    memset(at + size - bits, 0, bits);
    to->size += size;

    uint64_t held = 0;
    unsigned held_bits = 0;
    for (size_t n = 0; n < count; n += 2) {
        const uint64_t pair = values[n] | (n + 1 < count ? (uint64_t)values[n + 1] << bits : 0);
        held |= pair << held_bits;
        held_bits += 2 * bits;
        store_le64(at, held);
        at += held_bits / 8;
        held >>= held_bits & ~7U;
        held_bits %= 8;
    }
}

void rle_append(byte_buffer *to, const uint32_t *values, size_t count, unsigned bits)
{
    const size_t least_run = MAX(GROUP, LEAST_RUN_BITS / bits);
    size_t written = 0;

    for (size_t at = 0; at + least_run <= count;) {
        size_t run = values[at] == values[at + least_run - 1];
        while (run > 0 && at + run < count && values[at + run] == values[at])
            run++;
        if (run < least_run) {
            at += GROUP;
            continue;
        }
        append_packed(to, values + written, at - written, bits);
        rle_append_run(to, values[at], run, bits);
        written = at += run;
    }
    append_packed(to, values + written, count - written, bits);
}
