/* schema.c - the result's columns as the table is to have them. */
#include "base/value/plain.h"
#include "base/value/widen.h"
#include "sink/delta/table.h"
#include "source/delta/types.h"

/* In the metadata of a period's column. */
#define ZONE_KEY "partread.zone"

static const char *path_of(const delta_table *table)
{
    return table->routed.place.path;
}

static partread_status result_columns(delta_table *table, batch_schema **out, partread_error *err)
{
    const routed_folder *routed = &table->routed;
    const output_format *format = &routed->files.base.format;
    g_auto(byte_buffer) header = {0};

    if (table->result.at == NULL)
        table->result = columns_copy(routed->shape->columns, NULL, routed->owned);
    TRY(batch_schema_new(&routed->spec->types, table->result.at, table->result.count, out, err));
    return format->writer->begin(format, *out, &header, err);
}

static partread_status add_field(json_t *schema, const json_t *earlier, const char *name,
                                 const partread_type *type, json_t *metadata, partread_error *err)
{
    json_auto_t *field = json_pack("{ss so sb so}", "name", name, "type", delta_type_write(type), "nullable",
                                   true, "metadata", metadata);

    if (delta_field_find(schema, name) != NULL)
        return error_input(err,
                           "two columns would be named %s, since Delta Lake ignores letter case; rename one "
                           "with AS, or leave it out",
                           name);
    if ((name[0] == '\0' || strpbrk(name, " ,;{}()=\t\n") != NULL) && delta_field_find(earlier, name) == NULL)
        return error_input(
            err, "Delta Lake cannot have a column named '%s'; rename it with AS, or try --names snake", name);
    json_array_append(json_object_get(schema, "fields"), field);
    return PARTREAD_OK;
}

static char *partition_name(const batch_schema *columns, const nest_level *level)
{
    const period_unit per = level->spec.per;

    return g_strconcat(columns->columns[level->column].name, per != PERIOD_NONE ? "_" : "", period_names[per],
                       NULL);
}

/* The schema of a table that would be made for this result. */
static partread_status new_schema(const delta_table *table, const batch_schema *columns, json_t *schema,
                                  json_t *partitions, partread_error *err)
{
    const routed_folder *routed = &table->routed;
    const route_nest *nest = routed->rules.nest;
    const nest_level *period = nest->dated->spec.per != PERIOD_NONE ? nest->dated : NULL;
    const char *zone = routed->spec->route.zone;

    for (size_t n = 0; n < columns->count; n++) {
        if (period == NULL || n != period->column || !routed->omits[n])
            TRY(add_field(schema, table->log.schema, columns->columns[n].name, &columns->columns[n].type,
                          json_object(), err));
    }
    for (const nest_level *level = nest->levels; level < nest->levels + nest->count; level++) {
        g_autofree char *name = partition_name(columns, level);
        const partread_type type = {.id = level->spec.per == PERIOD_DAY ? PARTREAD_TYPE_DATE
                                                                        : PARTREAD_TYPE_TEXT};
        if (level == period)
            TRY(add_field(schema, table->log.schema, name, &type,
                          json_pack("{ss}", ZONE_KEY, zone != NULL ? zone : "UTC"), err));
        json_array_append_new(partitions, json_string(name));
    }
    return PARTREAD_OK;
}

static bool is_text(const partread_type *type)
{
    return type->id == PARTREAD_TYPE_OTHER || type->id == PARTREAD_TYPE_TEXT;
}

static bool is_exact(const partread_type *type)
{
    return type_id_is_number(type->id) && type->id != PARTREAD_TYPE_FLOAT32 &&
           type->id != PARTREAD_TYPE_FLOAT64;
}

static bool is_same(const partread_type *a, const partread_type *b)
{
    json_auto_t *first = delta_type_write(a), *second = delta_type_write(b);

    return json_equal(first, second);
}

/* Whether each value goes into the table's type exactly, or is refused. A float would be rounded. */
static bool converts(const partread_type *from, const partread_type *to)
{
    if (to->id == PARTREAD_TYPE_JSON || from->is_array != to->is_array)
        return false;
    return is_same(from, to) || (is_exact(from) && is_exact(to)) ||
           (is_text(from) &&
            (is_exact(to) || to->id == PARTREAD_TYPE_BOOLEAN || to->id == PARTREAD_TYPE_DATE));
}

static partread_status refuse_type(const delta_table *table, const char *name, const partread_type *own,
                                   const partread_type *theirs, partread_error *err)
{
    g_autofree char *given = type_name_of(own), *wanted = type_name_of(theirs);

    if (theirs->id == PARTREAD_TYPE_JSON)
        return error_input(err,
                           "the column %s of %s is a struct, a map or a list of those, which partread cannot "
                           "write; leave it out",
                           name, path_of(table));
    return error_input(
        err, "the column %s is %s, but %s in %s; convert it with --types '%s:%s', or use --mode overwrite",
        name, given, wanted, path_of(table), name, wanted);
}

