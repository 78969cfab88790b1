/* evolve.c - compare a table's columns with those that a new table would get, both as the target describes
 * them. */
#include "sink/table/evolve/evolve.h"

#include "base/value/widen.h"
#include "sink/ddl/type_map.h"
#include "sink/definition/expression.h"

/* The answer to evolve.columns. */
enum { NOTE_COLUMN, NOTE_TRAITS, NOTE_TYPE };

/* What the loads of an attempt share. */
struct evolver {
    definition_reader *reader; /* NULL where the source has none */
};

typedef struct {
    load_attempt *load;
    const result_shape *shape;
    const table_form *wanted;
    GArray *columns; /* of partread_column: the table's, as they will be */
    GArray *changes; /* of column_change */
    GPtrArray *notes;
    table_definition *source; /* once it is needed */
} evolution;

void evolve_free(evolver *shared)
{
    if (shared != NULL && shared->reader != NULL)
        definition_reader_free(shared->reader);
    g_free(shared);
}

static void change_clear(void *data)
{
    column_change *change = data;

    g_free(change->name);
    g_free(change->type);
    g_free(change->own_type);
    g_free(change->list);
    g_clear_pointer(&change->labels, g_ptr_array_unref);
}

static const char *note_of(const evolution *e, const char *column, size_t place)
{
    for (guint i = 0; i < e->notes->len; i++) {
        if (strcmp(answer_text(e->notes, i, NOTE_COLUMN), column) == 0)
            return answer_text(e->notes, i, place);
    }
    return NULL;
}

static bool has_trait(const evolution *e, const char *column, const char *trait)
{
    const char *traits = note_of(e, column, NOTE_TRAITS);

    return traits != NULL && words_contain(traits, trait, strlen(trait));
}

/* *out stays NULL unless it is a column of the source's table. */
static partread_status ask_source_column(evolution *e, size_t place, const source_column **out,
                                         partread_error *err)
{
    load_set *set = e->load->set;

    if (e->shape->select->table == NULL || !layout_is_source_column(e->shape, place))
        return PARTREAD_OK;
    if (set->evolving == NULL) {
        set->evolving = g_new0(evolver, 1);
        TRY(definition_reader_new(e->load->spec, e->shape, &set->evolving->reader, err));
    }
    if (set->evolving->reader != NULL && e->source == NULL)
        TRY(definition_read(set->evolving->reader, e->shape, &e->source, err));
    const size_t i =
        e->source != NULL ? definition_find(e->source, e->shape->columns.at[place].name) : SIZE_MAX;
    *out = i != SIZE_MAX ? COLUMN_OF(e->source, i) : NULL;
    return PARTREAD_OK;
}

/* Those of the table's column, in their order. None where its catalog cannot spell them all. */
static partread_status ask_own_labels(const evolution *e, const char *column, GPtrArray *labels,
                                      partread_error *err)
{
    target_conn *conn = e->load->committer;
    column_limits *listed = limits_from_oddity(note_of(e, column, NOTE_TYPE));
    g_autoptr(GPtrArray) rows = NULL;
    GHashTableIter each;

    if (target_db_entry(conn->db, "evolve", "labels") == NULL && listed != NULL &&
        !listed->has_doubtful_labels) {
        g_ptr_array_set_size(labels, (gint)listed->label_count);
        g_hash_table_iter_init(&each, listed->labels);
        for (void *label, *place; g_hash_table_iter_next(&each, &label, &place);) {
            const size_t size = g_bytes_get_size(label);
            labels->pdata[GPOINTER_TO_UINT(place) - 1] =
                g_strndup(size > 0 ? g_bytes_get_data(label, NULL) : "", size);
        }
    }
    limits_free(listed);
    fields_set(&conn->fields, "type.string",
               target_quote_string(&conn->db->target, note_of(e, column, NOTE_TYPE)));
    TRY(target_ask(conn, "evolve", "labels", &rows, err));
    for (guint i = 0; i < rows->len; i++)
        g_ptr_array_add(labels, g_strdup(answer_text(rows, i, 0)));
    return PARTREAD_OK;
}

/* Each new label goes after the one that it follows in the source. False if there is none. */
static bool merge_labels(GPtrArray *own, const GPtrArray *source)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    const guint before = own->len;

    for (guint i = 0; i < own->len; i++) {
        if (own->pdata[i] == NULL)
            return false;
        g_hash_table_add(known, own->pdata[i]);
    }
    for (guint i = 0; before > 0 && i < source->len; i++) {
        guint place = own->len - 1;
        if (source->pdata[i] == NULL || g_hash_table_contains(known, source->pdata[i]))
            continue;
        if (i > 0 && source->pdata[i - 1] != NULL)
            g_ptr_array_find_with_equal_func(own, source->pdata[i - 1], g_str_equal, &place);
        g_ptr_array_insert(own, i > 0 ? (gint)place + 1 : 0, g_strdup(source->pdata[i]));
    }
    return own->len > before;
}

