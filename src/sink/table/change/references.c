/* references.c - the target's foreign keys, and what partread checks of them where the server does not. */
#include "sink/table/attempt/survey.h"
#include "sink/table/change/change.h"

enum {
    KEY_NAME,
    KEY_SCHEMA,
    KEY_CHILD,
    KEY_PARENT_SCHEMA,
    KEY_PARENT,
    KEY_COLUMN,
    KEY_REFERRED,
    KEY_DELETE,
    KEY_UPDATE
};

struct link_map {
    GPtrArray *all;
    GHashTable *from, *to; /* a table's folded name as SQL, to an array of its links */
};

static void link_free(void *data)
{
    table_link *link = data;

    g_free(link->name);
    g_free(link->child);
    g_free(link->parent);
    g_ptr_array_unref(link->columns);
    g_ptr_array_unref(link->referred);
    g_free(link);
}

void references_free(link_map *links)
{
    if (links == NULL)
        return;
    g_hash_table_unref(links->from);
    g_hash_table_unref(links->to);
    g_ptr_array_unref(links->all);
    g_free(links);
}

static char *spell_table(const load_attempt *load, const char *schema, const char *name)
{
    g_autofree char *first = target_quote_name(&load->db->target, schema);
    g_autofree char *second = target_quote_name(&load->db->target, name);

    return g_strconcat(first, ".", second, NULL);
}

static void file_under(const load_attempt *load, GHashTable *lists, const char *table, table_link *link)
{
    g_autofree char *folded = survey_fold(load, table);
    GPtrArray *list = g_hash_table_lookup(lists, folded);

    if (list == NULL)
        g_hash_table_insert(lists, g_steal_pointer(&folded), list = g_ptr_array_new());
    g_ptr_array_add(list, link);
}

static bool is_same_key(const GPtrArray *rows, guint a, guint b)
{
    for (size_t n = KEY_NAME; n <= KEY_PARENT; n++) {
        if (g_strcmp0(answer_text(rows, a, n), answer_text(rows, b, n)) != 0)
            return false;
    }
    return true;
}

/* A key's columns are in the rows from *row on, which is left on the next key. */
static void add_link(const load_attempt *load, const GPtrArray *rows, guint *row)
{
    link_map *links = load->set->links;
    const guint first = *row;
    const char *schema = answer_text(rows, first, KEY_SCHEMA), *child = answer_text(rows, first, KEY_CHILD);
    const partread_field *values = rows->pdata[first];
    table_link *link = g_new(table_link, 1);

    *link = (table_link){.name = g_strdup(answer_text(rows, first, KEY_NAME)),
                         .child = spell_table(load, schema, child),
                         .parent = spell_table(load, answer_text(rows, first, KEY_PARENT_SCHEMA),
                                               answer_text(rows, first, KEY_PARENT)),
                         .columns = g_ptr_array_new_with_free_func(g_free),
                         .referred = g_ptr_array_new_with_free_func(g_free),
                         .acts_on_delete = field_number(values + KEY_DELETE) > 0,
                         .acts_on_update = field_number(values + KEY_UPDATE) > 0,
                         .child_load = schema_owner(load, schema_find(load, schema, false), child)};
    for (; *row < rows->len && is_same_key(rows, first, *row); ++*row) {
        if (answer_text(rows, *row, KEY_COLUMN) == NULL)
            continue;
        g_ptr_array_add(link->columns,
                        target_quote_name(&load->db->target, answer_text(rows, *row, KEY_COLUMN)));
        g_ptr_array_add(link->referred,
                        target_quote_name(&load->db->target, answer_text(rows, *row, KEY_REFERRED)));
    }
    g_ptr_array_add(links->all, link);
    file_under(load, links->from, link->child, link);
    file_under(load, links->to, link->parent, link);
}

