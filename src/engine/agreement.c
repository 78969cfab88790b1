/* agreement.c - what the nodes that read one query must agree on. */
#include "engine/node.h"
#include "rows/format/digest.h"
#include "rows/format/format.h"

/* The source is left out: each node may reach it in its own way. */
uint64_t node_fingerprint(const transfer *t, const output_spec *output)
{
    const read_spec *spec = &t->spec;
    const csv_spec *csv = &t->from->context.csv;
    output_format format = {0};

    if (!spec->node.has_slice || format_choose(output, NULL, &format, &(partread_error){0}) != PARTREAD_OK)
        return 0;
    const char form[] = {format.delimiter, format.has_header ? 'h' : '-', format.for_spreadsheet ? 's' : '-',
                         (char)spec->types.names, '\0'};
    const char *const texts[] = {spec->query.table,
                                 spec->node.plan_digest == 0 ? spec->query.sql : NULL,
                                 spec->query.columns,
                                 spec->query.where,
                                 spec->query.exclude,
                                 spec->split.key,
                                 spec->split.lower,
                                 spec->split.upper,
                                 method_names[spec->split.method],
                                 format.null_text,
                                 form};
    uint64_t hash = spec->node.plan_digest;

    for (size_t n = 0; n < G_N_ELEMENTS(texts); n++)
        hash = digest_text(hash, texts[n]);
    /* These count only where they are given, so that earlier manifests keep their fingerprints. */
    if (spec->types.overrides != NULL || spec->types.zero_dates_are_null)
        hash = digest_text(digest_text(hash, spec->types.overrides),
                           spec->types.zero_dates_are_null ? "z" : NULL);
    if (format.reader != READER_ANY)
        hash = digest_text(hash, reader_name(format.reader));
    for (guint n = 0; spec->split.values != NULL && n < spec->split.values->len; n++)
        hash = digest_text(hash, spec->split.values->pdata[n]);
    for (guint n = 0; n < spec->steps.texts->len; n++)
        hash = digest_text(hash, spec->steps.texts->pdata[n]);
    if (csv->match != NULL || csv->in_types != NULL)
        hash = digest_text(digest_text(hash, csv->match), csv->in_types);
    if (csv->has_in_quote || csv->in_escape != ESCAPES_UNSTATED)
        hash = digest_text(hash + csv->in_escape, csv->has_in_quote ? (char[]){csv->in_quote, '\0'} : NULL);

    GHashTableIter params;
    g_hash_table_iter_init(&params, spec->query.params);
    for (void *name, *value; g_hash_table_iter_next(&params, &name, &value);)
        hash += digest_text(digest_text(0, name), value);
    return hash;
}

uint64_t node_split_digest(const transfer *t)
{
    const read_plan *plan = t->now.plan;
    uint64_t hash = digest_text(plan->slices->len, method_names[plan->method]);

    for (guint n = 0; n < plan->key->len; n++)
        hash = digest_text(hash, plan->key->pdata[n]);
    /* The cuts between files move when any of them changes. */
    const bool cuts_files =
        PARTREAD_CAPABLE(t->from->driver, PARTREAD_DRIVER_READS_FILES) && plan->method == METHOD_PHYSICAL;
    for (guint n = 0; cuts_files && n < plan->slices->len; n++)
        hash = digest_text(hash, ((const plan_slice *)plan->slices->pdata[n])->sql);
    return t->spec.node.has_slice && t->from->run->saved == NULL ? hash | 1 : 0;
}

partread_status node_check_cuts(const transfer *t, partread_error *err)
{
    if (!PARTREAD_CAPABLE(t->from->driver, PARTREAD_DRIVER_MOVES_PIECES) || node_split_digest(t) == 0 ||
        t->now.plan->method != METHOD_PHYSICAL || t->spec.split.slices < 2)
        return PARTREAD_OK;
    return error_input(err, "each commit to a Delta table moves the cuts between its files, so nodes with no "
                            "plan could lose or double rows; name a column with --key, or plan with hold");
}
