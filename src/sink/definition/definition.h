/* definition.h - what a source's table has besides its rows.
 *
 * Every kind of server gives that as pieces of SQL, by the templates under [definition], and one parser reads
 * them. Expressions stay tokens. A definition owns all that it points to. */
#ifndef PARTREAD_SINK_DEFINITION_DEFINITION_H
#define PARTREAD_SINK_DEFINITION_DEFINITION_H
#include "base/arena.h"
#include "plan/catalog/result.h"
#include "sink/ddl/target.h"

typedef struct {
    const sql_text *text; /* NULL if there is none */
    sql_span span;
    const char *uses; /* something in it that is not built in, or NULL */
} source_sql;

/* An enum, a domain or a sequence. */
typedef struct {
    const char *kind, *schema, *name;
    const char *spelled; /* in expressions */
    source_sql body;     /* what follows the name where it is made */
    const char *last; /* the last number that a sequence has given; NULL if none, and "?" if that is hidden */
    const char *owner; /* the column of this table that a sequence belongs to, or NULL */
    bool counts_by_one;
} source_object;

typedef enum { NUMBERED_NOT, NUMBERED_ROWID, NUMBERED_BY_DEFAULT, NUMBERED_ALWAYS } numbering;

typedef struct {
    const char *name, *comment;
    source_sql type, initial, formula, on_update;
    source_sql character_set, collation;
    GPtrArray *labels; /* of an enum or set, or NULL. One that the catalog cannot spell is NULL itself */
    const source_object *user_type;
    const source_object *sequence; /* that its default names without quotes, or NULL */
    numbering numbered;
    bool is_set, is_array, is_stored, is_hidden, compares_loosely;
    bool has_domains_default;
} source_column;

typedef enum {
    PART_PRIMARY,
    PART_UNIQUE,
    PART_UNIQUE_INDEX,
    PART_INDEX,
    PART_EXCLUSION,
    PART_CHECK,
    PART_FOREIGN_KEY
} part_kind;

typedef struct {
    const char *column; /* NULL for an expression */
    source_sql value;
    const char *collation;
    uint32_t prefix;
    bool is_descending;
} part_item;

/* A constraint or an index. */
typedef struct {
    part_kind kind;
    const char *name, *comment; /* or NULL */
    const char *method;         /* where it is no B-tree, or NULL */
    const char *oddity;         /* a clause that only its own kind of server has, or NULL */
    GArray *items;              /* of part_item */
    source_sql body;            /* of an index or key, without its timing */
    source_sql condition;
    const source_column *domain_of; /* the column whose domain has this check */
    bool is_deferrable, is_deferred, is_not_valid, is_not_enforced, has_equal_nulls;

    const char *parent_schema, *parent; /* the schema may be NULL */
    GArray *referred;                   /* of part_item; empty for the primary key */
    const char *on_delete, *on_update;  /* or NULL */
    bool matches_fully;
} source_part;

/* Something that no target gets. */
typedef struct {
    const char *kind, *name, *reason;
} leftover;

typedef struct {
    GPtrArray *columns, *parts, *objects;
    GArray *left; /* of leftover; name is NULL for the table itself */
    const char *comment;
    source_sql character_set, collation;
    const char *last; /* as a sequence's, of the numbered column */
    bool has_no_rowid, is_strict;

    const ddl_target *source;
    name_index *places; /* of the columns */
    arena memory;
    GPtrArray *texts, *lists, *arrays;
} table_definition;

/* The templates of one source, and what has been read for several tables at once. */
typedef struct definition_reader definition_reader;

/* reader.c */
/* *out is NULL where the source's dialect has no [definition]. */
partread_status definition_reader_new(const target_spec *spec, const result_shape *shape,
                                      definition_reader **out, partread_error *err);
void definition_reader_free(definition_reader *reader);
/* For the shape's table. What the server will not show is among the leftovers. */
partread_status definition_read(definition_reader *reader, const result_shape *shape, table_definition **out,
                                partread_error *err);
/* The rows of a [definition] entry about the shape's table, whose {list} and {condition} may be NULL. *rows
 * is NULL if the server refuses. */
partread_status definition_ask(const ddl_target *source, const result_shape *shape, const char *key,
                               const char *list, const char *condition, GPtrArray **rows,
                               partread_error *err);

/* model.c */
void definition_free(table_definition *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table_definition, definition_free)
table_definition *definition_new(const ddl_target *source);
const char *definition_keep(table_definition *table, const char *text);
source_column *definition_add_column(table_definition *table, const char *name);
source_part *definition_add_part(table_definition *table, part_kind kind, const char *name);
void definition_leave(table_definition *table, const char *kind, const char *name, const char *reason);
/* The column's place, or SIZE_MAX. */
size_t definition_find(const table_definition *table, const char *name);
/* Whether [definition] lists this among the source's habits. */
bool definition_has_habit(const table_definition *table, const char *habit);
/* The bytes of a string token. */
GString *definition_bytes(const sql_text *text, uint32_t i);
/* The same as text. NULL where the catalog may have lost some of its characters. */
char *definition_string(const table_definition *table, const sql_text *text, uint32_t i);
/* Without the brackets around it. */
source_sql source_sql_bare(source_sql sql);

/* parse.c: each adds to the table. */
void parse_table(table_definition *table, const sql_text *text);
/* What follows a column's type. */
void parse_column_options(table_definition *table, source_column *column, source_sql options);
GPtrArray *parse_labels(table_definition *table, const sql_text *text, uint32_t bracket);

/* parse_part.c */
/* A constraint or key at *at, which it moves on. column is the one that it follows, or NULL. NULL if there is
 * none. */
source_part *parse_part(table_definition *table, const source_column *column, source_sql sql, uint32_t *at);
source_part *parse_index(table_definition *table, source_sql sql);

#define COLUMN_OF(table, i) ((source_column *)(table)->columns->pdata[i])
#define PART_OF(table, i) ((source_part *)(table)->parts->pdata[i])
#define ITEM_OF(items, i) (&g_array_index(items, part_item, i))

#endif