partread_status references_read(load_set *set, partread_error *err)
{
    const load_attempt *load = set->loads->pdata[0];
    g_autoptr(GPtrArray) schemas = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) rows = NULL;
    GHashTableIter each;

    if (set->links != NULL)
        return PARTREAD_OK;
    set->links = g_new(link_map, 1);
    *set->links =
        (link_map){g_ptr_array_new_with_free_func(link_free),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref)};
    g_hash_table_iter_init(&each, set->schemas);
    for (void *schema; g_hash_table_iter_next(&each, NULL, &schema);)
        g_ptr_array_add(schemas, target_quote_string(&set->db.target, ((const load_schema *)schema)->name));
    fields_set_list(&load->committer->fields, "schemas", schemas, "{name}", ", ");
    TRY(target_ask_template(load->committer,
                            set->db.ignores_links ? NULL : target_db_entry(&set->db, "links", NULL), &rows,
                            err));
    for (guint row = 0; row < rows->len;)
        add_link(load, rows, &row);
    return PARTREAD_OK;
}

static const GPtrArray *find(const placement *p, bool is_parent)
{
    static const GPtrArray none = {0};
    const link_map *links = p->load->set->links;

    if (links == NULL || links->all->len == 0)
        return &none;
    g_autofree char *name = spell_table(p->load, p->load->home.schema, p->name);
    g_autofree char *folded = survey_fold(p->load, name);
    const GPtrArray *list = g_hash_table_lookup(is_parent ? links->to : links->from, folded);
    return list != NULL ? list : &none;
}

const GPtrArray *references_from(const placement *p)
{
    return find(p, false);
}

const GPtrArray *references_to(const placement *p)
{
    return find(p, true);
}

bool references_refer_to_itself(const placement *p)
{
    const GPtrArray *links = references_from(p);

    for (guint i = 0; i < links->len; i++) {
        if (g_ascii_strcasecmp(LINK_AT(links, i)->child, LINK_AT(links, i)->parent) == 0)
            return true;
    }
    return false;
}

void references_mark_unchecked(const placement *p)
{
    const GPtrArray *const sides[] = {references_from(p), references_to(p)};

    for (size_t n = 0; n < G_N_ELEMENTS(sides); n++) {
        for (guint i = 0; i < sides[n]->len; i++)
            LINK_AT(sides[n], i)->is_unchecked = true;
    }
}

/* The child is t, and the parent p. */
static void set_link(const ddl_fields *fields, const table_link *link)
{
    GString *match = g_string_new(NULL);

    for (guint k = 0; k < link->columns->len; k++)
        g_string_append_printf(match, "%sp.%s = t.%s", k > 0 ? " AND " : "",
                               (const char *)link->referred->pdata[k], (const char *)link->columns->pdata[k]);
    fields_set(fields, "reference.match", g_string_free(match, FALSE));
    fields_set(fields, "referring", g_strdup(link->child));
    fields_set(fields, "referred", g_strdup(link->parent));
    fields_set(fields, "referred.column", g_strdup(link->referred->pdata[0]));
    fields_set_list(fields, "reference", link->columns, "t.{name}", ", ");
    fields_set_list(fields, "reference.is_given", link->columns, "t.{name} IS NOT NULL", " AND ");
}

/* The condition for the rows of the link's child that stay. NULL if none does. */
static char *spell_staying(const placement *p, const table_link *link, const char *work)
{
    const placement *child = link->from != NULL && link->from->group == p->group ? link->from : NULL;

    if (child != NULL && work == NULL && child->mode == MODE_REPLACE)
        return NULL;
    if (child == NULL || child->gone == NULL || work == NULL || work != p->gone)
        return g_strdup("1 = 1");
    write_aim(child, child->gone);
    return template_expand(target_db_entry(p->load->db, "links", "staying"),
                           child->load->committer->fields.values);
}

static partread_status guard(const placement *p, const table_link *link, const char *work,
                             partread_error *err)
{
    target_conn *conn = p->load->committer;
    g_autofree char *staying = spell_staying(p, link, work);
    g_autoptr(GPtrArray) rows = NULL;

    if (staying == NULL)
        return PARTREAD_OK;
    write_aim(p, work);
    set_link(&conn->fields, link);
    fields_set(&conn->fields, "staying", g_steal_pointer(&staying));
    if (work != NULL)
        fields_set_list(&conn->fields, "key.referred", p->key_names, "p.{name}", ", ");
    TRY(target_ask(conn, "links", work != NULL ? "reached" : "reached_by_any", &rows, err));
    if (rows->len == 0)
        return PARTREAD_OK;
    g_autoptr(GString) shown = form_show_key(link->columns, rows->pdata[0]);
    return error_input(err,
                       "deleting rows of %s would change those of %s with %s, through its foreign key %s; "
                       "mirror that table in the same run, or delete those rows yourself",
                       p->name, link->child, shown->str, link->name);
}