static partread_status check_field(const delta_table *table, const json_t *own, const json_t *theirs,
                                   partread_error *err)
{
    const char *name = member_text(theirs, "name"),
               *zone = member_text(json_object_get(theirs, "metadata"), ZONE_KEY);
    const char *own_zone = member_text(json_object_get(own, "metadata"), ZONE_KEY);
    partread_type from, to;

    if (own == NULL)
        return json_is_false(json_object_get(theirs, "nullable"))
                   ? error_input(err, "the result lacks the column %s, which cannot be NULL in %s; select it",
                                 name, path_of(table))
                   : PARTREAD_OK;
    if (zone != NULL && own_zone != NULL && strcmp(zone, own_zone) != 0)
        return error_input(err,
                           "the periods of %s are those of --zone %s; give that, or use --mode overwrite",
                           path_of(table), zone);
    if (!delta_type_read(json_object_get(theirs, "type"), &to))
        return error_input(err, "the column %s of %s has a type that partread does not know; leave it out",
                           name, path_of(table));
    delta_type_read(json_object_get(own, "type"), &from);
    return own_zone != NULL || converts(&from, &to) ? PARTREAD_OK : refuse_type(table, name, &from, &to, err);
}

static char *joined(const json_t *names)
{
    GString *text = g_string_new(NULL);

    for (size_t n = 0; n < json_array_size(names); n++)
        g_string_append_printf(text, "%s%s", n > 0 ? "," : "", json_string_value(json_array_get(names, n)));
    return g_string_free(text, FALSE);
}

static partread_status check_partitions(const delta_table *table, const json_t *partitions,
                                        partread_error *err)
{
    g_autofree char *own = joined(partitions),
                    *theirs = joined(json_object_get(table->log.metadata, "partitionColumns"));

    if (g_ascii_strcasecmp(own, theirs) == 0)
        return PARTREAD_OK;
    return error_input(err,
                       "%s is partitioned by %s, and this run would be by %s; give the table's --by and "
                       "--per, or use --mode overwrite",
                       path_of(table), theirs[0] != '\0' ? theirs : "nothing",
                       own[0] != '\0' ? own : "nothing");
}

/* Adds to the table's schema what only the result's has. */
static partread_status join_schemas(delta_table *table, const json_t *own, partread_error *err)
{
    json_t *fields = json_object_get(table->schema, "fields");
    const json_t *own_fields = json_object_get(own, "fields");

    for (size_t n = 0; n < json_array_size(fields); n++) {
        const json_t *theirs = json_array_get(fields, n);
        TRY(check_field(table, delta_field_find(own, member_text(theirs, "name")), theirs, err));
    }
    for (size_t n = 0; n < json_array_size(own_fields); n++) {
        json_t *field = json_array_get(own_fields, n);
        if (delta_field_find(table->schema, member_text(field, "name")) != NULL)
            continue;
        if (!table->routed.spec->load.evolves)
            return error_input(err, "%s lacks the column %s; add --evolve, or leave it out", path_of(table),
                               member_text(field, "name"));
        json_array_append(fields, field);
        /* The earlier rows would never get their values. */
        table->routed.is_evolving |= table->routed.mark != NULL && json_object_size(table->log.files) > 0;
    }
    return PARTREAD_OK;
}

/* A table that is overwritten with the same columns keeps what it says of them, such as NOT NULL. */
static bool has_same_columns(const delta_table *table, const json_t *own, const json_t *partitions)
{
    const json_t *fields = json_object_get(own, "fields"),
                 *theirs = json_object_get(table->log.schema, "fields");
    bool is_equal = json_array_size(fields) == json_array_size(theirs) &&
                    json_equal(partitions, json_object_get(table->log.metadata, "partitionColumns"));

    for (size_t n = 0; n < json_array_size(fields) && is_equal; n++) {
        const json_t *a = json_array_get(fields, n), *b = json_array_get(theirs, n);
        is_equal = json_equal(json_object_get(a, "name"), json_object_get(b, "name")) &&
                   json_equal(json_object_get(a, "type"), json_object_get(b, "type")) &&
                   g_strcmp0(member_text(json_object_get(a, "metadata"), ZONE_KEY),
                             member_text(json_object_get(b, "metadata"), ZONE_KEY)) == 0;
    }
    return is_equal;
}

static void plan_actions(delta_table *table, json_t *partitions)
{
    g_autofree char *text = json_dumps(table->schema, JSON_COMPACT), *id = g_uuid_string_random();
    const json_t *fields = json_object_get(table->schema, "fields");
    bool has_timestamps = false;

    if (json_equal(table->schema, table->log.schema) &&
        json_equal(partitions, json_object_get(table->log.metadata, "partitionColumns")))
        return;
    table->metadata = table->log.metadata != NULL
                          ? json_copy(table->log.metadata)
                          : json_pack("{ss s{ss s{}} s{} sI}", "id", id, "format", "provider", "parquet",
                                      "options", "configuration", "createdTime",
                                      (json_int_t)(g_get_real_time() / G_TIME_SPAN_MILLISECOND));
    json_object_set_new(table->metadata, "schemaString", json_string(text));
    json_object_set(table->metadata, "partitionColumns", partitions);
    for (size_t n = 0; n < json_array_size(fields); n++) {
        partread_type type;
        has_timestamps |= delta_type_read(json_object_get(json_array_get(fields, n), "type"), &type) &&
                          type.id == PARTREAD_TYPE_TIMESTAMP;
    }
    table->protocol = has_timestamps ? delta_protocol_with_timestamps(table->log.protocol)
                      : table->log.commits == 0
                          ? json_pack("{si si}", "minReaderVersion", 1, "minWriterVersion", 2)
                          : NULL;
}