/* Where an enum is text with a check. */
static partread_status ask_checked_labels(const evolution *e, const char *column, GPtrArray *labels,
                                          partread_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;

    TRY(target_ask(e->load->committer, "evolve", "definition", &rows, err));
    return rows->len > 0 ? redefine_read_labels(e->load->db->target.dialect, answer_text(rows, 0, 1), column,
                                                labels, err)
                         : PARTREAD_OK;
}

static partread_status add_labels(evolution *e, size_t place, partread_column *column, column_change *change,
                                  partread_error *err)
{
    const char *type = note_of(e, column->name, NOTE_TYPE);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) spelled = g_ptr_array_new_with_free_func(g_free);
    const source_column *defined = NULL;

    TRY(ask_source_column(e, place, &defined, err));
    const GPtrArray *source = defined != NULL ? defined->labels : NULL;
    if (source != NULL)
        TRY((type != NULL ? ask_own_labels : ask_checked_labels)(e, column->name, labels, err));
    if (source == NULL || !merge_labels(labels, source))
        return PARTREAD_OK;
    for (guint i = 0; i < labels->len; i++) {
        g_ptr_array_add(spelled, expression_string(&e->load->db->target, labels->pdata[i]));
        if (spelled->pdata[i] == NULL)
            return error_input(err, "the target cannot spell a label of %s; add the new ones yourself",
                               column->name);
    }
    if (target_db_entry(e->load->db, "evolve", "labels") != NULL) {
        change->own_type = g_strdup(type);
        change->labels = g_steal_pointer(&spelled);
        return PARTREAD_OK;
    }
    g_ptr_array_add(spelled, NULL);
    g_autofree char *list = g_strjoinv(",", (char **)spelled->pdata);
    if (type == NULL) {
        change->list = g_steal_pointer(&list);
        return PARTREAD_OK;
    }
    change->type = g_strdup_printf("%.*s(%s)", (int)strcspn(type, "("), type, list);
    column->value_type.length = 0;
    return PARTREAD_OK;
}

static void widen(const evolution *e, const conversion *wanted, partread_column *column,
                  column_change *change)
{
    const ddl_target *target = &e->load->db->target;
    const partread_type *type = &wanted->to->value_type, *own = &column->value_type;
    partread_type both;

    /* The map may round a size up. */
    if (e->load->spec->types.overrides == NULL && type_holds(own, &wanted->from))
        return;
    /* A new table's counter is signed, although the source's could go higher. */
    if (!type_widen(own, type, &both) || type_holds(own, type) || own->is_array ||
        (own->id == PARTREAD_TYPE_INT64 && wanted->from.id == PARTREAD_TYPE_UINT64))
        return;
    const bool is_as_wanted = type_holds(type, own);
    g_autofree char *declaration = is_as_wanted ? g_strdup(e->load->wanted_types->pdata[wanted->source])
                                                : type_map(target, &both, false);
    const bool is_too_long =
        both.id == PARTREAD_TYPE_DECIMAL && both.precision > target_limit(target, "types", "decimal", "most");
    if (is_too_long || (has_trait(e, column->name, "indexed") && !type_is_keyable(target, declaration)))
        return;
    change->type = g_strconcat(declaration, note_of(e, column->name, NOTE_TYPE), NULL);
    const char *name = column->name;
    const bool is_not_null = own->is_not_null;
    *column = *wanted->to;
    column->name = name;
    column->value_type = is_as_wanted ? *type : both;
    column->value_type.is_not_null = is_not_null;
}

/* A result shows MySQL's four sizes of TEXT as one type, and likewise those of BLOB. */
static partread_status widen_by_name(evolution *e, size_t place, const char *name, column_change *change,
                                     partread_error *err)
{
    const source_column *source = NULL;

    if (strcmp(e->shape->dialect_name, e->load->db->dialect) == 0)
        TRY(ask_source_column(e, place, &source, err));
    const char *type = source != NULL && source->type.text != NULL
                           ? token_name(source->type.text, source->type.span.begin)
                           : NULL;
    if (type != NULL && has_trait(e, name, type))
        change->type = g_strdup(type);
    return PARTREAD_OK;
}

/* Only a table's own catalog says that a column may be NULL. */
static bool may_be_null(const result_shape *shape, size_t place)
{
    const partread_relation *table = shape->select->table;

    return table != NULL && !table->is_view && !shape->has_written_values &&
           layout_is_source_column(shape, place) && !shape->columns.at[place].value_type.is_not_null;
}

