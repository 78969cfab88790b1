/* digest.c - two servers of one kind sum their rows up, so that only those that differ have to be sent.
 *
 * A hash of the key deals each side's rows into buckets. A bucket's digest is the count of its rows, and two
 * sums over parts of a hash of each whole row. Sums, unlike exclusive or, do not forget a doubled row. The
 * slices stay the planner's own, so neither their cuts nor the collations need to agree. */
#include "command/verify/comparison.h"
#include "engine/snapshot.h"

#include <inttypes.h>
#include <math.h>

#define FEWEST_ROWS 5000.0
#define BYTES_PER_ITEM 10.0
/* The count of buckets that sends least for this many differences, given the size of a digest as text. */
#define EXPECTED_DIFFERENCES 10.0
#define DIGEST_BYTES 55.0

enum { FEWEST_BUCKETS = 256, MOST_BUCKETS = 65536, SLICES_IN_A_STATEMENT = 64 };

static const char *value_template(const sql_dialect *dialect, const partread_type *type)
{
    static const char *const entries[] = {
        [PARTREAD_TYPE_OTHER] = "digest.value.binary",  [PARTREAD_TYPE_BINARY] = "digest.value.binary",
        [PARTREAD_TYPE_BITS] = "digest.value.binary",   [PARTREAD_TYPE_TEXT] = "digest.value.text",
        [PARTREAD_TYPE_JSON] = "digest.value.text",     [PARTREAD_TYPE_FLOAT32] = "digest.value.float",
        [PARTREAD_TYPE_FLOAT64] = "digest.value.float", [PARTREAD_TYPE_INSTANT] = "digest.value.instant"};
    const char *entry = !type->is_array && type->id < G_N_ELEMENTS(entries) ? entries[type->id] : NULL;
    const char *own = entry != NULL ? dialect_template(dialect, entry) : NULL;

    return own != NULL ? own : dialect_template(dialect, "digest.value");
}

static const partread_type *type_of_item(const side *self, size_t n)
{
    return &self->rows->now.columns.at[self->form.items[n].field].value_type;
}

/* Fills an entry whose {values} are the first items. */
static char *over_items(const side *self, const char *entry, size_t count)
{
    const sql_dialect *dialect = self->rows->now.shape.dialect;
    g_autofree char *buckets = g_strdup_printf("%" PRIu32, self->all->bucket_count);
    g_autoptr(GString) values = g_string_new(NULL);

    for (size_t n = 0; n < count; n++) {
        g_autofree char *column = g_strdup_printf("q.c%zu", self->form.items[n].field + 1);
        g_autofree char *value =
            template_fill(value_template(dialect, type_of_item(self, n)), "value", column, NULL);
        g_string_append_printf(values, "%s%s", n > 0 ? ", " : "", value);
    }
    return template_fill(dialect_template(dialect, entry), "values", values->str, "count", buckets, NULL);
}

static char *wrap(const side *self, const char *sql, const char *outputs)
{
    return dialect_wrap(self->rows->now.shape.dialect, sql, self->rows->now.columns.at,
                        self->rows->now.columns.count, outputs);
}

char *digest_over(const side *self, const char *sql)
{
    g_autofree char *bucket = over_items(self, "digest.bucket", self->all->key_count);
    g_autofree char *hash = over_items(self, "digest.row", self->form.count);
    g_autofree char *outputs = g_strdup_printf("%s AS b, %s AS h", bucket, hash);
    g_autofree char *rows = wrap(self, sql, outputs);

    return template_fill(dialect_template(self->rows->now.shape.dialect, "digest"), "rows", rows, NULL);
}

/* Over some of the slices from first on, at steps of stride. Moves first past them. */
static char *digest_sql(const side *self, guint *first, guint stride)
{
    const GPtrArray *slices = self->rows->now.plan->slices;
    g_autoptr(GString) all = g_string_new(NULL);

    for (guint n = 0; n < SLICES_IN_A_STATEMENT && *first < slices->len; n++, *first += stride) {
        const char *sql = ((const plan_slice *)slices->pdata[*first])->sql;
        g_string_append_printf(all, "%sSELECT * FROM (%s\n) s%u", n > 0 ? " UNION ALL " : "", sql, n);
    }
    return digest_over(self, all->str);
}

