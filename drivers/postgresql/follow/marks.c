/* marks.c - tell from the catalog whether a table has changed in a way that the log does not give as rows.
 *
 * A mark is words with spaces between them: those below, and then four for each member of the table's tree.
 * It is made of OIDs and transaction numbers where it can be, since those differ even after a change has been
 * taken back. Names do not need that: the log itself shows the names under which each row was written. */
#include "tables.h"

enum { EDITION, PUBLICATION, TABLE, COLUMNS, TYPES, KEY, IS_WHOLE, VERSIONS, MEMBERS };
enum { MEMBER_OID, MEMBER_LINK, MEMBER_ENTRY, MEMBER_STORAGE, MEMBER_WORDS };

static const char *const differences[IS_WHOLE] = {
    [EDITION] = "has a damaged mark in the target",
    [PUBLICATION] = "is in a publication that has been altered or made again",
    [TABLE] = "was dropped, renamed or made again",
    [COLUMNS] = "has had a column added, dropped, renamed or retyped",
    [TYPES] = "has a column whose enum or composite type has been altered",
    [KEY] = "has had its key changed",
};

static void append_digest(GString *mark, const GString *text)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);

    g_string_append_printf(mark, " %.16s", digest);
}

char *pg_mark(const partread_feed_table *table, const pg_tree *tree, uint64_t publication)
{
    const pg_member *root = tree->count > 0 ? tree->members : &(const pg_member){0};
    g_autoptr(GString) columns = g_string_new(NULL), types = g_string_new(NULL);
    g_autoptr(GString) key = g_string_new(NULL), versions = g_string_new(NULL);
    GString *mark = g_string_new(NULL);
    bool is_whole = true;

    g_string_printf(key, "%u", root->identity == 'i' && root->kind == 'r' ? 0 : root->primary_key);
    for (size_t i = 0; i < root->width; i++) {
        const pg_attribute *column = &root->attributes[i];
        if (pg_is_key(root, column))
            g_string_append_printf(key, " %u", column->number);
        if (pg_find_column(table, column->name) == SIZE_MAX) {
            is_whole = false;
            continue;
        }
        g_string_append_printf(columns, "%u %u %d %d %s\n", column->number, column->type, column->modifier,
                               column->is_logged, column->name);
        g_string_append(types, column->parts != NULL ? column->parts : "");
        g_string_append_printf(versions, "%u ", column->version);
    }
    g_string_printf(mark, "1 %" G_GUINT64_FORMAT " %u", publication, root->oid);
    append_digest(mark, columns);
    append_digest(mark, types);
    append_digest(mark, key);
    g_string_append_printf(mark, " %d", is_whole);
    append_digest(mark, versions);
    for (size_t i = 0; i < tree->count; i++)
        g_string_append_printf(mark, " %u %u %u %u", tree->members[i].oid, tree->members[i].link,
                               tree->members[i].entry, tree->members[i].storage);
    return g_string_free(mark, FALSE);
}

/* The entry is the one that the earlier mark has of the member, or 0. A later one proves nothing, since
 * publish makes it before a copy that may then fail. */
static const char *fault_of(const pg_member *member, bool is_root, uint64_t entry)
{
    if (member->is_filtered || (entry != 0 ? entry != member->entry : is_root))
        return "was taken out of the publication";
    if (!is_root && !member->is_partition)
        return "has been inherited from";
    if (member->kind == 'f')
        return "has a foreign table as a partition";
    if (member->kind == 'r' && (member->persistence != 'p' || (entry == 0 && !member->is_original)))
        return "has a partition that is unlogged, or may have been";
    return NULL;
}

/* ALTER TYPE with USING leaves only two traces: it writes the column's row, and it rewrites the table. SET
 * DEFAULT does just the first, and VACUUM FULL at most the second. */
static const char *member_change(char *const *old, char *const *new, const pg_tree *tree)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    const bool is_altered = strcmp(old[VERSIONS], new[VERSIONS]) != 0;

    for (char *const *was = old + MEMBERS; *was != NULL; was += MEMBER_WORDS)
        g_hash_table_insert(known, was[MEMBER_OID], (void *)was);
    for (size_t i = 0; i < tree->count; i++) {
        char *const *is = new + MEMBERS + i *MEMBER_WORDS;
        char *const *was = g_hash_table_lookup(known, is[MEMBER_OID]);
        const char *fault = fault_of(&tree->members[i], i == 0,
                                     was != NULL ? g_ascii_strtoull(was[MEMBER_ENTRY], NULL, 10) : 0);

        if (was != NULL && is_altered && strcmp(was[MEMBER_STORAGE], is[MEMBER_STORAGE]) != 0)
            return "has had a column altered and its rows rewritten";
        if (fault != NULL)
            return fault;
        if (was != NULL ? strcmp(was[MEMBER_LINK], is[MEMBER_LINK]) != 0 : !tree->members[i].is_born)
            return "has had a partition attached or detached";
        g_hash_table_remove(known, is[MEMBER_OID]);
    }
    return g_hash_table_size(known) > 0 ? PG_LOST_PARTITION : NULL;
}

const char *pg_mark_change(const char *earlier, const char *present, const pg_tree *tree)
{
    g_auto(GStrv) old = g_strsplit(earlier, " ", -1);
    g_auto(GStrv) new = g_strsplit(present, " ", -1);
    const guint count = g_strv_length(old);

    if (count < MEMBERS || (count - MEMBERS) % MEMBER_WORDS != 0)
        return differences[EDITION];
    if (tree->count == 0)
        return differences[TABLE];
    for (size_t word = EDITION; word < IS_WHOLE; word++) {
        if (strcmp(old[word], new[word]) != 0)
            return differences[word];
    }
    /* A feed that leaves columns out has no use for a new one. */
    if (strcmp(old[IS_WHOLE], "1") == 0 && strcmp(new[IS_WHOLE], "1") != 0)
        return differences[COLUMNS];
    return member_change(old, new, tree);
}
