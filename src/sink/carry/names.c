/* names.c - names for indexes and constraints, where the target wants them unique in a whole schema. */
#include "sink/carry/statements.h"

#include <string.h>

enum { NUMBERED_TRIES = 9, HASHED_TRIES = 1000, LONGEST_STEM = 1000, LONGEST_ENDING = 6 };

/* The stem is cut, and never the ending. */
static char *fit(const ddl_target *target, const char *stem, const char *ending)
{
    const uint32_t most = MIN(target_limit(target, "dialect", "name_bytes", NULL),
                              target_limit(target, "dialect", "name_characters", NULL));
    size_t size = MIN(strlen(stem), MIN(most, LONGEST_STEM) - strlen(ending));

    while (size > 0 && (stem[size] & 0xC0) == 0x80)
        size--;
    return g_strdup_printf("%.*s%s", (int)size, stem, ending);
}

static bool starts_with_table(const char *name, const char *table)
{
    return g_str_has_prefix(name, table) && name[strlen(table)] == '_';
}

/* Hashes keep many long names with one start from being counted through again and again. */
static char *candidate(const ddl_target *target, const char *table, const char *wanted, guint n)
{
    g_autofree char *stem = n == 0 || table == NULL || starts_with_table(wanted, table)
                                ? g_strdup(wanted)
                                : g_strconcat(table, "_", wanted, NULL);
    const char *last = strrchr(stem, '_');
    const char *word = last != NULL && strlen(last) <= LONGEST_ENDING ? last : "";
    g_autofree char *ending = n < 2                 ? g_strdup(word)
                              : n <= NUMBERED_TRIES ? g_strdup_printf("%s%u", word, n - 1)
                                                    : g_strdup_printf("_%08x", g_str_hash(stem) + n);

    stem[strlen(stem) - strlen(word)] = '\0';
    /* After those, it is the characters that the target refuses. */
    return fit(target, n < 2 * NUMBERED_TRIES ? stem : "part", ending);
}

static char *wanted_name(const ddl_target *target, const carry_plan *plan, const carry_step *step,
                         const char *table, bool is_unseen)
{
    g_autofree char *own = name_spell(target->names, plan->source_name != NULL ? plan->source_name : "");

    if (starts_with_table(step->name, plan->stem))
        return g_strconcat(table, step->name + strlen(plan->stem), NULL);
    return is_unseen && (plan->has_local_names || strcmp(own, table) != 0)
               ? g_strconcat(table, "_", step->name, NULL)
               : g_strdup(step->name);
}

char *names_claim(const ddl_target *target, GHashTable *schema, GHashTable *own, const char *table,
                  const char *wanted)
{
    partread_error ignored;

    for (guint n = 0;; n++) {
        g_autofree char *name = candidate(target, table, wanted, n);
        if (n == HASHED_TRIES ||
            (!target_matches(target, "carry", "refused", "name", name) &&
             (own == NULL || target_claim_name(target, own, "table", name, &ignored) == PARTREAD_OK) &&
             (schema == NULL || target_claim_name(target, schema, "table", name, &ignored) == PARTREAD_OK)))
            return g_steal_pointer(&name);
    }
}

static void clear_step(void *data)
{
    named_step *named = data;

    g_free(named->name);
    g_free(named->parent_columns);
    g_free(named->orphan_match);
    g_free(named->orphan_filter);
    g_free(named->refusal);
    g_free(named->comment_refusal);
}

GArray *names_for_steps(const ddl_target *target, const carry_plan *plan, const char *table,
                        GHashTable *taken, bool is_script)
{
    GArray *steps = g_array_sized_new(FALSE, TRUE, sizeof(named_step), plan->steps->len);
    g_autoptr(GHashTable) constraints = target_names_new();
    g_autoptr(GHashTable) indexes = target_names_new();

    g_array_set_clear_func(steps, clear_step);
    g_array_set_size(steps, plan->steps->len);
    for (guint i = 0; i < steps->len; i++) {
        const carry_step *step = NAMED_AT(steps, i)->step = STEP_AT(plan, i);
        const bool is_shared = target_lists(target, "carry", "shared_names", step->kind);
        if (step->name == NULL)
            continue;
        /* A script cannot see the names of other tables' indexes. */
        g_autofree char *wanted = wanted_name(target, plan, step, table, is_script && is_shared);
        g_autofree char *usual = g_strconcat(table, "_pkey", NULL);
        NAMED_AT(steps, i)->name = names_claim(
            target, is_shared ? taken : NULL,
            target_lists(target, "carry", "index_names", step->kind) ? indexes : constraints, table, wanted);
        NAMED_AT(steps, i)->has_default_name =
            strcmp(wanted, usual) == 0 && g_str_has_suffix(NAMED_AT(steps, i)->name, "_pkey");
    }
    return steps;
}

char *names_source_key(const carry_plan *from, const char *schema, const char *table)
{
    g_autofree char *joined = g_strjoin("\n", schema, table, NULL);

    return from->folds_tables ? g_ascii_strdown(joined, -1) : g_steal_pointer(&joined);
}
