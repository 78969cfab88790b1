/* placement.c - give each route its table and form, or refuse it, before any of its rows is kept. */
#include "base/value/plain.h"
#include "sink/table/attempt/survey.h"
#include "sink/table/change/change.h"
#include "sink/table/evolve/evolve.h"
#include "sink/table/make/make.h"
#include "sink/table/phases.h"

#define TO_BE_MADE ""

static bool is_usable(const known_table *table)
{
    return g_strcmp0(table->kind, "table") == 0 && table->signature != NULL;
}

/* A table that differs from the wanted one only in its value's letter case holds another value's rows. */
static partread_status check_existing(const load_attempt *load, const char *name, const known_table *table,
                                      partread_error *err)
{
    const size_t stem =
        load->spec->route.into_field != NULL ? 0 : MIN(strlen(load->home.stem), strlen(table->name));

    if (!is_usable(table))
        return error_input(err, "%s is %s, which cannot be loaded all or nothing; choose another --into",
                           name, table->kind);
    if (load->name_case == 2 && strcmp(table->name + stem, name + MIN(stem, strlen(name))) != 0)
        return error_input(
            err, "the table names '%s' and '%s' would collide; change the routing values in a query",
            table->name, name);
    /* Among several tables, it depends on what becomes of the others. */
    return load->spec->load.mode == MODE_REPLACE && load->set->sinks->len == 1
               ? removal_check(table, REPLACE_WAY_OUT, err)
               : PARTREAD_OK;
}

static partread_status refuse_creating(const char *name, partread_error *err)
{
    return error_input(err, "there is no table %s, and --no-create was given; make it, as with partread ddl",
                       name);
}

static partread_status find_form(const load_attempt *load, placement *p, partread_error *err)
{
    const target_spec *spec = load->spec;
    const known_table *table = survey_find(load, p->name);
    g_autofree char *folded = survey_fold(load, p->name);

    if (survey_is_source(load, p->name))
        return error_input(err, "the query reads %s, so it cannot be the target too; choose another --into",
                           p->name);
    if (g_str_has_prefix(folded, "partread_sta"))
        return error_input(err, "the name %s is like those of partread's own tables; choose another",
                           p->name);
    if (table != NULL)
        TRY(check_existing(load, p->name, table, err));
    else if (spec->load.never_creates)
        return refuse_creating(p->name, err);

    p->is_missing = table == NULL;
    p->signature = table != NULL ? g_strdup(table->signature) : NULL;
    p->form = g_hash_table_lookup(load->forms, table != NULL ? table->signature : TO_BE_MADE);
    if (p->form->refusal.status != PARTREAD_OK) {
        *err = p->form->refusal;
        return error_prefix(err, "cannot %s %s", table != NULL ? "load" : "make", p->name);
    }
    if (table == NULL && spec->load.mode == MODE_UPSERT && spec->load.match_key == NULL &&
        load->layout.key == NULL)
        return error_input(err, "%s would have no primary key to match rows by; add --match-key", p->name);
    if (table == NULL && load->layout.warning != NULL)
        sink_say(load->owner, PARTREAD_LOG_WARNING, "%s", load->layout.warning);
    return PARTREAD_OK;
}

static partread_status claim(const load_attempt *load, const char *name, partread_error *err)
{
    const load_attempt *owner =
        load->rules.column != NOT_ROUTED ? schema_owner(load, load->schema, name) : NULL;

    if (!load->spec->is_one_of_several)
        return home_claim(&load->db->target, load->schema->claimed, name, err);
    if (owner != NULL && owner != load)
        error_input(err, "the rows of %s and of %s would both go into %s", load->home.stem, owner->home.stem,
                    name);
    else if (target_claim_name(&load->db->target, load->schema->claimed, "table", name, err) == PARTREAD_OK)
        return PARTREAD_OK;
    return error_hint(err, "name each table once, or copy this one by itself with --into");
}

/* An unrouted table or a parent is the load's from the start. */
static partread_status add_placement(load_attempt *load, char *name, bool is_only, placement **out,
                                     partread_error *err)
{
    *out = g_new(placement, 1);
    **out = (placement){.load = load, .name = name};
    g_ptr_array_add(load->placements, *out);
    if (is_only)
        g_hash_table_insert(load->schema->owners, survey_fold(load, name), load);
    pthread_mutex_lock(&load->set->naming);
    const partread_status status = claim(load, name, err);
    pthread_mutex_unlock(&load->set->naming);
    return status;
}

static partread_status admit(void *context, route *made, partread_error *err)
{
    load_attempt *load = context;
    placement *p = NULL;

    TRY(add_placement(load, home_name(&load->home, &load->spec->route, made),
                      load->rules.column == NOT_ROUTED, &p, err));
    p->from = made;
    if (load->spec->route.drops_by && made->text != NULL && own_is_for_null(load, p->name))
        return error_input(err,
                           "%s is the table for NULL, so the value %s could not be told from that; leave "
                           "--drop-by out, or change the value in a query",
                           p->name, made->text);
    made->destination = p;
    if (load->parent == NULL)
        return find_form(load, p, err);
    p->form = load->parent->form;
    return PARTREAD_OK;
}

