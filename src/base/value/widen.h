/* widen.h - the narrowest type that holds every value of two. */
#ifndef PARTREAD_BASE_VALUE_WIDEN_H
#define PARTREAD_BASE_VALUE_WIDEN_H
#include "include/partread_type.h"

/* False if they are not of one kind, such as numbers or text. *out has only an id and sizes. */
bool type_widen(const partread_type *a, const partread_type *b, partread_type *out);
/* Whether the first is that type. */
bool type_holds(const partread_type *wide, const partread_type *narrow);

#endif