static void take_field(batch_column *column, const json_t *field)
{
    const json_t *declared = json_object_get(field, "type");
    partread_type type;

    g_free(column->name);
    column->name = g_strdup(member_text(field, "name"));
    column->is_required = json_is_false(json_object_get(field, "nullable"));
    column->has_required_elements = json_is_false(json_object_get(declared, "containsNull"));
    if (delta_type_read(declared, &type) && !is_same(&type, &column->type)) {
        column->type = type;
        column->is_overridden = true;
    }
}

static partread_status take_partition(partition_column *out, const json_t *field, bool *has_changed,
                                      partread_error *err)
{
    partition_column column = {g_intern_string(member_text(field, "name")),
                               .is_required = json_is_false(json_object_get(field, "nullable"))};
    const partread_type_id id =
        delta_type_read(json_object_get(field, "type"), &column.type) ? column.type.id : PARTREAD_TYPE_JSON;

    /* Readers differ in how they take the others' text. */
    if (column.type.is_array || !(is_exact(&column.type) || id == PARTREAD_TYPE_TEXT ||
                                  id == PARTREAD_TYPE_DATE || id == PARTREAD_TYPE_BOOLEAN))
        return error_input(err,
                           "a Delta table is partitioned by text, whole or decimal numbers, dates or "
                           "booleans, and %s is none; %s",
                           column.name,
                           type_id_has_date(id) ? "add --per day, month or year" : "route by another column");
    *has_changed |= out->name != NULL && (out->name != column.name || !is_same(&out->type, &column.type) ||
                                          out->is_required != column.is_required);
    *out = column;
    return PARTREAD_OK;
}

static partread_status take_columns(delta_table *table, batch_schema *columns, const json_t *partitions,
                                    bool *has_changed, partread_error *err)
{
    for (size_t n = 0; n < columns->count; n++) {
        batch_column *now = &columns->columns[n];
        const batch_column *before = table->columns != NULL ? &table->columns->columns[n] : now;
        const json_t *field = delta_field_find(table->schema, now->name);
        if (field != NULL && !table->routed.omits[n])
            take_field(now, field);
        now->is_fixed = table->log.commits > 0 && table->routed.spec->load.mode != MODE_OVERWRITE &&
                        delta_field_find(table->log.schema, now->name) != NULL;
        *has_changed |= strcmp(now->name, before->name) != 0 || !is_same(&now->type, &before->type) ||
                        now->is_required != before->is_required ||
                        now->has_required_elements != before->has_required_elements;
    }
    for (size_t n = 0; n < json_array_size(partitions); n++) {
        const json_t *field =
            delta_field_find(table->schema, json_string_value(json_array_get(partitions, n)));
        TRY(take_partition(&table->partitions[n], field, has_changed, err));
    }
    return PARTREAD_OK;
}

partread_status schema_plan(delta_table *table, partread_error *err)
{
    routed_folder *routed = &table->routed;
    g_autoptr(batch_schema) columns = NULL;
    json_auto_t *own = json_pack("{ss s[]}", "type", "struct", "fields"), *partitions = json_array();
    const bool was_evolving = routed->is_evolving;
    bool has_changed = false;

    g_clear_pointer(&table->schema, json_decref);
    g_clear_pointer(&table->metadata, json_decref);
    g_clear_pointer(&table->protocol, json_decref);
    TRY(result_columns(table, &columns, err));
    TRY(new_schema(table, columns, own, partitions, err));
    const bool is_new = table->log.commits == 0 || (routed->spec->load.mode == MODE_OVERWRITE &&
                                                    !has_same_columns(table, own, partitions));
    table->schema = json_deep_copy(is_new ? own : table->log.schema);
    if (!is_new) {
        TRY(check_partitions(table, partitions, err));
        TRY(join_schemas(table, own, err));
    }
    plan_actions(table, is_new ? partitions : json_object_get(table->log.metadata, "partitionColumns"));
    TRY(take_columns(table, columns, partitions, &has_changed, err));
    if (table->columns == NULL)
        table->columns = g_steal_pointer(&columns);
    else if (has_changed || routed->is_evolving != was_evolving)
        return error_system(err, PARTREAD_CAUSE_CONFLICT,
                            "another writer has changed the columns of %s meanwhile", path_of(table));
    return PARTREAD_OK;
}

void schema_fit_files(const void *context, batch_schema *schema)
{
    const delta_table *table = context;
    batch_column *to = schema->columns;

    for (size_t n = 0; n < table->columns->count; n++) {
        if (table->routed.omits[n])
            continue;
        g_free(to->name);
        *to = table->columns->columns[n];
        to->name = g_strdup(to->name);
        to++;
    }
}