static partread_status compare_column(evolution *e, const conversion *wanted, partread_error *err)
{
    const column_list table = {(const void *)e->columns->data, e->columns->len};
    const ddl_target *target = &e->load->db->target;
    size_t place = 0;
    const size_t count = form_match(target, table, e->shape->columns.at[wanted->source].name, &place);
    column_change change = {.is_new = count == 0};

    if (change.is_new) {
        change.type = g_strdup(e->load->wanted_types->pdata[wanted->source]);
        g_array_append_vals(e->columns, wanted->to, 1);
        place = e->columns->len - 1;
    }
    partread_column *column = &g_array_index(e->columns, partread_column, place);
    if (count == 1 && has_trait(e, column->name, "labelled"))
        TRY(add_labels(e, wanted->source, column, &change, err));
    else if (count == 1 && has_trait(e, column->name, "grows"))
        TRY(widen_by_name(e, wanted->source, column->name, &change, err));
    else if (count == 1 && has_trait(e, column->name, "sized"))
        widen(e, wanted, column, &change);
    change.takes_null = count == 1 && column->value_type.is_not_null &&
                        has_trait(e, column->name, "loosens") && may_be_null(e->shape, wanted->source);
    column->value_type.is_not_null = column->value_type.is_not_null && !change.takes_null;
    if (change.type == NULL && change.labels == NULL && change.list == NULL && !change.takes_null)
        return PARTREAD_OK;
    change.name = g_strdup(column->name);
    g_array_append_val(e->changes, change);
    return PARTREAD_OK;
}

/* A column that the source's table has dropped gets no value in a new row. */
static void loosen_dropped(evolution *e)
{
    const target_spec *spec = e->load->spec;
    const column_list wanted = {(const void *)e->wanted->columns->data, e->wanted->columns->len};

    if (e->shape->select->table == NULL || spec->query.columns != NULL || spec->steps.texts->len > 0)
        return;
    for (guint i = 0; i < e->columns->len; i++) {
        partread_column *column = &g_array_index(e->columns, partread_column, i);
        size_t place = 0;
        if (!column->value_type.is_not_null || columns_match(wanted, column->name, &place) > 0 ||
            !has_trait(e, column->name, "loosens") || !has_trait(e, column->name, "unfilled"))
            continue;
        const column_change change = {.name = g_strdup(column->name), .takes_null = true};
        column->value_type.is_not_null = false;
        g_array_append_val(e->changes, change);
    }
}

/* A routed load's pattern also finds tables of other sources, which must not pass for its own by evolving. */
static bool is_akin(const evolution *e, size_t before)
{
    const load_attempt *load = e->load;
    const size_t wanted = e->wanted->pairs->len, shared = wanted - (e->columns->len - before);
    size_t place = 0;

    if (load->rules.column == NOT_ROUTED || load->partitioning != NULL)
        return true;
    return (load->spec->route.drops_by ||
            form_match(&load->db->target, (column_list){(const void *)e->columns->data, before},
                       e->shape->columns.at[load->rules.column].name, &place) == 1) &&
           (shared == before || 2 * shared > wanted);
}

/* What the catalog says of the columns as they are does not hold for those that change. */
static void set_limits(const evolution *e, table_form *form)
{
    for (guint n = 0; n < e->changes->len; n++) {
        const column_change *change = &g_array_index(e->changes, column_change, n);
        size_t place = 0;
        if (change->type == NULL ||
            columns_match((column_list){(const void *)form->columns->data, form->columns->len}, change->name,
                          &place) != 1)
            continue;
        conversion *pair = &g_array_index(form->pairs, conversion, place);
        column_limits *labels =
            has_trait(e, change->name, "labelled") ? limits_from_oddity(change->type) : NULL;
        g_ptr_array_add(form->limits, labels);
        pair->column_limits = labels != NULL ? labels : form_pair(e->wanted, pair->source)->column_limits;
    }
}

static partread_status make_form(evolution *e, column_list table, table_form **out, partread_error *err)
{
    load_attempt *load = e->load;

    TRY(target_ask(load->committer, "evolve", "columns", &e->notes, err));
    g_array_append_vals(e->columns, table.at, (guint)table.count);
    for (guint i = 0; i < e->wanted->pairs->len; i++)
        TRY(compare_column(e, &g_array_index(e->wanted->pairs, conversion, i), err));
    loosen_dropped(e);
    if (e->changes->len == 0 || !is_akin(e, table.count))
        return form_build(load->committer, load->spec, e->shape, load->rules.column, table, NULL, out, err);
    TRY(form_build(load->committer, load->spec, e->shape, load->rules.column,
                   (column_list){(const void *)e->columns->data, e->columns->len}, NULL, out, err));
    (*out)->evolved = g_array_ref(e->columns);
    (*out)->changes = g_array_ref(e->changes);
    (*out)->can_pack = false;
    set_limits(e, *out);
    return PARTREAD_OK;
}

partread_status evolve_form(load_attempt *load, const result_shape *shape, table_form **out,
                            partread_error *err)
{
    column_list table;

    if (load->wanted == NULL && wanted_find(load, shape, &load->wanted, err) != PARTREAD_OK)
        return error_prefix(err, "cannot evolve %s", load->home.stem);
    TRY(form_describe(load->committer, &table, err));
    if (table.at == NULL) {
        *out = form_refused(err);
        return PARTREAD_OK;
    }
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(partread_column));
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(column_change));
    evolution e = {load, shape, load->wanted, columns, .changes = changes};
    g_array_set_clear_func(changes, change_clear);
    const partread_status status = make_form(&e, table, out, err);
    g_clear_pointer(&e.notes, g_ptr_array_unref);
    g_clear_pointer(&e.source, definition_free);
    return status;
}
