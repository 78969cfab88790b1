/* name_index.h - find a name among many, as it is spelled or in any ASCII letter case. */
#ifndef PARTREAD_BASE_NAME_INDEX_H
#define PARTREAD_BASE_NAME_INDEX_H
#include <glib.h>
#include <stdbool.h>

typedef struct name_index name_index;

name_index *name_index_new(void);
void name_index_free(name_index *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(name_index, name_index_free)

/* The name must outlive the index. */
void name_index_add(name_index *names, const char *name, size_t place);
/* How many places have the name. Unless that is 0, *place is the one that was added first. */
size_t name_index_find(const name_index *names, const char *name, bool minds_case, size_t *place);
/* The same for the name as it is spelled, or else in any letter case. */
size_t name_index_match(const name_index *names, const char *name, size_t *place);

#endif
