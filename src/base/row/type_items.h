/* type_items.h - the items of --types 'col:type,...'. */
#ifndef PARTREAD_BASE_ROW_TYPE_ITEMS_H
#define PARTREAD_BASE_ROW_TYPE_ITEMS_H
#include "include/partread.h"

/* Takes the first item off *items, which becomes NULL after the last. *type lies in the memory of
 * *name, which the caller frees with g_free whatever this returns. */
partread_status type_item_take(const char *flag, const char **items, char **name, const char **type,
                               partread_error *err);
partread_status type_item_refuse_repeat(const char *flag, const char *name, partread_error *err);
/* Takes the quotes of any dialect off a name, in place. */
char *type_item_unquote(char *name);

#endif
