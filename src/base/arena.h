/* arena.h - many small pieces of memory that go together. All zeros is an empty arena. */
#ifndef PARTREAD_BASE_ARENA_H
#define PARTREAD_BASE_ARENA_H
#include <glib.h>
#include <stdalign.h>
#include <stddef.h>

typedef struct arena_block arena_block;

typedef struct {
    arena_block *latest;
    char *next;
    size_t left;
    size_t size; /* of all its blocks */
} arena;

void *arena_grow(arena *memory, size_t size);
/* Drops every piece, and keeps one block for the next ones. */
void arena_empty(arena *memory);
void arena_clear(arena *memory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(arena, arena_clear)

/* Not aligned, and never NULL. */
static inline void *arena_bytes(arena *memory, size_t size)
{
    if (G_UNLIKELY(size >= memory->left))
        return arena_grow(memory, size);
    memory->left -= size;
    memory->next += size;
    return memory->next - size;
}

/* Aligned for any type, and not zeroed. */
static inline void *arena_alloc(arena *memory, size_t size)
{
    const size_t gap = memory->left % alignof(max_align_t);

    memory->left -= gap;
    memory->next = gap > 0 ? memory->next + gap : memory->next;
    return arena_bytes(memory, size);
}

/* With a terminator after the size bytes. */
char *arena_text(arena *memory, const char *text, size_t size);

#endif
