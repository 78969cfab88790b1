#include "rows/format/index.h"

#include <stdlib.h>

static void clear_piece(void *piece)
{
    g_free((void *)((file_piece *)piece)->note);
}

GArray *index_new(void)
{
    GArray *index = g_array_new(FALSE, FALSE, sizeof(file_piece));

    g_array_set_clear_func(index, clear_piece);
    return index;
}

void index_add(GArray *index, file_piece piece)
{
    piece.note = g_memdup2(piece.note, piece.note_size);
    g_array_append_val(index, piece);
}

static int compare_starts(const void *a, const void *b)
{
    const file_piece *left = a, *right = b;

    return (left->start > right->start) - (left->start < right->start);
}

void index_settle(file_piece *pieces, size_t count, uint64_t header_size)
{
    if (count > 0)
        qsort(pieces, count, sizeof *pieces, compare_starts);
    for (size_t n = 0; n < count; n++)
        pieces[n].start = n > 0 ? pieces[n - 1].start + pieces[n - 1].size : header_size;
}