static partread_status put_row(void *context, const route *to, const partread_field *fields,
                               G_GNUC_UNUSED size_t count, GString *text, partread_error *err)
{
    const load_attempt *load = context;
    const placement *p = to->destination;

    return form_put(p->form, &load->traits, p->name, fields, text, err);
}

static const char *blame_column(void *context, const route *to, const partread_field *fields)
{
    return form_misfit(((const placement *)to->destination)->form, &((const load_attempt *)context)->traits,
                       fields);
}

/* Some tables would hide rows behind a new partition. */
static partread_status keep_partitions(load_attempt *load, partread_error *err)
{
    const char *pattern = target_db_entry(load->db, "partitioning", "closed");
    g_autoptr(GPtrArray) rows = NULL;

    TRY(target_ask(load->committer, "partitioning", "definition", &rows, err));
    if (pattern != NULL && rows->len > 0 &&
        g_regex_match_simple(pattern, answer_text(rows, 0, 1), G_REGEX_RAW, 0))
        load->adds_partitions = false;
    return PARTREAD_OK;
}

/* An existing parent may be partitioned in any way, since rows go in and out through it. */
static partread_status choose_partitioning(load_attempt *load, const result_shape *shape, partread_error *err)
{
    const target_spec *spec = load->spec;
    const char *wanted = spec->route.per != PERIOD_NONE ? "range" : "list", *stem = load->home.stem;
    g_autoptr(GPtrArray) rows = NULL;

    if (spec->route.by == NULL)
        return PARTREAD_OK;
    if (spec->route.is_native && target_entry(&load->db->target, "sql", "parent", wanted) == NULL)
        return error_input(err, "%s has no %s partitions; leave --native out for plain tables",
                           load->db->dialect, wanted);
    fields_set_name(&load->committer->fields, "table", stem);
    TRY(target_ask(load->committer, "partitioning", NULL, &rows, err));
    if (rows->len == 0 && spec->route.is_native && survey_find(load, stem) != NULL)
        return error_input(
            err, "%s exists, and is not partitioned; leave --native out, or choose another --into", stem);
    if (rows->len == 0 && !spec->route.is_native)
        return PARTREAD_OK;
    if (spec->route.drops_by)
        return error_input(err, "%s is partitioned, and needs its routing column; leave --drop-by out", stem);

    const char *column = rows->len > 0 ? answer_text(rows, 0, 1) : NULL;
    g_autofree char *by = target_column_name(&load->db->target, shape->columns.at[load->rules.column].name);
    load->partitioning = wanted;
    load->adds_partitions = !spec->load.never_creates &&
                            (rows->len == 0 || (g_strcmp0(answer_text(rows, 0, 0), wanted) == 0 &&
                                                column != NULL && g_ascii_strcasecmp(column, by) == 0));
    return rows->len > 0 && load->adds_partitions ? keep_partitions(load, err) : PARTREAD_OK;
}

static partread_status add_form(load_attempt *load, const result_shape *shape, const known_table *table,
                                partread_error *err)
{
    const char *signature = table != NULL ? table->signature : TO_BE_MADE;
    table_form *form = NULL;

    if ((table != NULL && !is_usable(table)) || g_hash_table_contains(load->forms, signature))
        return PARTREAD_OK;
    if (table != NULL)
        fields_set_name(&load->committer->fields, "table", table->name);
    const partread_status status =
        table == NULL ? probe_form(load, shape, &form, err)
        : load->spec->load.evolves
            ? evolve_form(load, shape, &form, err)
            : form_make(load->committer, load->spec, shape, load->rules.column, NULL, &form, err);
    if (form == NULL)
        return status;
    g_hash_table_insert(load->forms, g_strdup(signature), form);
    if (form->refusal.status == PARTREAD_OK && !form->can_pack)
        load->rules.packer = NULL;
    return status;
}

static partread_status add_forms(load_attempt *load, const result_shape *shape, partread_error *err)
{
    const known_table *stem = survey_find(load, load->home.stem);
    const bool has_one_table = load->rules.column == NOT_ROUTED || load->partitioning != NULL;
    GHashTableIter tables;

    load->rules.packer = shape->before_steps == NULL &&
                                 (shape->db.driver == load->db->driver || form_packs_batches(shape)) &&
                                 load->db->driver->loader->can_pack != NULL
                             ? load->db->driver->loader
                             : NULL;
    if (has_one_table)
        return add_form(load, shape, stem, err);
    g_hash_table_iter_init(&tables, load->known);
    for (void *table; g_hash_table_iter_next(&tables, NULL, &table);) {
        if (own_suffix(load, ((const known_table *)table)->name) != NULL)
            TRY(add_form(load, shape, table, err));
    }
    return load->spec->load.never_creates ? PARTREAD_OK : add_form(load, shape, NULL, err);
}

