/* faulty_disk.h - makes the Nth of the library's calls to the file system fail.
 *
 * The linker sends those calls here; local.mk lists them. Shared libraries such as SQLite are not affected.
 */
#ifndef PARTREAD_TESTS_FAULTY_DISK_H
#define PARTREAD_TESTS_FAULTY_DISK_H
#include <stddef.h>
#include <stdint.h>

/* Counts from 1, over all threads. Only that one call fails, with this errno. */
void faulty_disk_arm(uint32_t nth, int code);
/* Returns the name of the call that has failed, or NULL if there were fewer. */
const char *faulty_disk_disarm(void);

/* Of this process, to find one that has leaked. */
size_t count_open_files(void);

#endif
