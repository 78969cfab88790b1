/* checksums.h - the numbers by which Spark and Hop put a key into a partition. docs/steps.md has the rules.
 */
#ifndef PARTREAD_ROWS_STEPS_EXEC_CHECKSUMS_H
#define PARTREAD_ROWS_STEPS_EXEC_CHECKSUMS_H
#include "base/value/cell.h"

enum { SPARK_SEED = 42 };

/* Adds one value to a hash. */
uint32_t spark_hash(uint32_t hash, const value_type *type, const cell *value);
uint32_t spark_partition(uint32_t hash, uint32_t count);
/* Where an input partition's round robin starts. */
uint32_t spark_first_turn(uint32_t input, uint32_t count);

uint32_t hop_partition(const value_type *type, const cell *value, uint32_t count);

#endif
