/* effects.c - what a logged statement does to the followed tables. Whatever is not known to leave their rows
 * and columns alone is a gap. */
#include "../../kit/sqltext.h"
#include "query.h"

typedef struct {
    word_reader words;
    const binlog_feed *feed;
    query_effect *note;
    void *context;
} judge;

typedef struct {
    char *schema, *name; /* the second is NULL for all tables of the schema */
} table_name;

static const char was_altered[] = "was altered", was_dropped[] = "was dropped";

static void table_name_clear(table_name *table)
{
    g_free(table->schema);
    g_free(table->name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table_name, table_name_clear)

static table_name take_table(word_reader *words)
{
    const cursor schema = words->query->schema;

    words_skip(words, ".");
    char *first = words_take_name(words);
    return words_skip(words, ".") ? (table_name){first, words_take_name(words)}
                                  : (table_name){g_strndup((const char *)schema.at, schema.left), first};
}

static bool may_be_same(const judge *self, const char *logged, const char *name, bool folds)
{
    if (self->words.query->is_foreign && !g_str_is_ascii(logged))
        return !g_str_is_ascii(name);
    if (!folds || !g_utf8_validate(logged, -1, NULL))
        return strcmp(logged, name) == 0;
    g_autofree char *left = sql_lower_case(logged), *right = sql_lower_case(name);
    return strcmp(left, right) == 0;
}

static bool may_mean(const judge *self, const table_name *named, const binlog_table *table)
{
    return may_be_same(self, named->schema, table->schema, self->feed->folds_names) &&
           (named->name == NULL || may_be_same(self, named->name, table->name, self->feed->folds_names));
}

/* Frees the name. */
static void note_named(const judge *self, table_name name, const char *why)
{
    g_auto(table_name) named = name;

    for (size_t i = 0; i < self->feed->table_count; i++)
        if (may_mean(self, &named, &self->feed->tables[i]))
            self->note(self->context, i, why);
}

/* Through views, triggers and routines, a statement can reach any table. */
static void note_all(const judge *self)
{
    for (size_t i = 0; i < self->feed->table_count; i++)
        self->note(self->context, i, LOGGED_AS_SQL);
}

static bool skip_condition(word_reader *words)
{
    if (!words_skip(words, "if"))
        return false;
    words_skip(words, "not");
    return words_skip(words, "exists");
}

static void skip_wait(word_reader *words)
{
    if (words_skip(words, "wait"))
        words_next(words);
    words_skip(words, "nowait");
}

static bool ends_clause(const word_reader *words)
{
    return words->kind == WORD_END || (words->depth == 0 && word_is(words, ","));
}

static bool clause_has(word_reader words, const char *list)
{
    while (!ends_clause(&words) && !word_is(&words, list))
        words_next(&words);
    return !ends_clause(&words);
}

static bool skip_to(word_reader *words, const char *list)
{
    while (words->kind != WORD_END && !word_is(words, list))
        words_next(words);
    return words_skip(words, list);
}

/* Without its index, a key may no longer name one row. */
static bool names_key(const judge *self, word_reader *words, const binlog_table *table)
{
    skip_condition(words);
    g_autofree char *index = words_take_name(words);
    return may_be_same(self, index, table->key_index, true);
}

static bool is_harmless_clause(const judge *self, word_reader words, const binlog_table *table)
{
    if (words_skip(&words, "add"))
        return word_is(&words, "index key unique fulltext spatial check constraint foreign partition") &&
               !clause_has(words, self->feed->logs_cascades ? "primary" : "primary cascade set");
    if (words_skip(&words, "drop"))
        return word_is(&words, "foreign check") ||
               (words_skip(&words, "index key constraint") && !names_key(self, &words, table));
    if (words_skip(&words, "rename"))
        return words_skip(&words, "index key") && !names_key(self, &words, table);
    if (words_skip(&words, "alter"))
        return word_is(&words, "index key check constraint") || clause_has(words, "default");
    return word_is(&words, "algorithm lock force comment auto_increment engine row_format key_block_size "
                           "stats_persistent stats_auto_recalc stats_sample_pages disable enable partition "
                           "remove coalesce");
}

/* Options follow each other without commas. */
static bool changes_storage(word_reader words)
{
    for (word_reader rest = words; skip_to(&rest, "engine");) {
        words_skip(&rest, "=");
        g_autofree char *engine = words_take_name(&rest);
        if (g_ascii_strcasecmp(engine, "InnoDB") != 0)
            return true;
    }
    return skip_to(&words, "versioning");
}

static bool is_harmless(const judge *self, word_reader words, const binlog_table *table)
{
    if (words.query->is_foreign || changes_storage(words))
        return false;
    while (words.kind != WORD_END) {
        /* These end the statement, with a list of partitions. */
        if (word_is(&words, "analyze optimize check rebuild"))
            return true;
        /* Unlike ranges, lists can be reorganized so that some rows have no place, and are lost. */
        if (word_is(&words, "reorganize"))
            return skip_to(&words, "than");
        if (!is_harmless_clause(self, words, table))
            return false;
        while (!ends_clause(&words))
            words_next(&words);
        words_next(&words);
    }
    return true;
}

/* IGNORE deletes the rows that a new index or partitioning has no place for. */
static void judge_alter(judge *self)
{
    word_reader *words = &self->words;
    bool ignores = false;

    for (; word_is(words, "online ignore"); words_next(words))
        ignores = ignores || word_is(words, "ignore");
    if (!words_skip(words, "table"))
        return;
    skip_condition(words);
    g_auto(table_name) named = take_table(words);
    skip_wait(words);
    for (size_t i = 0; i < self->feed->table_count; i++) {
        const binlog_table *table = &self->feed->tables[i];
        if (may_mean(self, &named, table) && (ignores || !is_harmless(self, *words, table)))
            self->note(self->context, i, was_altered);
    }
    /* It may take another table's name, or trade a partition with one. */
    while (skip_to(words, "rename table")) {
        words_skip(words, "to as =");
        if (!word_is(words, "column index key"))
            note_named(self, take_table(words), "was replaced");
    }
}

static void judge_lost_index(judge *self)
{
    const word_reader index = self->words;

    skip_to(&self->words, "on");
    g_auto(table_name) named = take_table(&self->words);
    for (size_t i = 0; i < self->feed->table_count; i++) {
        word_reader words = index;
        if (may_mean(self, &named, &self->feed->tables[i]) && names_key(self, &words, &self->feed->tables[i]))
            self->note(self->context, i, "has lost the index of its key");
    }
}

static void judge_list(judge *self, const char *why)
{
    skip_condition(&self->words);
    do {
        note_named(self, take_table(&self->words), why);
        skip_wait(&self->words);
    } while (words_skip(&self->words, ", to"));
}

static void judge_drop(judge *self)
{
    word_reader *words = &self->words;

    if (words_skip(words, "table tables")) {
        judge_list(self, was_dropped);
    } else if (words_skip(words, "database schema")) {
        skip_condition(words);
        note_named(self, (table_name){words_take_name(words), NULL}, was_dropped);
    } else if (words_skip(words, "index")) {
        judge_lost_index(self);
    }
}

static bool fills_table(word_reader words)
{
    word_reader rest = words;

    if (skip_to(&rest, "select"))
        return true;
    while (skip_to(&words, "values"))
        if (!word_is(&words, "less in"))
            return true;
    return false;
}

/* Where rows are logged, a new table's query is left out. One that is there may call a function that writes.
 */
static void judge_create(judge *self)
{
    word_reader *words = &self->words;
    const bool replaces = words_skip(words, "or") && words_skip(words, "replace");
    const bool is_temporary = words_skip(words, "temporary");

    words_skip(words, "unique fulltext spatial");
    if (!words_skip(words, "table sequence")) {
        if (replaces && word_is(words, "database schema index"))
            judge_drop(self);
    } else if (fills_table(*words)) {
        note_all(self);
    } else if (!is_temporary && !skip_condition(words)) {
        note_named(self, take_table(words), "was made again");
    }
}

static void judge_truncate(judge *self)
{
    const logged_query *query = self->words.query;

    words_skip(&self->words, "table");
    note_named(self, take_table(&self->words),
               query->is_doubtful || query->is_foreign ? "may have been emptied" : NULL);
}

static bool touches_no_rows(word_reader *words)
{
    /* MariaDB's ANALYZE also runs an UPDATE. */
    if (words_skip(words, "analyze"))
        return word_is(words, "table tables local no_write_to_binlog");
    if (words_skip(words, "set"))
        return word_is(words, "password default");
    return words->kind == WORD_END || word_is(words, "grant revoke flush optimize repair install uninstall");
}

void query_find_effects(const logged_query *query, const binlog_feed *feed, query_effect *note, void *context)
{
    judge self = {words_start(query, feed->is_mariadb), feed, note, context};
    word_reader *words = &self.words;

    for (word_reader ahead = *words;
         words_skip(&ahead, "set") && words_skip(&ahead, "statement") && skip_to(&ahead, "for");)
        *words = ahead;
    if (words_skip(words, "truncate")) {
        judge_truncate(&self);
    } else if (words_skip(words, "alter")) {
        judge_alter(&self);
    } else if (words_skip(words, "create")) {
        judge_create(&self);
    } else if (words_skip(words, "drop")) {
        judge_drop(&self);
    } else if (words_skip(words, "rename")) {
        if (words_skip(words, "table tables"))
            judge_list(&self, "was renamed, or replaced by another");
    } else if (!touches_no_rows(words)) {
        note_all(&self);
    }
}
