/* columns.c - which columns are compared, which of them pair the rows, and how each side reads them. */
#include "base/json_text.h"
#include "command/verify/comparison.h"
#include "plan/catalog/narrow.h"
#include "plan/sql/names.h"
#include "rows/route/routes.h"

#define ABSENT SIZE_MAX

typedef struct {
    size_t places[SIDE_COUNT];
    bool is_wanted, is_ignored, is_key;
} column_pair;

typedef struct {
    comparison *all;
    GArray *pairs; /* of column_pair: the source's columns in their order, and then the target's others */
    GArray *key;   /* of guint */
    name_index *names[SIDE_COUNT];
    size_t *target_pairs; /* the pair of each of the target's columns */
} column_matcher;

static void matcher_clear(column_matcher *m)
{
    g_array_unref(m->pairs);
    g_array_unref(m->key);
    for (size_t name = 0; name < SIDE_COUNT; name++)
        name_index_free(m->names[name]);
    g_free(m->target_pairs);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(column_matcher, matcher_clear)

#define PAIR_AT(m, i) (&g_array_index((m)->pairs, column_pair, i))

static const result_shape *shape_of(const column_matcher *m, size_t name)
{
    return &m->all->sides[name].rows->now.shape;
}

static const char *name_of(const column_matcher *m, const column_pair *pair)
{
    const size_t name = pair->places[SIDE_SOURCE] != ABSENT ? SIDE_SOURCE : SIDE_TARGET;

    return shape_of(m, name)->columns.at[pair->places[name]].name;
}

static bool is_common(const column_pair *pair)
{
    return pair->places[SIDE_SOURCE] != ABSENT && pair->places[SIDE_TARGET] != ABSENT;
}

/* A long name is also that of the column which the target has cut from it. */
static void match_cut_names(const column_matcher *m, bool *is_taken)
{
    const column_list source = m->all->spelled;
    const ddl_target *target = &m->all->whole->target;
    size_t place = 0;

    for (size_t n = 0; target->entries != NULL && n < source.count; n++) {
        g_autofree char *cut = target_column_name(target, source.at[n].name);
        if (!is_common(PAIR_AT(m, n)) && name_index_match(m->names[SIDE_TARGET], cut, &place) == 1 &&
            !is_taken[place]) {
            PAIR_AT(m, n)->places[SIDE_TARGET] = place;
            is_taken[place] = true;
        }
    }
}

/* Names that are spelled alike go first, so that a and A can each find their own. */
static partread_status match_names(column_matcher *m, partread_error *err)
{
    const column_list source = m->all->spelled, target = shape_of(m, SIDE_TARGET)->columns;
    g_autofree bool *is_taken = g_new0(bool, target.count + 1);
    size_t place = 0;

    for (size_t n = 0; n < source.count; n++) {
        g_array_append_vals(m->pairs, &(column_pair){.places = {n, ABSENT}}, 1);
        if (name_index_match(m->names[SIDE_SOURCE], name_of(m, PAIR_AT(m, n)), &place) > 1 ||
            name_index_match(m->names[SIDE_TARGET], source.at[n].name, &place) > 1)
            return error_input(err, "more than one column is named %s; give them different names in a query",
                               source.at[n].name);
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t n = 0; n < source.count; n++) {
            if (name_index_match(m->names[SIDE_TARGET], source.at[n].name, &place) == 1 && !is_taken[place] &&
                (pass > 0 || strcmp(source.at[n].name, target.at[place].name) == 0)) {
                PAIR_AT(m, n)->places[SIDE_TARGET] = place;
                is_taken[place] = true;
            }
        }
    }
    match_cut_names(m, is_taken);
    for (size_t n = 0; n < target.count; n++) {
        if (!is_taken[n])
            g_array_append_vals(m->pairs, &(column_pair){.places = {ABSENT, n}}, 1);
    }
    for (guint n = 0; n < m->pairs->len; n++) {
        if (PAIR_AT(m, n)->places[SIDE_TARGET] != ABSENT)
            m->target_pairs[PAIR_AT(m, n)->places[SIDE_TARGET]] = n;
    }
    return PARTREAD_OK;
}

