/* first_letter.c - a partitioner plug-in that deals text by its first letter, as in a card index.
 *
 *     cc -shared -fPIC first_letter.c -o plugins/partitioners/first_letter.so $(pkg-config --cflags partread)
 *     PARTREAD_PLUGIN_PATH=$PWD/plugins partread read people.csv -o out/ \
 *         --then "repartition (a_to_g, h_to_p, q_to_z) by name using first_letter('hq')"
 *
 * The argument has the letter with which each partition after the first begins. */
#include <partread_partitioner.h>

#include <stdio.h>

static partread_status check(const partread_partitioning *how, void **state, partread_error *err)
{
    *state = NULL;
    if (how->key_count == 1 && how->argument != NULL)
        return PARTREAD_OK;
    (void)snprintf(err->message, sizeof err->message,
                   "it takes one key and some letters, as in first_letter('hq')");
    return PARTREAD_ERR_INPUT;
}

static partread_status partition(void *state, const partread_partitioning *how, const partread_field *keys,
                                 int64_t *answer, partread_error *err)
{
    const int first = keys->form != PARTREAD_FIELD_NULL && keys->size > 0 ? (unsigned char)keys->data[0] : 0;
    const int letter = first >= 'A' && first <= 'Z' ? first - 'A' + 'a' : first;

    (void)state;
    (void)err;
    for (*answer = 0; how->argument[*answer] != '\0' && letter >= how->argument[*answer];)
        ++*answer;
    return PARTREAD_OK;
}

const partread_partitioner *partread_partitioner_entry(void)
{
    static const partread_partitioner plugin = {.abi_version = PARTREAD_PARTITIONER_ABI,
                                                .size = sizeof plugin,
                                                .keeps_keys_together = true,
                                                .open = check,
                                                .partition = partition};
    return &plugin;
}
