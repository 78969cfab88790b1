/* pgoutput.c - a row comes under the OID of the table or partition that stores it. A Relation message has
 * said before how that one's columns lay at the time, which is where they are held against the feed's. */
#include "pgoutput.h"

#include "../oids.h"
#include "base/bytes.h"

enum { LEFT_OUT = -1, IS_IDENTITY = 1 };

typedef struct {
    char *at;
    size_t left;
    bool is_bad;
} cursor;

typedef struct {
    int32_t place; /* among the feed's columns, or LEFT_OUT */
    partread_field_form form;
} logged_column;

typedef struct {
    size_t table; /* SIZE_MAX if it is none of the feed's */
    size_t width;
    logged_column columns[];
} layout;

struct pgoutput {
    pgoutput_setup setup;
    pgoutput_progress *progress;
    uint32_t transaction;
    GHashTable *layouts; /* by OID */
    bool *is_skipped;
    partread_field *row, *old_row;
    bool *is_unchanged;
    GHashTable *truncated; /* the OIDs in the latest TRUNCATE */
    size_t next_truncated; /* the table to look at next for that */
};

static inline char *take(cursor *from, size_t size)
{
    static const char zeros[sizeof(uint64_t)];

    if (G_UNLIKELY(size > from->left)) {
        *from = (cursor){.at = from->at, .is_bad = true};
        return (char *)zeros;
    }
    from->left -= size;
    from->at += size;
    return from->at - size;
}

static const char *take_name(cursor *from)
{
    return take(from, strnlen(from->at, from->left) + 1);
}

pgoutput *pgoutput_new(const pgoutput_setup *setup, pgoutput_progress *progress)
{
    const size_t count = setup->feed->table_count;
    pgoutput *decoder = g_new(pgoutput, 1);
    size_t width = 1;

    for (size_t i = 0; i < count; i++)
        width = MAX(width, setup->feed->tables[i].width);
    *decoder = (pgoutput){.setup = *setup,
                          .progress = progress,
                          .layouts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          .is_skipped = g_new0(bool, count + 1),
                          .row = g_new(partread_field, width),
                          .old_row = g_new(partread_field, width),
                          .is_unchanged = g_new(bool, width),
                          .truncated = g_hash_table_new(NULL, NULL),
                          .next_truncated = count};
    if (setup->is_skipped != NULL)
        memcpy(decoder->is_skipped, setup->is_skipped, count * sizeof(bool));
    return decoder;
}

void pgoutput_free(pgoutput *decoder)
{
    if (decoder == NULL)
        return;
    g_hash_table_unref(decoder->layouts);
    g_hash_table_unref(decoder->truncated);
    g_free(decoder->is_skipped);
    g_free(decoder->row);
    g_free(decoder->old_row);
    g_free(decoder->is_unchanged);
    g_free(decoder);
}

static void give_gap(pgoutput *decoder, size_t table, const char *how, partread_change *out)
{
    decoder->is_skipped[table] = true;
    *out = (partread_change){.kind = PARTREAD_CHANGE_GAP, .table = table, .text = how};
}

static const pg_member *find_member(const pgoutput *decoder, uint32_t oid, size_t *table)
{
    for (*table = 0; *table < decoder->setup.feed->table_count; ++*table) {
        const pg_tree *tree = &decoder->setup.trees[*table];
        for (size_t i = 0; i < tree->count; i++) {
            if (tree->members[i].oid == oid)
                return &tree->members[i];
        }
    }
    *table = SIZE_MAX;
    return NULL;
}

/* Fills the layout's columns. Returns NULL, or how they differ from the feed's. */
static const char *fit_columns(const pgoutput *decoder, const pg_member *member, cursor *from, layout *found)
{
    static const char misfit[] = "has had a column added, dropped, renamed or retyped";
    const partread_feed_table *table = &decoder->setup.feed->tables[found->table];
    const partread_table_survey *survey = &decoder->setup.surveys[found->table];
    g_autofree uint8_t *flags = g_new0(uint8_t, table->width + 1);
    g_autofree bool *is_found = g_new0(bool, table->width + 1);
    size_t least = 0;

    for (size_t i = 0; i < found->width; i++) {
        const uint8_t flag = (uint8_t)*take(from, 1);
        const char *name = take_name(from);
        const uint32_t type = load_be32(take(from, 4));
        const int32_t modifier = (int32_t)load_be32(take(from, 4));
        const size_t present = pg_find_attribute(member, name), place = pg_find_column(table, name);

        found->columns[i].place = LEFT_OUT;
        if (present == SIZE_MAX)
            continue;
        /* Columns never change their order, so two that seem to have done so had swapped names. */
        if (present < least)
            return misfit;
        least = present + 1;
        if (place == SIZE_MAX || (survey->is_unlogged != NULL && survey->is_unlogged[place]))
            continue;
        if (type != member->attributes[present].type || modifier != member->attributes[present].modifier)
            return misfit;
        found->columns[i] = (logged_column){(int32_t)place, pg_form_of(table->columns[place].kind)};
        is_found[place] = true;
        flags[place] = flag;
    }
    for (size_t i = 0; i < table->width; i++) {
        if (!is_found[i] && (survey->is_unlogged == NULL || !survey->is_unlogged[i]))
            return misfit;
    }
    for (size_t i = 0; i < survey->key_count; i++) {
        if (!(flags[survey->key[i]] & IS_IDENTITY))
            return "has had rows logged without their key, under another replica identity";
    }
    return NULL;
}