static column_pair *find_pair(const column_matcher *m, const char *wanted)
{
    size_t place = 0;

    if (name_index_match(m->names[SIDE_SOURCE], wanted, &place) > 0)
        return PAIR_AT(m, place);
    return name_index_match(m->names[SIDE_TARGET], wanted, &place) > 0 ? PAIR_AT(m, m->target_pairs[place])
                                                                       : NULL;
}

/* Fills found with the pairs that a flag names. */
static partread_status find_pairs(const column_matcher *m, const char *flag, const char *text,
                                  GPtrArray *found, partread_error *err)
{
    const result_shape *shape = shape_of(m, SIDE_SOURCE);
    g_autoptr(GPtrArray) names = text != NULL ? name_parse_list(shape->dialect, text) : g_ptr_array_new();
    size_t ignored = 0;

    g_ptr_array_set_size(found, 0);
    for (guint n = 0; n < names->len; n++) {
        g_autofree char *name = g_strjoinv(".", names->pdata[n]);
        column_pair *pair = find_pair(m, name);
        if (pair == NULL)
            return columns_find(&shape->columns, flag, name, &ignored, err);
        g_ptr_array_add(found, pair);
    }
    return PARTREAD_OK;
}

static partread_status choose_wanted(const column_matcher *m, partread_error *err)
{
    const partread_request *request = m->all->request;
    g_autoptr(GPtrArray) found = g_ptr_array_new();

    TRY(find_pairs(m, "--columns", request->query.columns, found, err));
    for (guint n = 0; n < m->pairs->len; n++)
        PAIR_AT(m, n)->is_wanted = request->query.columns == NULL;
    for (guint n = 0; n < found->len; n++)
        ((column_pair *)found->pdata[n])->is_wanted = true;
    TRY(find_pairs(m, "--ignore-columns", request->compare.ignore_columns, found, err));
    if (request->route.drops_by)
        g_ptr_array_add(found, PAIR_AT(m, m->all->routing));
    for (guint n = 0; n < found->len; n++) {
        ((column_pair *)found->pdata[n])->is_wanted = false;
        ((column_pair *)found->pdata[n])->is_ignored = true;
    }
    return PARTREAD_OK;
}

static void add_to_key(const column_matcher *m, column_pair *pair)
{
    if (!pair->is_key)
        g_array_append_vals(m->key, &(guint){(guint)(pair - PAIR_AT(m, 0))}, 1);
    pair->is_key = true;
}

static void try_primary_key(const column_matcher *m, size_t name)
{
    const statement *select = shape_of(m, name)->select;
    const GPtrArray *members = m->all->tables.relations;
    const partread_relation *table = select != NULL                        ? select->table
                                     : members != NULL && members->len > 0 ? members->pdata[0]
                                                                           : NULL;
    const partread_index *primary = table_primary_key(table);
    g_autoptr(GPtrArray) found = g_ptr_array_new();

    if (m->key->len > 0 || primary == NULL)
        return;
    for (size_t k = 0; k < primary->column_count; k++) {
        column_pair *pair = find_pair(m, primary->columns[k]);
        /* The table's name stands in for it. */
        if (pair != NULL && m->all->request->route.drops_by && pair == PAIR_AT(m, m->all->routing))
            continue;
        if (pair == NULL || !is_common(pair) || pair->is_ignored)
            return;
        g_ptr_array_add(found, pair);
    }
    for (guint n = 0; n < found->len; n++)
        add_to_key(m, found->pdata[n]);
}

static partread_status choose_key(const column_matcher *m, partread_error *err)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();

    TRY(find_pairs(m, "--match-key", m->all->request->load.match_key, found, err));
    for (guint n = 0; n < found->len; n++) {
        if (!is_common(found->pdata[n]))
            return error_input(err, "only one side has %s, so it cannot pair rows; give another --match-key",
                               name_of(m, found->pdata[n]));
        add_to_key(m, found->pdata[n]);
    }
    try_primary_key(m, SIDE_SOURCE);
    try_primary_key(m, SIDE_TARGET);
    if (m->key->len == 0 && m->all->request->compare.tolerance != NULL)
        return error_input(err, "--tolerance needs a key to pair the rows by; add --match-key");
    return PARTREAD_OK;
}

