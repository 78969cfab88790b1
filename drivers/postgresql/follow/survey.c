/* survey.c - find all that stands in a follower's way, before anything is made. */
#include "follow.h"

enum { FIRST_USERS_OID = 16384 };

#define OBSTACLE(list, ...) g_ptr_array_add(list, g_strdup_printf(__VA_ARGS__))

enum {
    WAL_LEVEL,
    NO_REPLICATION, /* a role that lacks it, or NULL */
    USER,
    DATABASE,
    MAY_CREATE,
    OWNS_PUBLICATION,
    MOST_SLOTS,
    USED_SLOTS,
    MOST_SENDERS,
    USED_SENDERS,
    IS_SYNCHRONOUS
};

/* The slots and senders of this follower's earlier self do not count as used. */
static partread_status query_server(partread_conn *conn, rowset *rows, partread_error *err)
{
    return pg_query(
        conn, rows, err,
        "WITH own AS (SELECT slot_name, active_pid FROM pg_replication_slots"
        " WHERE slot_name ~ '^(%s|" PG_TEMPORARY_SLOT "%s_[0-9]+)$')"
        " SELECT current_setting('wal_level'), (SELECT min(quote_ident(rolname)) FROM pg_roles u"
        "  WHERE rolname IN (current_user, session_user) AND NOT rolsuper AND NOT rolreplication AND NOT "
        "EXISTS"
        "  (SELECT FROM pg_roles g WHERE rolname = 'rds_replication' AND pg_has_role(u.oid, g.oid, "
        "'USAGE'))),"
        " quote_ident(current_user), quote_ident(current_database()),"
        " has_database_privilege(current_database(), 'CREATE'),"
        " (SELECT pg_has_role(pubowner, 'USAGE') FROM pg_publication WHERE pubname = '%s'),"
        " current_setting('max_replication_slots'),"
        " (SELECT count(*) FROM pg_replication_slots WHERE slot_name NOT IN (SELECT slot_name FROM own)),"
        " current_setting('max_wal_senders'), (SELECT count(*) FROM pg_stat_replication"
        "  WHERE NOT EXISTS (SELECT FROM own WHERE active_pid = pid)),"
        " lower(current_setting('application_name')) = ANY (names) OR '*' = ANY (names)"
        " FROM regexp_split_to_array(lower(NULLIF(current_setting('synchronous_standby_names'), '')),"
        "  '[\\s\",()]+') names",
        conn->follow->name, conn->follow->feed->name, conn->follow->name);
}

static void check_room(const rowset *rows, size_t most, size_t used, int needed, const char *setting,
                       GPtrArray *obstacles)
{
    const int least = (int)rowset_number(rows, 0, used) + needed;

    if (rowset_number(rows, 0, most) < least)
        OBSTACLE(obstacles,
                 "%s is %s, of which others use %s, and a copy needs %d; run ALTER SYSTEM SET %s = %d"
                 " and restart the server",
                 setting, rowset_text(rows, 0, most), rowset_text(rows, 0, used), needed, setting, least);
}

static partread_status find_server_obstacles(partread_conn *conn, const pg_state *state, bool must_copy,
                                             GPtrArray *obstacles, partread_error *err)
{
    const char *name = conn->follow->name;
    g_autoptr(rowset) rows = rowset_new();

    TRY(query_server(conn, rows, err));
    const char *user = rowset_text(rows, 0, USER);
    if (state->is_standby)
        OBSTACLE(obstacles, "the source is a standby; give the address of its primary");
    if (!rowset_is(rows, 0, WAL_LEVEL, "logical"))
        OBSTACLE(obstacles,
                 "wal_level is %s; run ALTER SYSTEM SET wal_level = logical and restart the server",
                 rowset_text(rows, 0, WAL_LEVEL));
    if (rowset_text(rows, 0, NO_REPLICATION) != NULL)
        OBSTACLE(obstacles, "the user may not read the log; run ALTER ROLE %s REPLICATION",
                 rowset_text(rows, 0, NO_REPLICATION));
    if (state->end.publication == 0 && !rowset_flag(rows, 0, MAY_CREATE))
        OBSTACLE(obstacles, "the user may not make a publication; run GRANT CREATE ON DATABASE %s TO %s",
                 rowset_text(rows, 0, DATABASE), user);
    if (state->is_foreign)
        OBSTACLE(obstacles,
                 "the publication %s serves another target; give another --name, or remove that "
                 "follower with --drop and its own target",
                 name);
    else if (state->end.publication != 0 && !rowset_flag(rows, 0, OWNS_PUBLICATION))
        OBSTACLE(obstacles, "the user does not own the publication; run ALTER PUBLICATION %s OWNER TO %s",
                 name, user);
    if (state->is_elsewhere)
        OBSTACLE(obstacles, "the server has a slot %s for another database or use; give another --name",
                 name);
    if (rowset_flag(rows, 0, IS_SYNCHRONOUS))
        OBSTACLE(obstacles, "synchronous_standby_names matches the follower, so commits could wait for it; "
                            "list only the standbys there, by their names");
    if (must_copy) {
        check_room(rows, MOST_SLOTS, USED_SLOTS, 2, "max_replication_slots", obstacles);
        check_room(rows, MOST_SENDERS, USED_SENDERS, 1, "max_wal_senders", obstacles);
    }
    return PARTREAD_OK;
}

