#include "sink/table/form/form.h"

#include "base/row/encode_binary.h"
#include "plan/catalog/instant.h"
#include "plan/sql/names.h"

static table_form *form_new(void)
{
    table_form *form = g_new0(table_form, 1);

    form->pairs = g_array_new(FALSE, FALSE, sizeof(conversion));
    form->columns = g_array_new(FALSE, FALSE, sizeof(partread_column));
    form->names = g_ptr_array_new_with_free_func(g_free);
    form->key = g_array_new(FALSE, FALSE, sizeof(guint));
    form->limits = g_ptr_array_new_with_free_func((GDestroyNotify)limits_free);
    return form;
}

table_form *form_refused(const partread_error *why)
{
    table_form *form = form_new();

    form->refusal = *why;
    return form;
}

table_form *form_narrow(const table_form *form, const GArray *sources)
{
    table_form *part = form_new();

    part->target = form->target;
    for (guint k = 0; k < sources->len; k++) {
        const conversion *pair = form_pair(form, g_array_index(sources, size_t, k));
        if (pair == NULL)
            continue;
        g_array_append_val(part->key, part->pairs->len);
        g_array_append_vals(part->pairs, pair, 1);
        g_array_append_vals(part->columns, pair->to, 1);
        g_ptr_array_add(part->names, g_strdup(form_name(form, pair->source)));
    }
    return part;
}

void form_free(table_form *form)
{
    if (form == NULL)
        return;
    g_array_unref(form->pairs);
    g_array_unref(form->columns);
    g_ptr_array_unref(form->names);
    g_array_unref(form->key);
    g_clear_pointer(&form->oddities, g_ptr_array_unref);
    g_ptr_array_unref(form->limits);
    g_clear_pointer(&form->parts, g_ptr_array_unref);
    g_clear_pointer(&form->circular_tables, g_hash_table_unref);
    g_clear_pointer(&form->changes, g_array_unref);
    g_clear_pointer(&form->evolved, g_array_unref);
    g_free(form);
}

/* "generated", "numbered", or what limits_from_oddity takes. */
static const char *oddity_of(const table_form *form, const char *name)
{
    for (guint i = 0; i < form->oddities->len; i++) {
        if (g_strcmp0(answer_text(form->oddities, i, 0), name) == 0)
            return answer_text(form->oddities, i, 1);
    }
    return NULL;
}

bool form_generates(const table_form *form, const char *name)
{
    return g_strcmp0(oddity_of(form, name), "generated") == 0;
}

/* The type map has no place for the standard's BIT VARYING, but its digits are bits all the same. */
static partread_type source_type(const partread_column *from)
{
    partread_type type = from->value_type;

    if (type.id == PARTREAD_TYPE_OTHER && from->type != NULL && g_str_has_prefix(from->type, "bit varying"))
        type.id = PARTREAD_TYPE_BITS;
    return type;
}

static const column_limits *add_limits(table_form *form, const char *name, partread_type_id from)
{
    column_limits *made = limits_from_oddity(oddity_of(form, name));

    if (made == NULL)
        made = limits_from_parts(form->parts, name, from);
    g_ptr_array_add(form->limits, made);
    return made != NULL && made->kind != LIMITS_PLAIN ? made : NULL;
}

size_t form_match(const ddl_target *target, column_list columns, const char *name, size_t *index)
{
    g_autofree char *spelled = name_spell(target->names, name), *cut = target_column_name(target, name);
    const size_t count = columns_match(columns, spelled, index);

    return count > 0 ? count : columns_match(columns, cut, index);
}