partread_status references_guard(const placement *p, const char *work, partread_error *err)
{
    const GPtrArray *links = references_to(p);

    for (guint i = 0; i < links->len; i++) {
        if (LINK_AT(links, i)->acts_on_delete && LINK_AT(links, i)->columns->len > 0)
            TRY(guard(p, links->pdata[i], work, err));
    }
    return PARTREAD_OK;
}

static bool is_assigned(const placement *p, const char *name)
{
    return g_ptr_array_find_with_equal_func(p->assigned, name, g_str_equal, NULL);
}

bool references_may_pass_on(const table_link *link, const placement *parent)
{
    if (!link->acts_on_update || parent->changes.updated == 0)
        return false;
    for (guint k = 0; k < link->referred->len; k++) {
        if (is_assigned(parent, link->referred->pdata[k]))
            return true;
    }
    return false;
}

/* Whether the run gives it all of the source's rows. */
static bool is_reloaded(const placement *child)
{
    return child != NULL && child->mode != MODE_APPEND && child->load->all_keys == NULL &&
           (child->mode != MODE_UPSERT || child->load->mark == NULL);
}

static partread_status guard_update(const placement *p, const table_link *link, partread_error *err)
{
    target_conn *conn = p->load->committer;
    g_autoptr(GPtrArray) assigned = g_ptr_array_new(), rows = NULL;

    for (guint k = 0; k < link->referred->len; k++) {
        if (is_assigned(p, link->referred->pdata[k]))
            g_ptr_array_add(assigned, link->referred->pdata[k]);
    }
    write_aim(p, p->work);
    set_link(&conn->fields, link);
    fields_set_list(&conn->fields, "key.match", p->key_names, "p.{name} = w.{name}", " AND ");
    fields_set_list(&conn->fields, "referred.match", assigned, "p.{name} = w.{name}", " AND ");
    TRY(target_ask(conn, "links", "left_behind", &rows, err));
    if (rows->len == 0)
        return PARTREAD_OK;
    g_autoptr(GString) shown = form_show_key(link->columns, rows->pdata[0]);
    return error_input(
        err,
        "the rows of %s with %s would not follow that value's change through their foreign key "
        "%s; mirror that table in the same run, or change the value yourself",
        link->child, shown->str, link->name);
}

partread_status references_guard_updates(const placement *p, partread_error *err)
{
    const GPtrArray *links = references_to(p);

    for (guint i = 0; i < links->len; i++) {
        if (references_may_pass_on(links->pdata[i], p) && !is_reloaded(LINK_AT(links, i)->from))
            TRY(guard_update(p, links->pdata[i], err));
    }
    return PARTREAD_OK;
}

partread_status references_check_one(target_conn *conn, const table_link *link, partread_error *err)
{
    g_autoptr(GPtrArray) orphans = NULL;

    set_link(&conn->fields, link);
    TRY(target_ask(conn, "circular", "orphan", &orphans, err));
    if (orphans->len == 0)
        return PARTREAD_OK;
    g_autoptr(GString) shown = form_show_key(link->columns, orphans->pdata[0]);
    return error_input(err,
                       "the row with %s breaks the foreign key %s; add the row that it refers to, or leave "
                       "it out of %s",
                       shown->str, link->name, link->child);
}

partread_status references_check(const load_set *set, partread_error *err)
{
    for (guint i = 0; set->links != NULL && i < set->links->all->len; i++) {
        const table_link *link = set->links->all->pdata[i];
        if (link->is_unchecked && link->columns->len > 0)
            TRY(references_check_one(((const load_attempt *)set->loads->pdata[0])->committer, link, err));
    }
    return PARTREAD_OK;
}
