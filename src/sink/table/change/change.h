/* change.h - the steps by which the committer changes tables that exist.
 *
 * A placement here is a table or a native parent. A group is an array of those that refer to each other in a
 * circle, and so mostly of one. Rows are added and updated in the order of the groups, and deleted against
 * it. */
#ifndef PARTREAD_SINK_TABLE_CHANGE_CHANGE_H
#define PARTREAD_SINK_TABLE_CHANGE_CHANGE_H
#include "sink/table/attempt/attempt.h"

/* A foreign key, or with no columns a table's heir. Names are SQL. */
typedef struct {
    char *name, *child, *parent;
    GPtrArray *columns, *referred;
    bool acts_on_delete, acts_on_update; /* it cascades, or sets the child's columns */
    load_attempt *child_load;            /* NULL outside the run */
    placement *from, *to;                /* the child and the parent, where the run writes them */
    bool is_unchecked;                   /* the server has not seen to it */
} table_link;

#define LINK_AT(list, i) ((table_link *)(list)->pdata[i])

/* references.c: the foreign keys from and to the tables of the loads' schemas. */
/* Does nothing if they have been read. */
partread_status references_read(load_set *set, partread_error *err);
void references_free(link_map *links);
/* The keys that a table has, and those that refer to it. Both are empty until they are read. */
const GPtrArray *references_from(const placement *p);
const GPtrArray *references_to(const placement *p);
bool references_refer_to_itself(const placement *p);
void references_mark_unchecked(const placement *p);
/* Refuses to delete the rows of a table that its key finds in the work table of this name, or with NULL all,
 * if a key would then change another row. Rows that the group deletes at once do not count. */
partread_status references_guard(const placement *p, const char *work, partread_error *err);
/* Whether the update of its parent may change a value that the key passes on. */
bool references_may_pass_on(const table_link *link, const placement *parent);
/* Refuses such a change in a way that passes nothing on, if a row refers to it that the run does not reload.
 */
partread_status references_guard_updates(const placement *p, partread_error *err);
/* Refuses a row that breaks a key. The second does so for all that are unchecked. */
partread_status references_check_one(target_conn *conn, const table_link *link, partread_error *err);
partread_status references_check(const load_set *set, partread_error *err);

/* order.c */
/* An array of the groups, each after those that it refers to, and otherwise as the tables are given. */
GPtrArray *order_groups(const GPtrArray *tables);

/* work.c: temporary tables, which the next table of the same shape uses again. */
/* *name is that of an empty one with these of p's columns. It becomes the committer's {work}. */
partread_status work_take(const placement *p, const GPtrArray *names, char **name, partread_error *err);
/* Empties it, and clears *name, which may be NULL. */
partread_status work_give(const placement *p, char **name, partread_error *err);
/* Has the target take the statistics of the committer's {work}, which has about this many rows. */
partread_status work_analyze(const placement *p, uint64_t rows, partread_error *err);
/* Between these two, new ones cost the target no lock for good, unless p keeps them for its changes. */
partread_status work_try(const placement *p, partread_error *err);
partread_status work_end_try(placement *p, bool keeps, partread_error *err);
void work_free(work_pool *works);

/* write.c: one table, in the committer's transaction. */
partread_status write_begin(const load_attempt *load, partread_error *err);
partread_status write_open(const load_attempt *load, placement *p, partread_error *err);
partread_status write_rows(const load_attempt *load, placement *p, const chunk *rows, partread_error *err);
/* Sends the rows that have waited for a table or a parent, as write_rows does. */
partread_status write_waiting(placement *p, partread_error *err);
/* The same from another spill file, in the model's form, into the committer's {work}. */
partread_status write_keys(const placement *p, const spill_file *keys, partread_error *err);
partread_status write_close(load_attempt *load, placement *p, partread_error *err);
/* As write_rows, into a staging table. */
partread_status write_staged(const load_attempt *load, const placement *p, target_conn *conn,
                             const chunk *rows, partread_error *err);