static partread_status pair_columns(table_form *form, const target_conn *conn, const result_shape *shape,
                                    size_t omitted, column_list table, partread_error *err)
{
    const bool is_same_kind = strcmp(shape->dialect_name, conn->db->dialect) == 0;
    g_autofree bool *is_taken = g_new0(bool, table.count + 1);

    for (size_t n = 0; n < shape->columns.count; n++) {
        const partread_column *from = &shape->columns.at[n];
        size_t place = 0;
        if (n == omitted)
            continue;
        g_autofree char *sought = name_spell(form->target->names, from->name);
        if (form_match(form->target, table, from->name, &place) != 1)
            return error_input(
                err,
                "it has no column %s; add that, as --evolve does, or leave it out with --columns or a query",
                sought);
        if (is_taken[place])
            return error_input(err, "the result has two columns for its column %s; rename one in a query",
                               table.at[place].name);
        is_taken[place] = true;

        const partread_column *to = &table.at[place];
        if (form_generates(form, to->name))
            continue;
        const char *declaration = to->value_type.declaration;
        /* The target reads no offset, so the instant has to be written anew in UTC. */
        const bool has_offset = instant_is_local(shape, n);
        const conversion pair = {n,
                                 source_type(from),
                                 to,
                                 add_limits(form, to->name, source_type(from).id),
                                 is_same_kind && !has_offset && declaration != NULL &&
                                     g_strcmp0(declaration, from->value_type.declaration) == 0,
                                 dialect_has(result_rules(shape), TRAIT_LOOSE_TYPES),
                                 g_strcmp0(oddity_of(form, to->name), "numbered") == 0,
                                 {0}};
        g_array_append_val(form->pairs, pair);
        g_array_append_vals(form->columns, to, 1);
        g_ptr_array_add(form->names, target_quote_name(&conn->db->target, to->name));
    }
    form->is_whole = true;
    for (size_t n = 0; n < table.count; n++)
        form->is_whole = form->is_whole && (is_taken[n] || form_generates(form, table.at[n].name));
    return form->pairs->len > 0
               ? PARTREAD_OK
               : error_input(err, "none of the result's columns would go into it; select some more");
}

static void choose_key(table_form *form, const result_shape *shape)
{
    const partread_index *primary = table_primary_key(shape->select->table);

    for (size_t k = 0; primary != NULL && k < primary->column_count; k++) {
        for (guint i = 0; i < form->pairs->len; i++) {
            if (dialect_same_name(shape->dialect, shape->columns.at[PAIR_AT(form, i)->source].name,
                                  primary->columns[k]))
                g_array_append_val(form->key, i);
        }
    }
    if (form->key->len == 0)
        g_array_append_vals(form->key, &(guint){0}, 1);
}

static bool is_same_edition(const target_conn *conn, const result_shape *shape, const conversion *pair)
{
    const partread_driver *driver = conn->db->driver;

    return !PARTREAD_DRIVER_HAS(driver, binary_edition) ||
           driver->binary_edition(shape->db.conn, &pair->from) ==
               driver->binary_edition(conn->handle, &pair->from);
}

bool form_packs_batches(const result_shape *shape)
{
    return PARTREAD_CAPABLE(shape->db.driver, PARTREAD_DRIVER_READS_FILES) && !shape->has_written_values;
}

/* Only the target's own driver knows which of its types are plain ones, and can be watched. */
static bool can_pack_pair(const target_conn *conn, const result_shape *shape, const conversion *pair,
                          bool is_watched)
{
    const partread_column *from = &shape->columns.at[pair->source];
    const partread_loader *loader = conn->db->driver->loader;

    if (!form_packs_batches(shape))
        return shape->db.driver == conn->db->driver && loader->can_pack(from, pair->to, is_watched) &&
               is_same_edition(conn, shape, pair);
    return pair->column_limits == NULL && encode_binary_fits(&from->value_type, &pair->to->value_type) &&
           loader->can_pack(pair->to, pair->to, is_watched) &&
           (!is_watched || from->value_type.id == pair->to->value_type.id);
}

static bool can_pack(const table_form *form, const target_conn *conn, const result_shape *shape,
                     size_t routing)
{
    bool is_so = shape->before_steps == NULL && conn->db->driver->loader->can_pack != NULL &&
                 form->pairs->len == shape->columns.count;

    for (guint i = 0; is_so && i < form->pairs->len; i++)
        is_so = can_pack_pair(conn, shape, PAIR_AT(form, i), i == routing);
    return is_so;
}

static bool has_row_for(const GPtrArray *rows, const char *name)
{
    for (guint i = 0; i < rows->len; i++) {
        if (strcmp(answer_text(rows, i, 0), name) == 0)
            return true;
    }
    return false;
}

static bool names_pair(const table_form *form, const GPtrArray *names, guint pair)
{
    size_t place = 0;

    for (guint i = 0; i < names->len; i++) {
        if (form_find(form, ((char **)names->pdata[i])[0], &place) == 1 && place == pair)
            return true;
    }
    return false;
}

/* By the time that keys are matched, the source's connections are closed. */
static partread_status ask_collation(table_form *form, target_conn *conn, const char *match_key,
                                     const result_shape *shape, partread_error *err)
{
    g_autoptr(GPtrArray) given = match_key != NULL ? name_parse_list(form->target->dialect, match_key) : NULL;
    g_autoptr(GPtrArray) loose = NULL;
    g_autoptr(GPtrArray) primary = NULL;

    TRY(target_ask(conn, "merge", "loose", &loose, err));
    if (loose->len == 0)
        return PARTREAD_OK;
    TRY(target_ask(conn, "primary_key", NULL, &primary, err));
    for (guint i = 0; i < form->pairs->len; i++) {
        conversion *pair = PAIR_AT(form, i);
        if (has_row_for(loose, pair->to->name) &&
            (given != NULL ? names_pair(form, given, i) : has_row_for(primary, pair->to->name)))
            TRY(collation_ask(shape, pair->source, &pair->ignored, err));
    }
    return PARTREAD_OK;
}

