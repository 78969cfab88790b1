/* database.h - small questions that the planner asks over a driver's connection. */
#ifndef PARTREAD_PLAN_DB_DATABASE_H
#define PARTREAD_PLAN_DB_DATABASE_H
#include "base/row/columns.h"
#include "plan/sql/dialect.h"

typedef struct {
    const partread_driver *driver;
    partread_conn *conn;
} database;

partread_status database_describe(database db, const char *sql, column_list *out, partread_error *err);
/* For SQL that the server may well refuse: then out->at is NULL and err holds the refusal. */
partread_status database_try_describe(database db, const char *sql, column_list *out, partread_error *err);
/* Both members are negative if the server will not say. */
partread_status database_estimate(database db, const char *sql, partread_estimate *out, partread_error *err);

/* Rows that outlive the driver's call. Each field's data ends with a NUL. Release with g_free. */
partread_field *row_copy(const partread_field *fields, size_t count);
double field_number(const partread_field *field);
/* A receiver that keeps such copies. Its user releases the array. */
typedef struct {
    partread_receiver receiver;
    GPtrArray *rows;
    uint32_t most; /* a row past these stops the statement */
    bool has_stopped;
} row_collector;
row_collector collector_new(uint32_t most);
/* Every row of a small result, as an array of such copies. */
partread_status database_rows(database db, const char *sql, GPtrArray **out, partread_error *err);
/* One of their values; NULL for SQL's NULL. */
const char *answer_text(const GPtrArray *rows, guint row, size_t column);

/* The first rows of a sorted query, also where the dialect cannot ask the server for only those. */
partread_status database_first_rows(database db, const sql_dialect *dialect, const char *sql, uint32_t count,
                                    GPtrArray **out, partread_error *err);

/* The select list of every stored column, which is a star unless that would leave one out. */
partread_status database_stored_columns(database db, const sql_dialect *dialect,
                                        const partread_relation *table, char **out, partread_error *err);

/* Starts an input error with the place of the row that has this origin, if the driver knows it. */
partread_status database_blame(database db, uint64_t origin, partread_error *err);

/* For partread_settings. */
const char *database_option(const partread_settings *settings, const char *name);

/* NULL if the table has none, or is NULL itself. */
const partread_index *table_primary_key(const partread_relation *table);

/* literal.c */
/* NULL if the value has no literal. Release these with g_free. */
char *database_literal(database db, const partread_column *column, const partread_field *value, bool typed);
/* The user's text as the column would give it: bytes for \x and hex, and a UUID in lower case. For g_free. */
partread_field *user_value(const partread_column *column, const char *text);
/* The user's text as a value of the column: bare if both are numeric, else quoted. A doubtful time is no
 * value for an instant. */
char *database_user_literal(database db, const partread_column *column, const char *text);
char *database_quote(database db, const char *text);

/* PARTREAD_ZONE_... bits. */
uint32_t database_zone(database db);
/* Whether the text is a time that the session's clocks repeat or skip. */
bool database_time_is_doubtful(database db, const char *text);

bool text_is_number(const char *text);
bool kind_is_numeric(partread_kind kind);

#endif