static void report_lone_columns(const column_matcher *m)
{
    for (guint n = 0; n < m->pairs->len; n++) {
        const column_pair *pair = PAIR_AT(m, n);
        const bool is_source = pair->places[SIDE_SOURCE] != ABSENT;
        if (!pair->is_wanted || is_common(pair))
            continue;
        json_array_append_new(m->all->alone[is_source ? SIDE_SOURCE : SIDE_TARGET],
                              text_to_json(name_of(m, pair)));
        const char *member =
            is_source ? routed_member_without(&m->all->tables, m->all->spelled.at[n].name) : NULL;
        comparison_warn(m->all, "the %s%s has no column %s; --ignore-columns leaves it out",
                        member != NULL ? "target's table " : "",
                        member != NULL ? member
                        : is_source    ? "target"
                                       : "source",
                        name_of(m, pair));
    }
}

/* A table gives only the columns that are needed. Returns the column's place in a driver's row. */
static size_t select_column(side *self, size_t place)
{
    if (self->spec.query.sql != NULL || (self->name == SIDE_TARGET && self->all->lacks_table)) {
        self->form.width = self->rows->now.shape.columns.count;
        return place;
    }
    g_autofree char *name = narrow_column(&self->rows->now.shape, place);
    g_string_append(g_string_append(self->selected, self->selected->len > 0 ? ", " : ""), name);
    return self->form.width++;
}

static compared_column view_of(const column_matcher *m, const column_pair *pair, size_t name)
{
    const result_shape *shape = shape_of(m, name);

    return (compared_column){&shape->columns.at[pair->places[name]],
                             shape->has_written_values ? &m->all->request->types.style : NULL,
                             dialect_has(shape->dialect, TRAIT_LOOSE_TYPES)};
}

static void add_items(const column_matcher *m, const column_pair *pair)
{
    for (size_t name = 0; name < SIDE_COUNT; name++) {
        side *self = &m->all->sides[name];
        const compared_field made = {name_of(m, pair), select_column(self, pair->places[name]),
                                     canonical_choose(view_of(m, pair, name),
                                                      view_of(m, pair, SIDE_TARGET - name),
                                                      m->all->request->types.zero_dates_are_null)};
        g_array_append_val(self->items, made);
        if (m->all->routing != NOT_ROUTED && pair == PAIR_AT(m, m->all->routing))
            self->rules.routing = made.field;
    }
}

static partread_status admit(void *context, route *made, G_GNUC_UNUSED partread_error *err)
{
    const comparison *all = context;
    g_autofree char *name = home_name(&all->tables.home, &all->request->route, made);

    made->destination = all->tables.folds_names ? g_utf8_strdown(name, -1) : g_strdup(name);
    g_ptr_array_add(all->tables.expected, made->destination);
    return PARTREAD_OK;
}

static const row_form *name_table(void *context, const route *to, partread_field *first)
{
    *first = (partread_field){to->destination, strlen(to->destination), PARTREAD_FIELD_TEXT};
    return &((const side *)context)->form;
}

/* A source's row is told the table that it belongs in. Against one table, both only keep to the periods. */
static partread_status route_side(const column_matcher *m, side *self, partread_error *err)
{
    const bool has_routed_tables = m->all->tables.names != NULL;
    const size_t place = PAIR_AT(m, m->all->routing)->places[self->name];

    if (has_routed_tables ? self->name == SIDE_TARGET
                          : m->all->request->route.from == NULL && m->all->request->route.keep == 0)
        return PARTREAD_OK;
    if (place == ABSENT)
        return error_input(err, "the target has no column %s to take the periods from; leave --from out",
                           name_of(m, PAIR_AT(m, m->all->routing)));
    const partread_column *column = &self->rows->now.shape.columns.at[place];
    const router_options options = {.admit = has_routed_tables ? admit : NULL,
                                    .context = m->all,
                                    .reads_instants = column->value_type.id == PARTREAD_TYPE_INSTANT};
    TRY(router_new(&m->all->request->route, column, options, &self->rules.routes, err));
    routes_narrow(self->rules.routes, &self->rows->now.shape, place, &self->filter);
    if (self->rules.routing == NOT_ROUTED)
        self->rules.routing = select_column(self, place);
    self->rules.route_form = has_routed_tables ? name_table : NULL;
    self->rules.context = self;
    return PARTREAD_OK;
}

