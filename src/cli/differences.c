#include "cli/differences.h"

#include "cli/terminal.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>

enum { KIND, TABLE, KEY, COLUMN, SOURCE, TARGET, CELLS };
enum { WIDEST_CELL = 60, PAGE_ROWS = 5000 };

static const char *const headings[CELLS] = {"kind", "table", "key", "column", "source", "target"};

/* The data must not steer the terminal. */
static char *fit(const char *text)
{
    GString *shown = g_string_new(NULL);

    for (size_t count = 0; *text != '\0'; text = g_utf8_next_char(text), count++) {
        const gunichar character = g_utf8_get_char(text);
        if (count == WIDEST_CELL) {
            g_string_append(shown, "...");
            break;
        }
        if (g_unichar_isprint(character))
            g_string_append_unichar(shown, character);
        else
            g_string_append_printf(shown, "\\u%04x", character);
    }
    return g_string_free(shown, FALSE);
}

/* Text is in quotes, so that NULL, '' and closing spaces show. */
static char *show_value(const json_t *value)
{
    const char *text = json_string_value(value);

    if (text == NULL)
        return g_strdup(value != NULL ? "NULL" : "");
    return text[0] != '\0' && text[strspn(text, G_CSET_DIGITS "-.")] == '\0'
               ? g_strdup(text)
               : g_strconcat("'", text, "'", NULL);
}

static char *show_key(json_t *key)
{
    GString *shown = g_string_new(NULL);

    for (void *at = json_object_iter(key); at != NULL; at = json_object_iter_next(key, at)) {
        g_autofree char *value = show_value(json_object_iter_value(at));
        g_string_append_printf(shown, "%s%s=%s", shown->len > 0 ? ", " : "", json_object_iter_key(at), value);
    }
    return g_string_free(shown, FALSE);
}

static void add_row(const difference_printer *self, const json_t *line, const char *column, bool is_first)
{
    g_autofree char *key = show_key(json_object_get(line, "key"));
    g_autofree char *source = show_value(json_object_get(json_object_get(line, "source"), column));
    g_autofree char *target = show_value(json_object_get(json_object_get(line, "target"), column));
    const char *texts[CELLS] = {json_string_value(json_object_get(line, "kind")),
                                json_string_value(json_object_get(line, "table")),
                                key,
                                column,
                                source,
                                target};
    char **cells = g_new0(char *, CELLS + 1);

    for (size_t n = 0; n < CELLS; n++)
        cells[n] = fit(texts[n] != NULL && (is_first || n > KEY) ? texts[n] : "");
    g_ptr_array_add(self->rows, cells);
}

static void add_difference(const difference_printer *self, const char *json)
{
    json_t *line = json_loads(json, JSON_ALLOW_NUL, NULL);
    const json_t *columns = json_object_get(line, "columns");
    json_t *values = json_object_get(line, json_object_get(line, "source") != NULL ? "source" : "target");
    bool is_first = true;

    for (void *at = json_object_iter(values); at != NULL; at = json_object_iter_next(values, at)) {
        add_row(self, line, json_object_iter_key(at), is_first);
        is_first = false;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t n = 0; n < json_array_size(columns); n++)
        g_string_append_printf(names, "%s%s", n > 0 ? ", " : "",
                               json_string_value(json_array_get(columns, n)));
    if (is_first)
        add_row(self, line, names->str, true);
    json_decref(line);
}

static void put_line(difference_printer *self, const char *text)
{
    if (self->failure == 0 && puts(text) < 0)
        self->failure = errno;
}

static size_t width_of(const char *text)
{
    size_t width = 0;

    for (; *text != '\0'; text = g_utf8_next_char(text))
        width += g_unichar_iszerowidth(g_utf8_get_char(text))
                     ? 0
                     : 1U + (g_unichar_iswide(g_utf8_get_char(text)) != 0);
    return width;
}

static void put_row(difference_printer *self, const char *const *cells, const size_t widths[CELLS])
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (size_t n = 0; n < CELLS; n++) {
        if (widths[n] > 0)
            g_string_append_printf(line, "%s%*s", cells[n], (int)(widths[n] - width_of(cells[n]) + 2), "");
    }
    put_line(self, g_strchomp(line->str));
}

/* A column with nothing in it is left out. */
static void put_table(difference_printer *self)
{
    g_autoptr(GPtrArray) rows = g_steal_pointer(&self->rows);
    size_t widths[CELLS] = {0};

    for (guint r = 0; r < rows->len; r++) {
        for (size_t n = 0; n < CELLS; n++) {
            const size_t width = width_of(((char **)rows->pdata[r])[n]);
            widths[n] = width > 0 ? MAX(widths[n], MAX(width, strlen(headings[n]))) : widths[n];
        }
    }
    put_row(self, headings, widths);
    for (guint r = 0; r < rows->len; r++)
        put_row(self, rows->pdata[r], widths);
}

int differences_print(void *context, const char *json)
{
    difference_printer *self = context;

    if (!self->is_terminal || self->wants_json) {
        g_autofree char *shown = self->is_terminal ? terminal_text_for(fileno(stdout), json) : NULL;
        put_line(self, shown != NULL ? shown : json);
        return self->failure;
    }
    if (self->rows == NULL)
        self->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    add_difference(self, json);
    if (self->rows->len >= PAGE_ROWS)
        put_table(self);
    return self->failure;
}

int differences_finish(difference_printer *self)
{
    if (self->rows != NULL)
        put_table(self);
    if (self->failure == 0 && fflush(stdout) != 0)
        self->failure = errno;
    return self->failure;
}
