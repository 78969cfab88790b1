/* partread_partitioner.h - what a module gives the library so that a step can say `using NAME`.
 *
 * The module is partitioners/NAME.so in a folder of PARTREAD_PLUGIN_PATH, and exports one function,
 * partread_partitioner_entry. Each lane opens a state of its own, which one thread uses at a time; several
 * lanes run at once. Within one PARTREAD_PARTITIONER_ABI, members are added only at the end of a struct. */
#ifndef PARTREAD_PARTITIONER_H
#define PARTREAD_PARTITIONER_H
#include "partread_driver.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PARTREAD_PARTITIONER_ABI 1

/* Lives until the state is closed. */
typedef struct {
    const partread_column *keys; /* of each, the name, kind and value_type */
    size_t key_count;
    uint32_t partition_count;
    const char *const *partition_names; /* or NULL */
    const char *argument;               /* the text of `using NAME('text')`, or NULL */
} partread_partitioning;

/* A call that fails returns PARTREAD_ERR_INPUT or PARTREAD_ERR_SYSTEM, and writes err->message. */
typedef struct {
    uint32_t abi_version; /* PARTREAD_PARTITIONER_ABI */
    uint32_t size;        /* sizeof(partread_partitioner) as the module was compiled */
    /* The same keys get the same answer in every lane. A later aggregate then needs no exchange. */
    bool keeps_keys_together;

    /* Optional. It is also called once before any row is read, so it can refuse keys or an argument. */
    partread_status (*open)(const partread_partitioning *how, void **state, partread_error *err);
    /* keys has one row's key_count values. The answer is from 0 to partition_count - 1. */
    partread_status (*partition)(void *state, const partread_partitioning *how, const partread_field *keys,
                                 int64_t *answer, partread_error *err);
    /* Optional. Follows each open that succeeded. */
    void (*close)(void *state);
} partread_partitioner;

const partread_partitioner *partread_partitioner_entry(void);

#ifdef __cplusplus
}
#endif
#endif
