/* local_source.h - the file or folder behind a source, where it names one. Release both results with g_free.
 */
#ifndef PARTREAD_BASE_LOCAL_SOURCE_H
#define PARTREAD_BASE_LOCAL_SOURCE_H

/* The text that would be its path, or NULL. It need not exist, and must not be shown. */
char *local_source_path(const char *source);
/* Text that changes whenever its files do; NULL if it has none. */
char *local_source_stamp(const char *source);

#endif