/* write_open is these two, with replace_clear between them. */
partread_status write_lock(placement *p, partread_error *err);
partread_status write_start(placement *p, partread_error *err);
/* Whether its rows take the place of those with their key. */
bool write_merges(const placement *p);
/* The rows that it gets, or with of_keys those that the pass over the keys has found. */
uint64_t write_count(const placement *p, bool of_keys);
/* Sets the committer's fields for it, with this as {work}. */
void write_aim(const placement *p, const char *work);
/* The part of that which matches {table} with {work} by these names. */
void write_aim_at_key(const ddl_fields *fields, const GPtrArray *key);

/* matches.c: for the connection's {table}, by a key of names as SQL. */
/* Sets {key.indexed} to the first parts of an index on the key, each with a comma after it. */
partread_status matches_set_index(target_conn *conn, const GPtrArray *key, partread_error *err);
/* After that: makes the empty {work} with the columns {names}. */
partread_status matches_make_work(target_conn *conn, partread_error *err);
/* Indexes the filled work table on {key}, where the templates ask for that. */
partread_status matches_index_work(target_conn *conn, partread_error *err);
/* Refuses a match of two spellings that the source keeps apart. Adds the key's columns in which others are
 * matched to respelled. After those are updated, the second sees that each row has its spelling. */
partread_status matches_check_spellings(target_conn *conn, const placement *p, GPtrArray *respelled,
                                        partread_error *err);
partread_status matches_confirm_spellings(target_conn *conn, const GPtrArray *respelled, partread_error *err);
/* Adds to a refusal of two equal keys, if the table may have taken two others for equal. */
partread_status matches_hint_spellings(target_conn *conn, const GPtrArray *key, partread_error *err);
/* Takes the columns that no UPDATE may set out of others, and refuses a match that would change one. */
partread_status matches_drop_fixed(target_conn *conn, const placement *p, const GPtrArray *key,
                                   GPtrArray *others, partread_error *err);

/* merging.c: before and after the rows in a work table are applied. */
partread_status merging_prepare(placement *p, partread_error *err);
partread_status merging_confirm(placement *p, partread_error *err);

/* moves.c */
/* Notes the keys in the committer's {work}, and changes its fields. */
partread_status moves_note(load_attempt *load, const placement *p, partread_error *err);
partread_status moves_finish(load_attempt *load, const GPtrArray *list, partread_error *err);

/* replace.c */
/* Before anything is changed: sets each placement's deleted, or refuses. */
partread_status replace_count(const load_attempt *load, const GPtrArray *list, partread_error *err);
/* Refuses a result with no rows, where that would empty the target. */
partread_status replace_check_empty(const load_attempt *load, partread_error *err);
/* Empties a table, or a parent's periods or values. */
partread_status replace_clear(const load_attempt *load, placement *p, partread_error *err);
/* After the DELETE of all the committer's {table}'s rows, or of those of a variant. */
partread_status replace_confirm(const placement *p, const char *variant, partread_error *err);

/* removal.c */
/* Refuses a table from which a DELETE would cascade. It may be NULL. */
partread_status removal_check(const known_table *table, const char *way_out, partread_error *err);
/* The same where some of the committer's {table}'s rows stay, which its own key could reach. */
partread_status removal_check_some(const load_attempt *load, const known_table *table, const char *way_out,
                                   partread_error *err);
/* Refuses one that a foreign key which the user cannot see would take further. */
partread_status removal_check_hidden(target_conn *conn, partread_error *err);
/* Runs the DELETE of a [load] entry. p is NULL for a table that gets no rows. */
partread_status removal_run(const load_attempt *load, placement *p, const char *key, const char *variant,
                            partread_error *err);
/* The same for rows whose number nobody knows yet, which it adds to *count. */
partread_status removal_count(const load_attempt *load, placement *p, const char *key, const char *variant,
                              uint64_t *count, partread_error *err);

