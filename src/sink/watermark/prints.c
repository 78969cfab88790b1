#include "sink/watermark/prints.h"

#include "base/bytes.h"
#include "base/json_text.h"

#include <string.h>

/* In base 64 this fits one statement of MariaDB, and one value of its state table. */
enum { MOST_BYTES = 8 * 1000 * 1000, WORD = sizeof(uint64_t) };

static uint32_t print_bucket(row_print print)
{
    return (uint32_t)((print.group != 0 ? print.group : print.row) % PRINT_BUCKETS);
}

int print_compare(const void *a, const void *b)
{
    const row_print *left = a, *right = b;

    return left->group != right->group ? (left->group > right->group ? 1 : -1)
                                       : (left->row > right->row) - (left->row < right->row);
}

void prints_give_up(print_set *set)
{
    g_autoptr(GArray) prints = g_steal_pointer(&set->prints);

    if (set->counts == NULL)
        set->counts = g_new0(uint32_t, PRINT_BUCKETS);
    for (guint i = 0; prints != NULL && i < prints->len; i++)
        set->counts[print_bucket(g_array_index(prints, row_print, i))]++;
}

void prints_add(print_set *set, row_print print)
{
    if (set->prints != NULL && set->prints->len == MOST_BYTES / WORD)
        prints_give_up(set);
    if (set->counts != NULL) {
        set->counts[print_bucket(print)]++;
        return;
    }
    if (set->prints == NULL)
        set->prints = g_array_new(FALSE, FALSE, sizeof print);
    g_array_append_val(set->prints, print);
}

void prints_merge(print_set *set, const print_set *other)
{
    if (other->counts != NULL)
        prints_give_up(set);
    for (size_t n = 0; other->counts != NULL && n < PRINT_BUCKETS; n++)
        set->counts[n] += other->counts[n];
    for (guint i = 0; other->prints != NULL && i < other->prints->len; i++)
        prints_add(set, g_array_index(other->prints, row_print, i));
}

void prints_clear(print_set *set)
{
    g_clear_pointer(&set->prints, g_array_unref);
    g_clear_pointer(&set->counts, g_free);
}

static void put_word(GByteArray *bytes, uint64_t word)
{
    word = GUINT64_TO_LE(word);
    g_byte_array_append(bytes, (const guint8 *)&word, WORD);
}

static uint64_t word_at(const guchar *bytes, size_t place)
{
    return load_le64(bytes + place * WORD);
}

static void put_groups(GArray *prints, GByteArray *bytes)
{
    const row_print *all = (const void *)prints->data;

    g_array_sort(prints, print_compare);
    for (guint first = 0, end = 0; first < prints->len; first = end) {
        while (end < prints->len && all[end].group == all[first].group)
            end++;
        put_word(bytes, all[first].group);
        put_word(bytes, end - first);
        for (guint i = first; i < end; i++)
            put_word(bytes, all[i].row);
    }
}

json_t *prints_to_json(print_set *set)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    if (set->prints != NULL)
        put_groups(set->prints, bytes);
    if (bytes->len > MOST_BYTES + 2 * WORD) {
        g_byte_array_set_size(bytes, 0);
        prints_give_up(set);
    }
    for (size_t n = 0; set->counts != NULL && n < PRINT_BUCKETS; n++)
        put_word(bytes, set->counts[n]);
    g_autofree char *text = g_base64_encode(bytes->data, bytes->len);
    return json_pack("{ss}", set->counts != NULL ? "counts" : "rows", text);
}

static bool take_groups(const guchar *bytes, size_t words, print_set *out)
{
    out->prints = g_array_new(FALSE, FALSE, sizeof(row_print));
    for (size_t at = 0; at < words; at += 2 + word_at(bytes, at + 1)) {
        if (words - at < 2 || word_at(bytes, at + 1) > words - at - 2)
            return false;
        for (size_t n = 0; n < word_at(bytes, at + 1); n++)
            g_array_append_vals(out->prints, &(row_print){word_at(bytes, at), word_at(bytes, at + 2 + n)}, 1);
    }
    g_array_sort(out->prints, print_compare);
    return true;
}

bool prints_from_json(const json_t *saved, print_set *out)
{
    const char *rows = member_text(saved, "rows");
    const char *text = rows != NULL ? rows : member_text(saved, "counts");
    gsize size = 0;
    g_autofree guchar *bytes = text != NULL ? g_base64_decode(text, &size) : NULL;

    *out = (print_set){0};
    if (text == NULL || size % WORD != 0 || (rows == NULL && size / WORD != PRINT_BUCKETS))
        return false;
    if (rows != NULL)
        return take_groups(bytes, size / WORD, out);
    prints_give_up(out);
    for (size_t n = 0; n < PRINT_BUCKETS; n++)
        out->counts[n] = (uint32_t)word_at(bytes, n);
    return true;
}

uint64_t prints_count(const json_t *saved)
{
    print_set set;
    uint64_t count = 0;

    if (prints_from_json(saved, &set))
        prints_give_up(&set);
    for (size_t n = 0; set.counts != NULL && n < PRINT_BUCKETS; n++)
        count += set.counts[n];
    prints_clear(&set);
    return count;
}