/* Whether the log has the old values of all the columns of the root's key. */
static bool logs_key(const pg_member *root, const pg_member *leaf)
{
    for (size_t i = 0; i < root->width; i++) {
        const size_t place = pg_find_attribute(leaf, root->attributes[i].name);
        if (pg_is_key(root, &root->attributes[i]) &&
            (place == SIZE_MAX || !leaf->attributes[place].is_identity))
            return false;
    }
    return true;
}

static bool is_logged(const pg_tree *tree, const char *column)
{
    for (size_t i = 0; i < tree->count; i++) {
        const size_t place = pg_find_attribute(&tree->members[i], column);
        if (place != SIZE_MAX && !tree->members[i].attributes[place].is_logged)
            return false;
    }
    return true;
}

static bool check_key(const partread_feed_table *table, const pg_tree *tree, GPtrArray *obstacles)
{
    const pg_member *root = tree->members;
    bool has_key = false;

    for (size_t i = 0; i < root->width; i++) {
        const char *column = root->attributes[i].name;
        if (!pg_is_key(root, &root->attributes[i]))
            continue;
        has_key = true;
        if (pg_find_column(table, column) == SIZE_MAX)
            OBSTACLE(obstacles, "%s has %s in its key, which is left out; add it to --columns", root->name,
                     column);
        else if (!is_logged(tree, column))
            OBSTACLE(obstacles,
                     "%s has the generated column %s in its key, which the log leaves out; give it "
                     "another key, or use PostgreSQL 18",
                     root->name, column);
    }
    if (has_key)
        return true;
    if (root->kind == 'r' && root->identity == 'i')
        OBSTACLE(obstacles,
                 "%s has lost the index of its replica identity; run ALTER TABLE %s REPLICA IDENTITY "
                 "DEFAULT, and give it a primary key",
                 root->name, root->name);
    else
        OBSTACLE(obstacles,
                 "%s has no primary key%s, so the log cannot name its rows; run ALTER TABLE %s ADD "
                 "PRIMARY KEY (...)%s",
                 root->name, root->primary_key != 0 ? " that is not deferrable" : "", root->name,
                 root->kind == 'r' ? ", or REPLICA IDENTITY USING INDEX with a unique index" : "");
    return false;
}

static bool has_unlogged_column(const pg_member *member)
{
    for (size_t i = 0; i < member->width; i++) {
        if (!member->attributes[i].is_logged)
            return true;
    }
    return false;
}

static void check_member(const pg_member *root, const pg_member *member, bool has_key, int version,
                         GPtrArray *obstacles)
{
    const char *name = member->name;

    if (member->kind == 'f') {
        OBSTACLE(obstacles,
                 "%s is a foreign table, whose rows are not in the log; detach it, or leave out %s", name,
                 root->name);
        return;
    }
    if (!member->is_owned && member->entry == 0 &&
        (member == root || (member->kind == 'r' && !member->is_original)))
        OBSTACLE(obstacles,
                 "only the owner of %s may publish it; run ALTER TABLE %s OWNER TO the user, or GRANT "
                 "its owner's role to the user",
                 name, name);
    if (member->persistence != 'p' && (member->kind == 'r' || member == root))
        OBSTACLE(obstacles, "%s is unlogged; run ALTER TABLE %s SET LOGGED", name, name);
    if (member->kind != 'r')
        return;
    if (has_key && !logs_key(root, member))
        OBSTACLE(obstacles,
                 "the replica identity of %s lacks the primary key; run ALTER TABLE %s REPLICA IDENTITY "
                 "DEFAULT",
                 name, name);
    if (version >= 180000 && member->identity == 'f' && has_unlogged_column(member))
        OBSTACLE(obstacles,
                 "%s has a virtual column in its replica identity, so publishing it would make each "
                 "UPDATE fail; run ALTER TABLE %s REPLICA IDENTITY DEFAULT",
                 name, name);
}