partread_status form_describe(target_conn *conn, column_list *out, partread_error *err)
{
    g_autoptr(GString) sql = g_string_new("SELECT *");
    g_autoptr(GPtrArray) hidden = NULL;

    TRY(target_ask(conn, "hidden_columns", NULL, &hidden, err));
    for (guint i = 0; i < hidden->len; i++) {
        g_autofree char *name = target_quote_name(&conn->db->target, answer_text(hidden, i, 0));
        g_string_append_printf(sql, ", %s", name);
    }
    g_string_append_printf(sql, " FROM %s", fields_get(&conn->fields, "table"));
    return database_try_describe((database){conn->db->driver, conn->handle}, sql->str, out, err) ==
                   PARTREAD_OK
               ? PARTREAD_OK
               : target_db_advise(conn->db, err);
}

/* Whether their description says all that they can hold. A scale below zero does not show in it. */
static bool are_plain(column_list table)
{
    for (size_t n = 0; n < table.count; n++) {
        const partread_type *type = &table.at[n].value_type;
        if (type->is_array || type->id == PARTREAD_TYPE_OTHER || type->id == PARTREAD_TYPE_INTERVAL ||
            type->id == PARTREAD_TYPE_BITS ||
            (type->declaration != NULL && strchr(type->declaration, '-') != NULL) ||
            g_strv_contains((const char *const[]){"name", "money", NULL}, table.at[n].type))
            return false;
    }
    return true;
}

partread_status form_make(target_conn *conn, const target_spec *spec, const result_shape *shape,
                          size_t routing, GPtrArray *oddities, table_form **out, partread_error *err)
{
    column_list table;

    TRY(form_describe(conn, &table, err));
    if (table.at == NULL) {
        *out = form_refused(err);
        return PARTREAD_OK;
    }
    return form_build(conn, spec, shape, routing, table, oddities, out, err);
}

partread_status form_build(target_conn *conn, const target_spec *spec, const result_shape *shape,
                           size_t routing, column_list table, GPtrArray *oddities, table_form **out,
                           partread_error *err)
{
    table_form *form = *out = form_new();

    form->target = &conn->db->target;
    /* The stand-in for a new table is temporary, so the catalog has it in another schema. */
    fields_set(&conn->fields, "table.string",
               target_quote_string(form->target, fields_get(&conn->fields, "table")));
    const bool is_known = oddities != NULL && are_plain(table);
    TRY(target_ask_template(conn, is_known ? NULL : target_db_entry(conn->db, "oddities", NULL),
                            &form->oddities, err));
    while (oddities != NULL && oddities->len > 0)
        g_ptr_array_add(form->oddities, g_ptr_array_steal_index_fast(oddities, 0));
    TRY(target_ask_template(conn, is_known ? NULL : target_db_entry(conn->db, "parts", NULL), &form->parts,
                            err));
    if (pair_columns(form, conn, shape, spec->route.drops_by ? routing : NOT_ROUTED, table, &form->refusal) !=
        PARTREAD_OK)
        return PARTREAD_OK;
    for (guint i = 0; i < form->pairs->len; i++)
        TRY(limits_confirm_labels(form->limits->pdata[i], conn, form->names->pdata[i], err));
    choose_key(form, shape);
    form->can_pack = can_pack(form, conn, shape, routing);
    return spec->load.mode == MODE_UPSERT || spec->load.match_key != NULL
               ? ask_collation(form, conn, spec->load.match_key, shape, err)
               : PARTREAD_OK;
}

size_t form_find(const table_form *form, const char *name, size_t *index)
{
    return form_match(form->target, (column_list){(const void *)form->columns->data, form->columns->len},
                      name, index);
}

const conversion *form_pair(const table_form *form, size_t source)
{
    for (guint i = 0; i < form->pairs->len; i++) {
        if (PAIR_AT(form, i)->source == source)
            return PAIR_AT(form, i);
    }
    return NULL;
}

const char *form_name(const table_form *form, size_t source)
{
    const conversion *pair = form_pair(form, source);

    return pair != NULL ? form->names->pdata[pair - PAIR_AT(form, 0)] : NULL;
}
