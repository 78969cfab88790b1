/* source.h - what a watermark asks of the source about its column. All of it runs on the leader. */
#ifndef PARTREAD_SINK_WATERMARK_SOURCE_H
#define PARTREAD_SINK_WATERMARK_SOURCE_H
#include "plan/catalog/catalog.h"
#include "plan/catalog/result.h"
#include "sink/watermark/level.h"

typedef struct {
    const result_shape *shape; /* the query's own, before any steps */
    size_t index;
    const partread_column *column;
    char *inner;    /* the column as source_select names it */
    catalog *reads; /* the tables under the query */
} watermark_source;

/* Refuses a column that cannot be a watermark. Clear *out whatever this returns. */
partread_status source_open(const result_shape *shape, const char *name, watermark_source *out,
                            partread_error *err);
void source_clear(watermark_source *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(watermark_source, source_clear)

/* A SELECT from the query's rows. {column} in outputs is the column. */
char *source_select(const watermark_source *source, const char *outputs, const char *condition);
/* A condition on the column under that name, which each row from low to high passes, and perhaps some near
 * them. Either may be NULL. */
partread_status source_between(const watermark_source *source, const char *name, const char *low,
                               const char *high, char **out, partread_error *err);
/* The same, which no row with a level passes if high is NULL, and those with none may. */
partread_status source_filter(const watermark_source *source, const char *name, const char *low,
                              const char *high, bool takes_no_levels, char **out, partread_error *err);
partread_status source_lacks_levels(const watermark_source *source, bool *lacks, partread_error *err);
/* The text of the highest value from low to high. *out is NULL if there is none. */
partread_status source_highest(const watermark_source *source, const char *low, const char *high, char **out,
                               partread_error *err);
/* Whether a table's unique index starts with the column, so that few rows share a number. */
bool source_has_key_numbers(const watermark_source *source);
/* A SELECT of the values from low to high as v, also those of stored rows that are not in the result yet. */
partread_status source_select_values(const watermark_source *source, const char *low, const char *high,
                                     char **out, partread_error *err);

#endif
