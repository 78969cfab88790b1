/* dictionary.c - an open-addressed table. A short value is its own key; a longer one is hashed. */
#include "rows/format/parquet/dictionary.h"

#include "base/bytes.h"

#include <xxhash.h>

enum {
    MOST_BYTES = 1024 * 1024,
    TRIAL_VALUES = 32 * 1024, /* until then, repeats may be yet to come */
    EARLY_VALUES = 4096,      /* with hardly a repeat among these, there are too many distinct ones */
    EARLY_REPEATS = 32,       /* one in this many */
    FIRST_SLOT_BITS = 8,
    SLOTS_PER_ENTRY = 4, /* at least; a probe that goes on is a branch that was not foreseen */
    SHORT_BYTES = 7
};

typedef struct {
    uint64_t key;
    size_t place; /* in values */
} entry;

static inline entry *entries_of(const dictionary *known)
{
    return (entry *)(void *)known->entries.data;
}

static inline size_t first_slot(uint64_t key, unsigned slot_bits)
{
    return (size_t)((key ^ key >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - slot_bits));
}

static bool resize(dictionary *known, unsigned slot_bits)
{
    const size_t mask = ((size_t)1 << slot_bits) - 1;

    g_free(known->slots);
    known->slots = g_try_new0(uint32_t, mask + 1);
    known->slot_bits = slot_bits;
    for (size_t n = 0; known->slots != NULL && n < known->count; n++) {
        size_t slot = first_slot(entries_of(known)[n].key, slot_bits);
        while (known->slots[slot] != 0)
            slot = (slot + 1) & mask;
        known->slots[slot] = (uint32_t)n + 1;
    }
    return known->slots != NULL;
}

INLINE bool add(dictionary *known, size_t slot, uint64_t key, const uint8_t *value, size_t size)
{
    const entry added = {key, known->values.size};

    if (size > MOST_BYTES - known->values.size)
        return false;
    buffer_append(&known->values, value, size);
    buffer_append(&known->entries, &added, sizeof added);
    if (known->values.has_failed || known->entries.has_failed)
        return false;
    known->slots[slot] = (uint32_t)++known->count;
    return known->count * SLOTS_PER_ENTRY >> known->slot_bits == 0 || resize(known, known->slot_bits + 2);
}

INLINE bool holds(const dictionary *known, size_t place, const uint8_t *value, size_t size)
{
    return size <= known->values.size - place && memcmp(known->values.data + place, value, size) == 0;
}

INLINE bool index_values(dictionary *known, size_t width, const plain_values *values, uint32_t *indexes)
{
    const uint8_t *value = values->data;

    for (size_t n = 0, count = values->count; n < count; n++) {
        const size_t length = width > 0 ? width : load_le32(value), size = width > 0 ? width : 4 + length;
        const bool is_exact = width > 0 ? width <= sizeof(uint64_t) : length <= SHORT_BYTES;
        /* The highest bit keeps hashes apart from short values, whose highest byte is their length. */
        const uint64_t key =
            !is_exact    ? XXH3_64bits(value, size) | UINT64_C(1) << 63
            : width == 0 ? (load_le64(value + 4) & ~(UINT64_MAX << 8 * length)) | (uint64_t)length << 56
            : width == 4 ? load_le32(value)
                         : load_le64(value);
        size_t slot = first_slot(key, known->slot_bits);
        uint32_t found;

        while ((found = known->slots[slot]) != 0 &&
               (entries_of(known)[found - 1].key != key ||
                (!is_exact && !holds(known, entries_of(known)[found - 1].place, value, size))))
            slot = (slot + 1) & (((size_t)1 << known->slot_bits) - 1);
        if (found == 0 && !add(known, slot, key, value, size))
            return false;
        indexes[n] = (found != 0 ? found : (uint32_t)known->count) - 1;
        value += size;
    }
    return true;
}

static bool index_any(dictionary *known, size_t width, const plain_values *values, uint32_t *indexes)
{
    return width == 0                  ? index_values(known, 0, values, indexes)
           : width == sizeof(uint32_t) ? index_values(known, sizeof(uint32_t), values, indexes)
           : width == sizeof(uint64_t) ? index_values(known, sizeof(uint64_t), values, indexes)
                                       : index_values(known, width, values, indexes);
}

static bool pays(const dictionary *known)
{
    const size_t seen = known->seen_count;

    if (seen >= TRIAL_VALUES)
        return known->values.size + seen * dictionary_index_bits(known) / 8 < known->seen_bytes;
    return seen < EARLY_VALUES || seen - known->count >= seen / EARLY_REPEATS;
}

bool dictionary_index(dictionary *known, size_t width, const plain_values *values, uint32_t *indexes)
{
    const size_t count = known->count, size = known->values.size;

    known->seen_count += values->count;
    known->seen_bytes += values->size;
    if ((known->slots != NULL || resize(known, FIRST_SLOT_BITS)) &&
        index_any(known, width, values, indexes) && pays(known))
        return true;
    known->count = count;
    known->values.size = size;
    buffer_clear(&known->entries);
    g_clear_pointer(&known->slots, g_free);
    return false;
}

unsigned dictionary_index_bits(const dictionary *known)
{
    return g_bit_storage(MAX(known->count, 2) - 1);
}

size_t dictionary_memory(const dictionary *known)
{
    return known->values.size + known->entries.size +
           (known->slots != NULL ? sizeof *known->slots << known->slot_bits : 0);
}

void dictionary_clear(dictionary *known)
{
    buffer_clear(&known->values);
    buffer_clear(&known->entries);
    g_free(known->slots);
    *known = (dictionary){0};
}