static partread_status take_relation(pgoutput *decoder, cursor *from, partread_change *out,
                                     partread_error *err)
{
    const uint32_t oid = load_be32(take(from, 4));
    size_t table = SIZE_MAX;

    take_name(from);
    take_name(from);
    take(from, 1);
    const size_t width = load_be16(take(from, 2));
    const pg_member *member = find_member(decoder, oid, &table);
    if (member == NULL && !g_hash_table_contains(decoder->layouts, GUINT_TO_POINTER(oid))) {
        TRY(decoder->setup.renew(decoder->setup.context, decoder->transaction, &decoder->setup.trees, err));
        member = find_member(decoder, oid, &table);
    }

    /* Each column takes more than one byte of the message. */
    from->is_bad = from->is_bad || width > from->left;
    if (from->is_bad)
        return PARTREAD_OK;
    layout *found = g_malloc0(sizeof *found + width * sizeof(logged_column));
    *found = (layout){.table = table, .width = width};
    g_hash_table_insert(decoder->layouts, GUINT_TO_POINTER(oid), found);
    if (member == NULL || decoder->is_skipped[table])
        return PARTREAD_OK;

    const char *misfit = fit_columns(decoder, member, from, found);
    if (misfit != NULL)
        give_gap(decoder, table, misfit, out);
    return PARTREAD_OK;
}

/* Returns whether a value is lacking. Such a field has the size 1 and the form of NULL. */
static inline bool take_tuple(cursor *from, const layout *shape, partread_field *row, size_t width)
{
    bool is_lacking = false;

    from->is_bad = load_be16(take(from, 2)) != shape->width || from->is_bad;
    for (size_t i = 0; i < width; i++)
        row[i] = (partread_field){"", 0, PARTREAD_FIELD_NULL};
    for (size_t i = 0; i < shape->width; i++) {
        const logged_column column = shape->columns[i];
        const char kind = *take(from, 1);

        if (G_LIKELY(kind == 't')) {
            size_t size = load_be32(take(from, 4));
            char *text = take(from, size);
            if (column.place == LEFT_OUT || from->is_bad)
                continue;
            if (column.form == PARTREAD_FIELD_BINARY)
                size = hex_decode(text, size);
            row[column.place] = (partread_field){text, size, column.form};
        } else if (kind == 'u' && column.place != LEFT_OUT) {
            row[column.place].size = 1;
            is_lacking = true;
        } else if (kind != 'n' && kind != 'u') {
            from->is_bad = true;
        }
    }
    return is_lacking;
}

/* An unchanged value is never NULL, so the NULLs that pad an old key are not mistaken for one. */
static const bool *fill_unchanged(pgoutput *decoder, const partread_field *old_row, size_t width)
{
    bool is_lacking = false;

    for (size_t i = 0; i < width; i++) {
        partread_field *field = &decoder->row[i];
        const bool is_unchanged = field->form == PARTREAD_FIELD_NULL && field->size == 1;
        const bool is_known = old_row != NULL && old_row[i].form != PARTREAD_FIELD_NULL;

        if (is_unchanged)
            *field = is_known ? old_row[i] : (partread_field){"", 0, PARTREAD_FIELD_NULL};
        decoder->is_unchanged[i] = is_unchanged && !is_known;
        is_lacking = is_lacking || decoder->is_unchanged[i];
    }
    return is_lacking ? decoder->is_unchanged : NULL;
}

static bool has_key(const partread_table_survey *survey, const partread_field *row)
{
    for (size_t i = 0; row != NULL && i < survey->key_count; i++) {
        if (row[survey->key[i]].form == PARTREAD_FIELD_NULL)
            return false;
    }
    return true;
}

static bool is_same_key(const partread_table_survey *survey, const partread_field *a, const partread_field *b)
{
    for (size_t i = 0; i < survey->key_count; i++) {
        const size_t at = survey->key[i];
        if (a[at].size != b[at].size || memcmp(a[at].data, b[at].data, a[at].size) != 0)
            return false;
    }
    return true;
}

