/* spelling.h - a table's or column's name in the style of --names. */
#ifndef PARTREAD_BASE_SPELLING_H
#define PARTREAD_BASE_SPELLING_H

typedef enum { NAMES_KEEP, NAMES_LOWER, NAMES_SNAKE } name_style;

/* A name that is in the style already stays as it is. Release it with g_free. */
char *name_spell(name_style style, const char *name);

#endif