/* A partition's period must be the one that the server sees in the stored value. */
static partread_status place_parent(load_attempt *load, router_options *options, partread_error *err)
{
    TRY(add_placement(load, g_strdup(load->home.stem), true, &load->parent, err));
    TRY(find_form(load, load->parent, err));
    load->routing = form_pair(load->parent->form, load->rules.column);

    const partread_type_id id =
        load->routing != NULL ? load->routing->to->value_type.id : PARTREAD_TYPE_OTHER;
    if (load->routing == NULL || (load->spec->route.per != PERIOD_NONE && !type_id_has_date(id)))
        return error_input(err, "%s is partitioned, but has no plain %scolumn for --by; leave --by out",
                           load->parent->name, load->spec->route.per != PERIOD_NONE ? "date " : "");
    options->reads_instants =
        id == PARTREAD_TYPE_INSTANT || (options->reads_instants && id == PARTREAD_TYPE_TIMESTAMP);
    options->ignores_zone = !options->reads_instants;
    return PARTREAD_OK;
}

static partread_status claim_stem(load_attempt *load, partread_error *err)
{
    const char *stem = load->spec->route.into_field != NULL ? "" : load->home.stem;

    return load->rules.column == NOT_ROUTED ||
                   g_hash_table_insert(load->schema->stems, survey_fold(load, stem), load)
               ? PARTREAD_OK
               : error_input(err, "two tables are routed to the same ones in %s; give one another --into",
                             load->home.schema);
}

partread_status placement_prepare(load_attempt *load, const result_shape *shape, partread_error *err)
{
    gather_rules *rules = &load->rules;
    router_options options = {.admit = admit, .context = load};

    *rules = (gather_rules){
        .put = put_row, .blame = blame_column, .context = load, .jobs = load->spec->resources.jobs};
    TRY(router_column(&load->spec->route, shape, &rules->column, err));
    const partread_column *column = rules->column != NOT_ROUTED ? &shape->columns.at[rules->column] : NULL;
    options.reads_instants = rules->column != NOT_ROUTED &&
                             shape->columns.at[rules->column].value_type.id == PARTREAD_TYPE_INSTANT;
    rules->width = shape->columns.count;
    rules->types = g_new(partread_type, rules->width + 1);
    for (size_t n = 0; n < rules->width; n++)
        rules->types[n] = shape->columns.at[n].value_type;

    TRY(claim_stem(load, err));
    TRY(survey_tables(load, err));
    TRY(choose_partitioning(load, shape, err));
    TRY(add_forms(load, shape, err));
    if (load->partitioning != NULL)
        TRY(place_parent(load, &options, err));
    TRY(router_new(&load->spec->route, column, options, &rules->routes, err));

    route *only = NULL;
    return rules->column == NOT_ROUTED ? router_default(rules->routes, &only, err) : PARTREAD_OK;
}

static partread_status confirm_table(const load_attempt *load, const placement *p, partread_error *err)
{
    const known_table *table = survey_find(load, p->name);

    if (g_strcmp0(p->signature, table != NULL ? table->signature : NULL) == 0)
        return PARTREAD_OK;
    return error_system(err, PARTREAD_CAUSE_CONFLICT, "another session has %s the table %s meanwhile",
                        table == NULL   ? "dropped"
                        : p->is_missing ? "made"
                                        : "changed",
                        p->name);
}

/* Where partitions are no tables, they have a list of their own. */
static partread_status confirm_partitions(const load_attempt *load, const GPtrArray *list,
                                          partread_error *err)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) rows = NULL;
    const bool are_tables = target_db_entry(load->db, "partition_names", NULL) == NULL;

    TRY(confirm_table(load, load->parent, err));
    fields_set_name(&load->committer->fields, "table", load->parent->name);
    TRY(target_ask(load->committer, "partition_names", NULL, &rows, err));
    for (guint i = 0; i < rows->len; i++)
        g_hash_table_add(names, (char *)answer_text(rows, i, 0));
    for (guint i = 0; i < list->len; i++) {
        placement *p = list->pdata[i];
        p->is_missing =
            load->adds_partitions && p->rows > 0 &&
            (are_tables ? survey_find(load, p->name) == NULL : !g_hash_table_contains(names, p->name));
    }
    return PARTREAD_OK;
}

partread_status placement_confirm(load_attempt *load, const GPtrArray *list, partread_error *err)
{
    if (!load->spec->load.is_dry_run)
        TRY(schemas_lock(load->set, err));
    for (guint i = 0; load->parent == NULL && i < list->len; i++)
        TRY(confirm_table(load, list->pdata[i], err));
    return load->parent != NULL ? confirm_partitions(load, list, err) : PARTREAD_OK;
}