static void take_row(pgoutput *decoder, cursor *from, partread_change_kind kind, partread_change *out)
{
    const uint32_t oid = load_be32(take(from, 4));
    const layout *shape = g_hash_table_lookup(decoder->layouts, GUINT_TO_POINTER(oid));

    from->is_bad = from->is_bad || shape == NULL;
    if (from->is_bad || shape->table == SIZE_MAX || decoder->is_skipped[shape->table])
        return;

    const size_t width = decoder->setup.feed->tables[shape->table].width;
    const partread_table_survey *survey = &decoder->setup.surveys[shape->table];
    char part = *take(from, 1);

    *out = (partread_change){.kind = kind, .table = shape->table};
    if (kind != PARTREAD_CHANGE_INSERT && (part == 'K' || part == 'O')) {
        take_tuple(from, shape, decoder->old_row, width);
        out->old_row = decoder->old_row;
        if (kind == PARTREAD_CHANGE_UPDATE)
            part = *take(from, 1);
    }
    if (kind != PARTREAD_CHANGE_DELETE) {
        out->row = decoder->row;
        if (take_tuple(from, shape, decoder->row, width))
            out->is_unchanged = fill_unchanged(decoder, out->old_row, width);
    }
    from->is_bad = from->is_bad || (kind == PARTREAD_CHANGE_DELETE ? out->old_row == NULL : part != 'N');
    decoder->progress->newest = MAX(decoder->progress->newest, oid);

    if (!has_key(survey, out->row) || !has_key(survey, out->old_row))
        give_gap(decoder, shape->table, "has had a row logged without its key", out);
    else if (kind == PARTREAD_CHANGE_INSERT && out->is_unchanged != NULL)
        give_gap(decoder, shape->table, "has had a new row logged without all its values", out);
    else if (out->row != NULL && out->old_row != NULL && is_same_key(survey, out->row, out->old_row))
        out->old_row = NULL;
}

/* Only leaves are named. One that is missing does not count if it cannot have had a row yet, which is so for
 * those that were made afterwards. */
bool pgoutput_more(pgoutput *decoder, partread_change *out)
{
    while (decoder->next_truncated < decoder->setup.feed->table_count) {
        const size_t table = decoder->next_truncated++;
        const pg_tree *tree = &decoder->setup.trees[table];
        bool is_named = false, is_whole = true;

        for (size_t i = 0; i < tree->count && !decoder->is_skipped[table]; i++) {
            const pg_member *member = &tree->members[i];
            if (g_hash_table_contains(decoder->truncated, GUINT_TO_POINTER(member->oid)))
                is_named = true;
            else if (member->kind != 'p' && member->oid <= decoder->progress->newest)
                is_whole = false;
        }
        if (!is_named)
            continue;
        *out = (partread_change){.kind = PARTREAD_CHANGE_TRUNCATE, .table = table};
        if (!is_whole)
            give_gap(decoder, table, "has had some of its partitions truncated", out);
        return true;
    }
    return false;
}

static void take_truncate(pgoutput *decoder, cursor *from, partread_change *out)
{
    uint32_t count = load_be32(take(from, 4));

    take(from, 1);
    g_hash_table_remove_all(decoder->truncated);
    for (; count > 0 && !from->is_bad; count--)
        g_hash_table_add(decoder->truncated, GUINT_TO_POINTER(load_be32(take(from, 4))));
    decoder->next_truncated = 0;
    pgoutput_more(decoder, out);
}

partread_status pgoutput_take(pgoutput *decoder, char *message, size_t size, partread_change *out,
                              partread_error *err)
{
    pgoutput_progress *progress = decoder->progress;
    cursor from = {.left = size};

    from.at = message;
    const char kind = *take(&from, 1);
    out->kind = PARTREAD_CHANGE_NONE;
    switch (progress->is_in_transaction != (kind == 'B') ? kind : '\0') {
    case 'B':
        progress->is_in_transaction = true;
        progress->commit_start = load_be64(take(&from, 8));
        take(&from, 8);
        decoder->transaction = load_be32(take(&from, 4));
        break;
    case 'C':
        progress->is_in_transaction = false;
        take(&from, 1 + 8);
        progress->commit_end = load_be64(take(&from, 8));
        *out = (partread_change){.kind = PARTREAD_CHANGE_COMMIT,
                                 .time = PG_EPOCH_SECONDS + (double)(int64_t)load_be64(take(&from, 8)) / 1e6};
        break;
    case 'I':
        take_row(decoder, &from, PARTREAD_CHANGE_INSERT, out);
        break;
    case 'U':
        take_row(decoder, &from, PARTREAD_CHANGE_UPDATE, out);
        break;
    case 'D':
        take_row(decoder, &from, PARTREAD_CHANGE_DELETE, out);
        break;
    case 'T':
        take_truncate(decoder, &from, out);
        break;
    case 'R':
        TRY(take_relation(decoder, &from, out, err));
        break;
    case 'O': /* the origin of a transaction that was itself replicated */
    case 'Y': /* the name of a type */
        break;
    default:
        from.is_bad = true;
    }
    if (!from.is_bad)
        return PARTREAD_OK;
    return error_system(err, PARTREAD_CAUSE_OTHER,
                        "the server's log has a message of kind %d that is damaged", (uint8_t)kind);
}
