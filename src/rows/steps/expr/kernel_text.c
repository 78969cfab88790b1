/* kernel_text.c - LIKE, and the functions of text. */
#include "base/limits.h"
#include "base/value/utf8.h"
#include "rows/steps/expr/kernels.h"

#include <string.h>

#define TOO_LONG "makes more text than the limit of 256 MiB for a batch of rows"

static const char *after_character(const char *at, const char *end)
{
    do {
        at++;
    } while (at < end && (*at & 0xC0) == 0x80);
    return at;
}

/* Going back to the latest % is enough, which bounds the work by the product of the sizes. */
static bool is_like(const cell *text, const cell *pattern, char escape)
{
    const char *at = text->data, *const end = at + text->size, *retry_at = NULL;
    const char *mark = pattern->data, *const last = mark + pattern->size, *retry_mark = NULL;

    while (at < end) {
        const bool is_escaped = mark + 1 < last && *mark == escape && escape != '\0';
        if (mark < last && !is_escaped && *mark == '%') {
            retry_mark = ++mark;
            retry_at = at;
        } else if (mark < last && !is_escaped && *mark == '_') {
            mark++;
            at = after_character(at, end);
        } else if (mark < last && mark[is_escaped] == *at) {
            mark += 1 + is_escaped;
            at++;
        } else if (retry_mark != NULL) {
            mark = retry_mark;
            at = retry_at = after_character(retry_at, end);
        } else {
            return false;
        }
    }
    while (mark < last && *mark == '%' && escape != '%')
        mark++;
    return mark == last;
}

static char *make_room(evaluator *self, size_t size)
{
    return size <= LIMIT_COMPUTED_BYTES && self->texts.size <= LIMIT_COMPUTED_BYTES - size
               ? arena_bytes(&self->texts, size)
               : NULL;
}

static const char *replace(evaluator *self, cell *text, const cell *old, const cell *new)
{
    const char *at = text->data, *const end = at + text->size;
    size_t count = 0;

    for (; old->size > 0 && (at = memmem(at, (size_t)(end - at), old->data, old->size)) != NULL;
         at += old->size)
        count++;
    if (count == 0)
        return NULL;
    const size_t size = text->size - count * old->size + count * new->size;
    char *const result = make_room(self, size), *to = result;
    if (result == NULL)
        return TOO_LONG;
    for (at = text->data; count-- > 0;) {
        const char *found = memmem(at, (size_t)(end - at), old->data, old->size);
        to = mempcpy(mempcpy(to, at, (size_t)(found - at)), new->data, new->size);
        at = found + old->size;
    }
    memcpy(to, at, (size_t)(end - at));
    *text = cell_text(result, size);
    return NULL;
}

/* Letter by letter, so that no locale has a say. */
static const char *change_case(evaluator *self, cell *text, bool is_upper)
{
    char *const result = make_room(self, utf8_is_ascii(text->data, text->size) ? text->size : 2 * text->size),
                *to = result;

    if (result == NULL)
        return TOO_LONG;
    for (size_t n = 0; n < text->size;) {
        const char *at = text->data + n;
        const size_t size = (uint8_t)*at < 0x80 ? 0 : utf8_wide_size((const uint8_t *)at, text->size - n);
        if (size == 0)
            *to++ = (is_upper ? g_ascii_toupper : g_ascii_tolower)(*at);
        else
            to += g_unichar_to_utf8((is_upper ? g_unichar_toupper : g_unichar_tolower)(g_utf8_get_char(at)),
                                    to);
        n += MAX(size, 1);
    }
    *text = cell_text(result, (size_t)(to - result));
    return NULL;
}

static const char *concatenate(evaluator *self, cell *a, const cell *b)
{
    char *const result = make_room(self, a->size + b->size);

    if (result == NULL)
        return TOO_LONG;
    memcpy(mempcpy(result, a->data, a->size), b->data, b->size);
    *a = cell_text(result, a->size + b->size);
    return NULL;
}

const char *kernel_text(evaluator *self, const expression *node, cell *a, const cell *b, const cell *c)
{
    switch (node->kind) {
    case NODE_LIKE:
        *a = cell_exact(is_like(a, b, *(node->count < 3 ? "\\" : c->data)), 0);
        return NULL;
    case NODE_REPLACE:
        return replace(self, a, b, c);
    case NODE_CONCATENATE:
        return concatenate(self, a, b);
    case NODE_TRIM:
        for (; a->size > 0 && a->data[0] == ' '; a->size--)
            a->data++;
        while (a->size > 0 && a->data[a->size - 1] == ' ')
            a->size--;
        return NULL;
    case NODE_LENGTH:
        *a = cell_exact((wide)(a->form == CELL_BYTES ? a->size : utf8_length(a->data, a->size)), 0);
        return NULL;
    default:
        return change_case(self, a, node->kind == NODE_UPPER);
    }
}