static bool is_whole(partread_type_id id)
{
    return id >= PARTREAD_TYPE_INT8 && id <= PARTREAD_TYPE_UINT64;
}

/* With other types, equal values could have other text, and every bucket would differ. */
static bool have_same_types(const comparison *all)
{
    for (size_t n = 0; n < all->sides[SIDE_SOURCE].form.count; n++) {
        const partread_type *a = type_of_item(&all->sides[0], n), *b = type_of_item(&all->sides[1], n);
        if (a->is_array != b->is_array ||
            ((a->id != b->id || a->scale != b->scale) && !(is_whole(a->id) && is_whole(b->id))))
            return false;
    }
    return true;
}

/* A digest reads its values through a subquery. */
static bool may_miss_an_hour(const side *self)
{
    for (size_t n = 0;
         server_has(&self->from->server, PARTREAD_SERVER_LOSES_INSTANTS) && n < self->form.count; n++) {
        if (type_of_item(self, n)->id == PARTREAD_TYPE_INSTANT)
            return true;
    }
    return false;
}

/* Both passes must see the same rows, which the user's own query need not give. */
static bool can_digest(const side *self)
{
    static const char *const entries[] = {"digest", "digest.row", "digest.bucket", "digest.value"};

    for (size_t n = 0; n < G_N_ELEMENTS(entries); n++) {
        if (dialect_template(self->rows->now.shape.dialect, entries[n]) == NULL)
            return false;
    }
    if (self->rows->now.planner == NULL || self->rules.routes != NULL ||
        self->rows->now.plan->method == METHOD_CUSTOM || may_miss_an_hour(self))
        return false;
    const partread_relation *table = self->rows->now.shape.select->table;
    return self->from->jobs->len > 0 || (table != NULL && !table->is_view && table->no_snapshot == NULL);
}

static partread_status count_buckets(comparison *all, partread_error *err)
{
    const side *source = &all->sides[SIDE_SOURCE];
    const partread_relation *table = source->rows->now.shape.select->table;
    partread_estimate size = {.rows = table != NULL && !table->is_view ? table->rows : -1};

    if (size.rows < 0)
        TRY(database_estimate(session_leader(source->from), source->rows->now.scope.queries[0], &size, err));
    all->expected_rows = size.rows;
    if (size.rows >= 0 && size.rows < FEWEST_ROWS)
        return PARTREAD_OK;
    const double bytes = MAX(size.rows, FEWEST_ROWS) * (double)source->form.count * BYTES_PER_ITEM;
    const double best = sqrt(EXPECTED_DIFFERENCES * bytes / DIGEST_BYTES / MAX(source->from->jobs->len, 1));
    all->bucket_count = (uint32_t)CLAMP(best, FEWEST_BUCKETS, MOST_BUCKETS) | 1;
    return PARTREAD_OK;
}

partread_status digest_choose(comparison *all, partread_error *err)
{
    side *const sides = all->sides;

    if (all->request->compare.never_digests ||
        strcmp(sides[0].from->server.told.dialect, sides[1].from->server.told.dialect) != 0 ||
        !can_digest(&sides[0]) || !can_digest(&sides[1]) || !have_same_types(all))
        return PARTREAD_OK;
    TRY(count_buckets(all, err));
    for (size_t n = 0; n < SIDE_COUNT && all->bucket_count > 0; n++) {
        g_autofree char *sql = digest_sql(&sides[n], &(guint){0}, G_MAXINT);
        column_list columns;
        TRY(database_try_describe(session_leader(sides[n].from), sql, &columns, err));
        if (columns.at == NULL) {
            run_detail(all->run, "every row is read, since a server refuses the digest: %s", err->message);
            all->bucket_count = 0;
        } else if (sides[n].from->jobs->len == 0) {
            TRY(snapshot_enter(sides[n].from, 1, err));
        }
    }
    return PARTREAD_OK;
}

typedef struct {
    partread_receiver receiver;
    side *owner;
    bool is_malformed;
} digest_reader;