static partread_status refuse_strangers(const column_matcher *m, partread_error *err)
{
    for (guint n = 0; n < m->pairs->len; n++) {
        if (is_common(PAIR_AT(m, n)))
            return error_input(err, "--columns and --ignore-columns leave no column in common to compare");
    }
    return error_input(
        err,
        "the two sides have no column in common to compare: the source's start with %s, and the "
        "target's with %s; name them alike in a query",
        shape_of(m, SIDE_SOURCE)->columns.at[0].name, shape_of(m, SIDE_TARGET)->columns.at[0].name);
}

static void check_tolerance(const comparison *all)
{
    const row_form *row = &all->sides[SIDE_SOURCE].form;

    for (size_t n = all->key_count; n < row->count; n++) {
        if (canonical_takes_tolerance(&row->items[n].rule))
            return;
    }
    if (!all->sides[SIDE_SOURCE].spec.is_one_of_several)
        run_warn(all->run, "--tolerance has no effect, since no column outside the key is a number; a file's "
                           "columns need --in-types");
}

static partread_status make_row_forms(const column_matcher *m, partread_error *err)
{
    comparison *all = m->all;
    const size_t tables = all->tables.names != NULL;

    for (size_t name = 0; name < SIDE_COUNT; name++) {
        /* The slices of routed tables start with their table's name. */
        const compared_field table = {.name = "table", .field = name == SIDE_TARGET ? 0 : NO_FIELD};
        g_array_append_vals(all->sides[name].items, &table, (guint)tables);
        all->sides[name].form.width = name == SIDE_TARGET ? tables : 0;
        all->sides[name].rules.routing = NOT_ROUTED;
    }
    for (guint n = 0; n < m->key->len; n++) {
        const column_pair *pair = PAIR_AT(m, g_array_index(m->key, guint, n));
        json_array_append_new(all->key, text_to_json(name_of(m, pair)));
        add_items(m, pair);
    }
    for (guint n = 0; n < m->pairs->len; n++) {
        if (PAIR_AT(m, n)->is_wanted && is_common(PAIR_AT(m, n)) && !PAIR_AT(m, n)->is_key)
            add_items(m, PAIR_AT(m, n));
    }
    const size_t count = all->sides[SIDE_SOURCE].items->len;
    if (count == tables)
        return refuse_strangers(m, err);
    all->key_count = m->key->len > 0 ? m->key->len + tables : count;

    for (size_t name = 0; name < SIDE_COUNT; name++) {
        side *self = &all->sides[name];
        self->form = (row_form){self->name, (const void *)self->items->data, count, self->form.width,
                                all->request->compare.shows_values};
        self->rules.form = &self->form;
        if (m->all->routing != NOT_ROUTED && !(name == SIDE_TARGET && all->lacks_table))
            TRY(route_side(m, self, err));
        if (self->selected->len > 0)
            self->spec.query.columns = self->selected->str;
    }
    return PARTREAD_OK;
}

partread_status columns_pair(comparison *all, partread_error *err)
{
    g_auto(column_matcher) m = {.all = all,
                                .pairs = g_array_new(FALSE, FALSE, sizeof(column_pair)),
                                .key = g_array_new(FALSE, FALSE, sizeof(guint))};

    for (size_t name = 0; name < SIDE_COUNT; name++)
        m.names[name] = columns_index(shape_of(&m, name)->columns);
    m.target_pairs = g_new0(size_t, shape_of(&m, SIDE_TARGET)->columns.count + 1);
    TRY(match_names(&m, err));
    TRY(choose_wanted(&m, err));
    TRY(choose_key(&m, err));
    TRY(make_row_forms(&m, err));
    report_lone_columns(&m);
    if (all->request->compare.tolerance != NULL)
        check_tolerance(all);
    return PARTREAD_OK;
}
