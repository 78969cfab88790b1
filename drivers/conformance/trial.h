/* trial.h - what one check works with. It owns the check's connections and memory, so a check can return at
 * its first failure. */
#ifndef PARTREAD_CONFORMANCE_TRIAL_H
#define PARTREAD_CONFORMANCE_TRIAL_H
#include "suite.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const conformance_spec *spec;
    const partread_driver *driver;
    partread_conn *leader;
    partread_server server;
    const char *select;             /* of the whole table */
    const partread_column *columns; /* of that */
    size_t width;
    partread_error err; /* of the last call */
    bool is_skipped;
    GString *detail;
    GPtrArray *connections;
    GPtrArray *memory;
} trial;

/* The rows of a result. Each is an array of fields whose data is terminated. */
typedef struct {
    partread_receiver receiver;
    trial *owner;
    partread_field **at;
    size_t count, room, width;
    size_t limit;      /* it asks for a stop at this many, unless this is 0 */
    const char *fault; /* NULL, or how a row has broken the contract */
} result_rows;

#define EXPECT(t, condition, ...)                                                                            \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return trial_fail(t, __VA_ARGS__);                                                               \
    } while (false)
#define SUCCEED(t, call) EXPECT(t, (call) == PARTREAD_OK, "%s: %s", #call, (t)->err.message)
#define REQUIRE(step)                                                                                        \
    do {                                                                                                     \
        if (!(step))                                                                                         \
            return false;                                                                                    \
    } while (false)

/* trial.c. A function that returns false has said why. */
bool trial_fail(trial *t, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool trial_skip(trial *t, const char *why);
void *trial_alloc(trial *t, size_t size);
const char *trial_print(trial *t, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool trial_connect(trial *t, const partread_settings *settings, partread_conn **out);
result_rows *trial_new_rows(trial *t);
bool trial_read(trial *t, partread_conn *conn, const char *sql, result_rows **out);
bool trial_count(trial *t, partread_conn *conn, const char *table, size_t *count);
/* Stops a read of the table at its first row. */
bool trial_stop_read(trial *t, partread_conn *conn);
bool fields_are_equal(const partread_field *one, const partread_field *other, size_t count);

/* reading.c */
bool check_describe(trial *t);
bool check_read(trial *t);
bool check_batch(trial *t);
bool check_stop(trial *t);
bool check_cancel(trial *t);
bool check_literal(trial *t);
bool check_relation(trial *t);
bool check_tables(trial *t);
bool check_pieces(trial *t);

/* snapshots.c */
bool check_loader(trial *t);
bool check_share(trial *t);
bool check_share_alone(trial *t);
bool check_position(trial *t);

#endif
