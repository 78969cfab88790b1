#include "base/local_source.h"

#include <fts.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

static char *odbc_database(const char *source)
{
    g_autoptr(GRegex) attribute = g_regex_new("[:;]\\s*(?:database|dbq)\\s*=\\s*(?|\\{([^}]*)\\}|([^;]*))",
                                              G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(attribute, source, 0, &match) ? g_strchomp(g_match_info_fetch(match, 1)) : NULL;
}

char *local_source_path(const char *source)
{
    if (source != NULL && g_str_has_prefix(source, "env:"))
        source = g_getenv(source + strlen("env:"));
    if (source == NULL)
        return NULL;
    if (g_str_has_prefix(source, "odbc:"))
        return odbc_database(source);
    return g_strdup(g_str_has_prefix(source, "sqlite:") || g_str_has_prefix(source, "csv:")
                        ? strchr(source, ':') + 1
                        : source);
}

char *local_source_stamp(const char *source)
{
    g_autofree char *path = local_source_path(source);

    if (path == NULL || !g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    FTS *tree = fts_open((char *[]){path, log, NULL}, FTS_LOGICAL, NULL);
    uint64_t sum = 0;
    if (tree == NULL)
        return NULL;
    for (FTSENT *entry; (entry = fts_read(tree)) != NULL;) {
        const struct stat *status = entry->fts_statp;
        /* A reader leaves an empty write-ahead log. */
        if (entry->fts_info == FTS_F && status->st_size > 0)
            sum += XXH64((const int64_t[]){status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec},
                         3 * sizeof(int64_t), XXH64(entry->fts_path, entry->fts_pathlen, 0));
        if (entry->fts_info == FTS_D && entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
    }
    fts_close(tree);
    return g_strdup_printf("%016" PRIx64, sum);
}