static void check_table(const partread_feed_table *table, const pg_tree *tree, int version,
                        GPtrArray *obstacles)
{
    const pg_member *root = tree->members;

    if (tree->count == 0) {
        OBSTACLE(obstacles, "%s has been dropped or renamed; leave it out", table->sql_name);
    } else if ((root->kind != 'r' && root->kind != 'p') || root->oid < FIRST_USERS_OID || root->is_sharded) {
        OBSTACLE(obstacles,
                 "%s is %s, whose rows are not in the log; follow tables only, and copy it instead",
                 root->name,
                 root->kind == 'v' || root->kind == 'm' ? "a view"
                 : root->kind == 'f'                    ? "a foreign table"
                 : root->is_sharded                     ? "a table of Citus"
                                                        : "a sequence or a table of the system");
    } else if (tree->count > 1 && root->kind == 'r') {
        OBSTACLE(obstacles, "%s inherits from %s, and no key spans them both; leave out %s",
                 tree->members[1].name, root->name, root->name);
    } else {
        const bool has_key = check_key(table, tree, obstacles);
        if (root->hides_rows)
            OBSTACLE(obstacles,
                     "%s has row security, which the log ignores; run ALTER ROLE with BYPASSRLS for the "
                     "user",
                     root->name);
        for (size_t i = 0; i < tree->count; i++)
            check_member(root, &tree->members[i], has_key, version, obstacles);
    }
}

void pg_find_table_obstacles(const partread_conn *conn, const pg_catalog *catalog, GPtrArray *obstacles)
{
    const partread_feed *feed = conn->follow->feed;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (size_t i = 0; i < feed->table_count; i++)
        check_table(&feed->tables[i], &catalog->trees[i], PQserverVersion(conn->pg), obstacles);
    for (size_t i = 0; i < catalog->member_count; i++) {
        if (!g_hash_table_add(seen, GUINT_TO_POINTER(catalog->members[i].oid)))
            OBSTACLE(obstacles,
                     "%s would be followed twice, alone or as a part of another table; leave one out",
                     catalog->members[i].name);
    }
}

static partread_table_survey survey_table(const partread_feed_table *table, const pg_tree *tree,
                                          GPtrArray *kept)
{
    size_t *key = pg_list_keep(kept, g_new(size_t, table->width + 1));
    bool *is_unlogged = pg_list_keep(kept, g_new0(bool, table->width + 1));
    partread_table_survey survey = {.key = key};

    for (size_t i = 0; i < table->width && tree->count > 0; i++) {
        const size_t place = pg_find_attribute(tree->members, table->columns[i].name);
        if (place != SIZE_MAX && pg_is_key(tree->members, &tree->members->attributes[place]))
            key[survey.key_count++] = i;
        is_unlogged[i] = !is_logged(tree, table->columns[i].name);
        if (is_unlogged[i])
            survey.is_unlogged = is_unlogged;
    }
    return survey;
}

partread_status pg_survey(partread_conn *conn, const char *position, partread_survey *out,
                          partread_error *err)
{
    pg_follow *follow = conn->follow;
    g_autoptr(GPtrArray) obstacles = g_ptr_array_new_with_free_func(g_free);
    g_auto(pg_catalog) catalog = {0};
    pg_state state;
    pg_place place;

    *out = (partread_survey){0};
    TRY(pg_state_read(conn, &state, err));
    if (position != NULL) {
        TRY(pg_place_parse(position, &place, err));
        TRY(pg_find_loss(conn, &state, &place, &out->lost, err));
    }
    TRY(find_server_obstacles(conn, &state, position == NULL || out->lost != NULL, obstacles, err));
    TRY(pg_catalog_look(conn, true, NULL, &catalog, err));
    pg_find_table_obstacles(conn, &catalog, obstacles);

    GPtrArray *kept = pg_renew_list(&follow->surveyed);
    const char **sentences = pg_list_keep(kept, g_new0(const char *, obstacles->len + 1));
    partread_table_survey *tables =
        pg_list_keep(kept, g_new(partread_table_survey, follow->feed->table_count + 1));
    for (guint i = 0; i < obstacles->len; i++)
        sentences[i] = pg_list_keep(kept, g_steal_pointer(&obstacles->pdata[i]));
    for (size_t i = 0; i < follow->feed->table_count; i++)
        tables[i] = survey_table(&follow->feed->tables[i], &catalog.trees[i], kept);
    out->obstacles = sentences;
    out->tables = follow->surveys = tables;
    return PARTREAD_OK;
}
