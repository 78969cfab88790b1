/* coverage.h - show that each row's key is matched by one batch of a program's keys, and by no other. */
#ifndef PARTREAD_PLAN_SPLIT_COVERAGE_H
#define PARTREAD_PLAN_SPLIT_COVERAGE_H
#include "plan/db/database.h"

typedef struct coverage coverage;

coverage *coverage_new(database db);
void coverage_free(coverage *seen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(coverage, coverage_free)

/* Reads the keys that one batch of that slice matches, and refuses any that an earlier batch has matched. */
partread_status coverage_add(coverage *seen, uint32_t slice, const char *sql, partread_error *err);
/* Reads the keys of all rows, and refuses any that no batch has matched. */
partread_status coverage_confirm(coverage *seen, const char *sql, partread_error *err);

#endif
