/* tables.h - what the catalog says of a feed's tables, and the marks that are made of it. It needs no libpq.
 */
#ifndef PARTREAD_DRIVERS_POSTGRESQL_FOLLOW_TABLES_H
#define PARTREAD_DRIVERS_POSTGRESQL_FOLLOW_TABLES_H
#include "base/error.h"
#include "include/partread_follower.h"

typedef struct {
    const char *name;
    uint32_t number, type;
    int32_t modifier;
    uint32_t version;  /* the transaction that last wrote its row in the catalog */
    const char *parts; /* tells the enums and composites within its type from any others; or NULL */
    bool is_logged;
    bool is_primary;  /* in a primary key that is not deferrable */
    bool is_identity; /* the log has its old value */
} pg_attribute;

/* A table of the feed, or one below it. */
typedef struct {
    uint32_t oid;
    const char *name;                 /* as SQL */
    char kind, persistence, identity; /* in the letters of pg_class */
    uint32_t link;                    /* the transaction that put it below its parent */
    uint32_t entry;                   /* its row in the publication, or 0 */
    uint32_t storage;                 /* changes whenever ALTER TABLE rewrites it */
    uint32_t primary_key;             /* the constraint, or 0 */
    bool is_partition;
    bool is_born;     /* it was made as a partition, so it has never had a row outside its parent */
    bool is_original; /* ALTER TABLE has never rewritten it */
    bool is_filtered; /* the publication leaves some of its rows or columns out */
    bool is_owned, hides_rows, is_sharded;
    const pg_attribute *attributes; /* in their order, without the dropped ones */
    size_t width;
} pg_member;

/* The table itself comes first. There is no member if there is no such table. */
typedef struct {
    const pg_member *members;
    size_t count;
} pg_tree;

/* The place of the column of that name, or SIZE_MAX. */
static inline size_t pg_find_attribute(const pg_member *member, const char *name)
{
    for (size_t i = 0; i < member->width; i++) {
        if (strcmp(member->attributes[i].name, name) == 0)
            return i;
    }
    return SIZE_MAX;
}

static inline size_t pg_find_column(const partread_feed_table *table, const char *name)
{
    for (size_t i = 0; i < table->width; i++) {
        if (strcmp(table->columns[i].name, name) == 0)
            return i;
    }
    return SIZE_MAX;
}

/* A new partition takes its parent's primary key, but not its replica identity. */
static inline bool pg_is_key(const pg_member *root, const pg_attribute *attribute)
{
    return root->kind == 'r' && root->identity == 'i' ? attribute->is_identity : attribute->is_primary;
}

/* marks.c */
#define PG_LOST_PARTITION "has had a partition detached or dropped"
/* Needs the columns of the table itself. publication is the number that a position has of it. */
char *pg_mark(const partread_feed_table *table, const pg_tree *tree, uint64_t publication);
/* NULL, or what has become of the table between the two marks. The tree is that of the present one. */
const char *pg_mark_change(const char *earlier, const char *present, const pg_tree *tree);

#endif
