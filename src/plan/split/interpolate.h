/* interpolate.h - values at equal widths between two others, all as text. */
#ifndef PARTREAD_PLAN_SPLIT_INTERPOLATE_H
#define PARTREAD_PLAN_SPLIT_INTERPOLATE_H
#include "include/partread_driver.h"

/* As partread_settings describes it. Binary values are \x and hex. For text, and where the kind is
 * unknown, the values' own look decides whether they are numbers, dates or words. The cuts come from GLib,
 * which allocates with malloc. */
bool interpolate(partread_kind kind, const char *low, const char *high, size_t parts, char **cuts);

#endif
