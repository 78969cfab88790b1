/* scratch.h - a working folder for each test, and the files in it. A call that fails fails the test. */
#ifndef PARTREAD_TESTS_SCRATCH_H
#define PARTREAD_TESTS_SCRATCH_H
#include <check.h>

/* Adds a test case whose tests each start in a new folder with a copy of shop.db; see shop.h. */
TCase *suite_add_scratch_case(Suite *suite, const char *name);

/* Makes the folders above the file too. */
void scratch_write(const char *path, const char *text);
/* These two take a file or a whole folder, and do nothing if it is missing. */
void scratch_copy(const char *from, const char *to);
void scratch_remove(const char *path);

/* The caller frees each of these. */
char *scratch_read(const char *path);
/* The paths of the files in a folder and its subfolders, sorted, with a space between them. */
char *scratch_list(const char *folder);
/* The lines of the CSV files there, in that order and without their headers. Also takes one file. */
char *scratch_rows(const char *path);
/* Text that changes with any name or byte in a file or folder. It is empty where there is none. */
char *scratch_fingerprint(const char *path);

#endif