/* Its remainder by 2^64, in which the sums of all slices add up as the true ones would. */
static bool read_sum(const partread_field *field, uint64_t *sum)
{
    *sum = 0;
    for (size_t n = 0; field->form != PARTREAD_FIELD_NULL && n < field->size; n++) {
        if (!g_ascii_isdigit(field->data[n]))
            return false;
        *sum = *sum * 10 + (uint64_t)(field->data[n] - '0');
    }
    return field->form != PARTREAD_FIELD_NULL && field->size > 0;
}

static bool add_digest(partread_receiver *receiver, const partread_field *fields, size_t count)
{
    digest_reader *self = (digest_reader *)receiver;
    uint64_t bucket = 0;
    digest part;

    if (count != 4 || !read_sum(&fields[0], &bucket) || bucket >= self->owner->all->bucket_count ||
        !read_sum(&fields[1], &part.rows) || !read_sum(&fields[2], &part.low) ||
        !read_sum(&fields[3], &part.high)) {
        self->is_malformed = true;
        return false;
    }
    digest *total = &self->owner->digests[bucket];
    pthread_mutex_lock(&self->owner->all->run->lock);
    *total = (digest){total->rows + part.rows, total->low + part.low, total->high + part.high};
    pthread_mutex_unlock(&self->owner->all->run->lock);
    return true;
}

static partread_status sum_slices(void *context, size_t job, partread_error *err)
{
    side *self = context;
    const GPtrArray *jobs = self->from->jobs;
    digest_reader reader = {.receiver.row = add_digest, .owner = self};

    for (guint next = (guint)job; next < self->rows->now.plan->slices->len;) {
        g_autofree char *sql = digest_sql(self, &next, jobs->len);
        const partread_status status = self->from->driver->read(jobs->pdata[job], sql, &reader.receiver, err);
        if (reader.is_malformed)
            return error_input(err, "the dialect's digest is not a bucket and three sums; add --no-digest");
        TRY(status);
    }
    return PARTREAD_OK;
}

static void stop_summing(void *context)
{
    const side *self = context;

    pthread_mutex_lock(&self->all->run->lock);
    session_stop(self->from);
    pthread_mutex_unlock(&self->all->run->lock);
}

partread_status digest_take(side *self, partread_error *err)
{
    self->digests = g_new0(digest, self->all->bucket_count);
    return try_in_parallel(sum_slices, stop_summing, self, self->from->jobs->len, err);
}

/* Even with no bucket one slice stays, because the snapshot is checked after the last. */
static void narrow_plan(side *self, const char *buckets)
{
    const GPtrArray *slices = self->rows->now.plan->slices;
    g_autofree char *bucket = over_items(self, "digest.bucket", self->all->key_count);
    read_plan *plan = self->own_plan = plan_new();

    for (guint n = 0; n < (buckets[0] != '\0' ? slices->len : 1); n++) {
        g_autofree char *rows = wrap(self, ((const plan_slice *)slices->pdata[n])->sql, "*");
        char *sql = buckets[0] != '\0' ? g_strdup_printf("%s WHERE %s IN (%s)", rows, bucket, buckets)
                                       : g_strconcat(rows, " WHERE 1=0", NULL);
        g_ptr_array_add(plan->slices, plan_slice_new(sql, -1));
    }
    self->rows->now.plan = plan;
}

void digest_narrow(comparison *all)
{
    g_autoptr(GString) buckets = g_string_new(NULL);

    for (uint32_t n = 0; n < all->bucket_count; n++) {
        if (memcmp(&all->sides[0].digests[n], &all->sides[1].digests[n], sizeof(digest)) != 0)
            g_string_append_printf(buckets, "%s%" PRIu32, all->fetched_buckets++ > 0 ? "," : "", n);
    }
    run_detail(all->run, "the digests of %" PRIu32 " of %" PRIu32 " buckets differ", all->fetched_buckets,
               all->bucket_count);
    if (all->fetched_buckets > all->bucket_count / 2)
        all->fetched_buckets = all->bucket_count;
    for (size_t n = 0; n < SIDE_COUNT && all->fetched_buckets < all->bucket_count; n++)
        narrow_plan(&all->sides[n], buckets->str);
}