/* circular.c: for the committer's {table}. */
partread_status circular_find(const load_attempt *load, placement *p, partread_error *err);
/* Has the foreign keys checked again, unless they rest for the whole commit. */
partread_status circular_tighten(target_conn *conn, partread_error *err);
/* Runs a [load] entry while no foreign key is checked or cascades. circular_check then checks the table's
 * own. */
partread_status circular_run_unchecked(const load_attempt *load, const char *key, const char *variant,
                                       partread_error *err);
partread_status circular_check(const load_attempt *load, const placement *p, partread_error *err);
/* Adds rows straight to the table. */
partread_status circular_send(const load_attempt *load, placement *p, partread_load rows,
                              partread_error *err);
/* These take the rows from the work table. The second stands for merge.update and merge.insert. */
partread_status circular_append(const load_attempt *load, const placement *p, partread_error *err);
partread_status circular_merge(const load_attempt *load, placement *p, bool updates, partread_error *err);

/* mirror.c */
/* Sets {scope} to the condition for the rows that a mirror answers for, and gives the variant of clear. */
const char *mirror_scope(const placement *p);
/* For a table with no key: whether it has the source's rows, each as often. */
partread_status mirror_weigh_rows(placement *p, uint64_t *stored, bool *is_equal, partread_error *err);
/* By that, it is settled, or else is to be replaced. */
partread_status mirror_compare_rows(placement *p, partread_error *err);
/* Leaves in the work table the rows that are new or changed, and in gone the keys that the source lacks. */
partread_status mirror_compare(placement *p, partread_error *err);
/* *differs is the key of a row in the work table that has other values in these columns, or NULL. */
partread_status mirror_find_differing(const placement *p, const GPtrArray *names, GString **differs,
                                      partread_error *err);
/* Sees that the work table's rows have arrived as they are. */
partread_status mirror_confirm_rows(const placement *p, partread_error *err);
/* At the end: sees that the table has as many rows as the source. */
partread_status mirror_confirm_count(const placement *p, partread_error *err);

/* effects.c: what the target's own keys and triggers do. */
/* Before its group is written: a settled table with no key is to be replaced if a cascade has changed it. */
partread_status effects_compare_again(placement *p, partread_error *err);
/* After that: notes in the set what its changes may have set off. */
partread_status effects_note(placement *p, partread_error *err);
/* At the end: sees that a mirror's rows are still the source's, if those may have reached it. */
partread_status effects_check(placement *p, partread_error *err);

/* apply.c: the statements that change a group. */
/* Whether they must be checked as one. Then all rows pass through work tables. */
bool apply_is_joint(const GPtrArray *group);
partread_status apply_clear(const GPtrArray *group, partread_error *err);
/* Updates and adds the rows of the work tables. It may also delete those that go. */
partread_status apply_rows(const GPtrArray *group, partread_error *err);
partread_status apply_removal(const GPtrArray *group, partread_error *err);

/* park.c: values that no row has, for the unique columns of rows that are about to change or go. */
/* *names, as SQL, has the columns outside the key that a unique index covers, and "" for an expression. */
partread_status park_find_columns(const placement *p, GPtrArray **names, partread_error *err);
/* Sets the fields of merge.update. *parks is false if no column can take such values. */
partread_status park_aim(const placement *p, bool is_gone, bool is_unchecked, bool *parks,
                         partread_error *err);

/* keep.c: --keep. */
/* Adds to changed the tables or partitions of the periods that have expired. */
partread_status keep_list(load_attempt *load, partread_error *err);
/* Takes their rows out, before any others are written. */
partread_status keep_expire(load_attempt *load, partread_error *err);
/* Takes out the rows that have moved into such a period. */
partread_status keep_follow_moves(load_attempt *load, partread_error *err);
/* After the commit, where a DROP cannot be part of it. */
void keep_tidy(const load_attempt *load);

#endif
