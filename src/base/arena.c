#include "base/arena.h"

#include <string.h>

enum { FIRST_BLOCK = 8 * 1024, USUAL_BLOCK = 256 * 1024 };

struct arena_block {
    arena_block *earlier;
    size_t size; /* a multiple of the alignment, so what is left tells how the next piece lies */
    max_align_t data[];
};

void *arena_grow(arena *memory, size_t size)
{
    const size_t needed = (size / alignof(max_align_t) + 1) * alignof(max_align_t);
    const size_t room = MAX(needed, CLAMP(memory->size, FIRST_BLOCK, USUAL_BLOCK));
    arena_block *block = g_malloc(sizeof *block + room);

    *block = (arena_block){memory->latest, room};
    *memory = (arena){block, (char *)block->data + size, room - size, memory->size + room};
    return block->data;
}

static void free_blocks(arena_block *block)
{
    while (block != NULL) {
        arena_block *earlier = block->earlier;
        g_free(block);
        block = earlier;
    }
}

void arena_empty(arena *memory)
{
    arena_block *kept = memory->latest;

    if (kept == NULL || kept->size > USUAL_BLOCK) {
        arena_clear(memory);
        return;
    }
    free_blocks(g_steal_pointer(&kept->earlier));
    *memory = (arena){kept, (char *)kept->data, kept->size, kept->size};
}

void arena_clear(arena *memory)
{
    free_blocks(memory->latest);
    *memory = (arena){0};
}

char *arena_text(arena *memory, const char *text, size_t size)
{
    char *copy = arena_bytes(memory, size + 1);

    if (size > 0)
        memcpy(copy, text, size);
    copy[size] = '\0';
    return copy;
}
