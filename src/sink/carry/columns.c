/* columns.c - each column's definition, with its default, formula and comment. */
#include "plan/catalog/keys.h"
#include "sink/carry/draft.h"
#include "sink/carry/statements.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    GString *type;    /* with what must come before NOT NULL */
    GString *clauses; /* each after a space */
    bool is_generated;
    bool needs_objects;
} column_text;

static void add_clause(GString *to, const char *template, const char *value)
{
    g_autofree char *clause = template_fill(template, "value", value, NULL);

    g_string_append_printf(to, " %s", clause);
}

static bool uses_objects(const carry_draft *draft, source_sql sql)
{
    for (uint32_t i = sql.span.begin; i < sql.span.end; i++) {
        if (verbatim_object(draft->table, sql.text, &(uint32_t){i}) != NULL)
            return draft->is_same_kind;
    }
    return false;
}

static bool is_named_in(const char *flag, const char *name)
{
    g_autofree char *text = flag != NULL ? g_utf8_casefold(flag, -1) : NULL,
                    *folded = g_utf8_casefold(name, -1);

    return text != NULL && strstr(text, folded) != NULL;
}

/* A load finds its rows by some columns, and so has to write those itself. */
static bool must_be_loaded(const carry_draft *draft, const column_fate *column, size_t place)
{
    const target_spec *spec = draft->request->spec;

    return key_has(draft->layout->key_places, place) || place == draft->request->routing ||
           is_named_in(spec->load.match_key, column->from->name) ||
           is_named_in(spec->watermark.column, column->from->name);
}

static void add_formula(const carry_draft *draft, const column_fate *column, size_t place, column_text *text)
{
    const source_column *from = column->from;
    const char *rounded =
        column->type.id == PARTREAD_TYPE_DECIMAL ? draft_entry(draft, "function", "round") : NULL;
    char *why = must_be_loaded(draft, column, place) ? g_strdup("rows are matched or routed by it") : NULL;
    g_autofree char *formula =
        why == NULL ? expression_carry(&draft->scope, from->formula, USE_VALUE, column, &why) : NULL;

    if (formula != NULL && (why = formulas_obstacle(draft, column)) != NULL)
        g_clear_pointer(&formula, g_free);
    if (formula == NULL) {
        draft_leave(draft, "generated column", from->name,
                    g_strconcat(why, ", so it is a plain column with the same values", NULL));
        g_free(why);
    }
    if (formula == NULL || !draft_risks(draft, &from->formula, "generated column", from->name))
        return;
    g_autofree char *scale = g_strdup_printf("%" PRIu32, column->type.scale);
    g_autofree char *value =
        rounded != NULL ? template_fill(rounded, "value", formula, "scale", scale, NULL) : g_strdup(formula);
    add_clause(text->type, draft_entry(draft, "generated", from->is_stored ? "stored" : "virtual"), value);
    text->is_generated = true;
    text->needs_objects = text->needs_objects || uses_objects(draft, from->formula);
}

static void add_default(const carry_draft *draft, const column_fate *column, column_text *text)
{
    char *why = NULL;
    g_autofree char *value = expression_default(&draft->scope, column, &why);

    if (value == NULL)
        draft_leave(draft, "default", column->from->name, why);
    else if (draft_risks(draft, &column->from->initial, "default", column->from->name))
        add_clause(text->clauses, draft_entry(draft, "default", NULL), value);
    text->needs_objects = text->needs_objects || uses_objects(draft, column->from->initial);
}

/* A clause that only the source's own kind of server has. */
static void add_own(const carry_draft *draft, const source_column *from, const source_sql *sql,
                    const char *kind, GString *to)
{
    char *why = NULL;
    g_autofree char *value = draft->is_same_kind ? verbatim_sql(&draft->scope, *sql, NULL, &why) : NULL;
    g_autofree char *key = g_strdelimit(g_strdup(kind), " ", '_');

    if (value == NULL)
        draft_leave(draft, kind, from->name,
                    why != NULL ? why : g_strdup_printf("%s has no such clause", draft->target->name));
    else if (draft_risks(draft, sql, kind, from->name))
        add_clause(to, draft_entry(draft, key, NULL), value);
}

static void add_comment(const carry_draft *draft, const source_column *from, column_text *text)
{
    const char *comment = draft_comment(draft, from->comment, from->name);

    if (comment != NULL && draft_entry(draft, "comment", NULL) == NULL) {
        carry_step *step = draft_add_step(draft, "column_comment", "comment", from->name);
        step->column = draft_keep(draft, target_column_name(draft->target, from->name));
        step->body = comment;
    } else if (comment != NULL && draft_risks(draft, &from->comment, "comment", from->name)) {
        add_clause(text->clauses, draft_entry(draft, "comment", NULL), comment);
    }
}

static void list_losses(const carry_draft *draft, const column_fate *column)
{
    const source_column *from = column->from;
    const char *kind = from->formula.text != NULL       ? "generated column"
                       : from->numbered != NUMBERED_NOT ? "sequence"
                       : from->initial.text != NULL     ? "default"
                       : from->labels != NULL           ? "type"
                                                        : NULL;

    if (kind != NULL)
        draft_leave(draft, kind, from->name, g_strconcat("the column ", column->lost, NULL));
}

static void add_clauses(const carry_draft *draft, const column_fate *column, size_t place, bool has_own_type,
                        column_text *text)
{
    const source_column *from = column->from;

    if (column->lost != NULL) {
        list_losses(draft, column);
        add_comment(draft, from, text);
        return;
    }
    if (from->collation.text != NULL && draft->is_same_kind && draft_entry(draft, "collation", NULL) != NULL)
        add_own(draft, from, &from->collation, "collation", text->type);
    if (from->formula.text != NULL)
        add_formula(draft, column, place, text);
    else if (!numbers_add(draft, column, text->clauses) && from->initial.text != NULL &&
             !(from->has_domains_default && has_own_type))
        add_default(draft, column, text);
    if (from->on_update.text != NULL)
        add_own(draft, from, &from->on_update, "on update", text->clauses);
    if (from->is_hidden)
        draft_leave(draft, "option", from->name, g_strdup("the new column is not invisible"));
    add_comment(draft, from, text);
}

static void append_column(const carry_draft *draft, GString *sql, const char *name, bool is_not_null,
                          const column_text *text)
{
    const char *variant = is_not_null ? "not_null" : NULL;
    const char *template = text->is_generated ? draft_entry(draft, "generated.column", variant) : NULL;
    g_autofree char *column =
        template_fill(template != NULL ? template : target_entry(draft->target, "sql", "column", variant),
                      "name", name, "type", text->type->str, NULL);

    g_string_append_printf(sql, "%s%s%s", sql->len > 0 ? LAYOUT_SEPARATOR : "", column, text->clauses->str);
}

/* A server that names NOT NULL would do so after the staging table. */
static void name_not_null(const carry_draft *draft, GHashTable *names, const char *column, GString *sql)
{
    const char *template = draft->run->is_script ? NULL : draft_entry(draft, "not_null", NULL);

    if (template == NULL)
        return;
    g_autofree char *wanted = g_strjoin("_", draft->request->home->stem, column, "not_null", NULL);
    g_autofree char *name = names_claim(draft->target, NULL, names, NULL, wanted);
    g_autofree char *quoted = target_quote_name(draft->target, name);
    add_clause(sql, template, quoted);
}

static void add_oddity(const carry_draft *draft, const char *name, const char *oddity)
{
    const partread_field row[] = {{name, strlen(name), PARTREAD_FIELD_TEXT},
                                  {oddity, strlen(oddity), PARTREAD_FIELD_TEXT}};

    g_ptr_array_add(draft->plan->oddities, row_copy(row, G_N_ELEMENTS(row)));
}

void columns_write(const carry_draft *draft, const char *const *types)
{
    const carry_request *request = draft->request;
    const column_list columns = request->shape->columns;
    g_autofree guint *sources = g_new0(guint, columns.count + 1);
    g_autoptr(GHashTable) constraints = target_names_new();
    GString *real = g_string_new(NULL), *stand_in = g_string_new(NULL);

    for (guint i = 0; i < draft->table->columns->len; i++) {
        if (draft->wishes[i].place != SIZE_MAX)
            sources[draft->wishes[i].place] = i + 1;
    }
    for (size_t n = 0; n < columns.count; n++) {
        if (layout_omits(request->spec, draft->target, request->routing, request->partitioning, n))
            continue;
        const char *own_type = sources[n] > 0 ? types[sources[n] - 1] : NULL;
        const bool is_not_null = layout_is_not_null(draft->layout, request->shape, n);
        g_autofree char *name = target_column_name(draft->target, columns.at[n].name),
                        *quoted = target_quote_name(draft->target, name);
        g_autoptr(GString) type = g_string_new(own_type != NULL ? own_type : draft->layout->types->pdata[n]);
        g_autoptr(GString) clauses = g_string_new(NULL);
        column_text text = {type, clauses, false, own_type != NULL};
        if (sources[n] > 0)
            add_clauses(draft, &draft->fates[sources[n] - 1], n, own_type != NULL, &text);
        append_column(draft, real, quoted, is_not_null, &text);
        if (is_not_null)
            name_not_null(draft, constraints, name, real);
        if (text.is_generated)
            add_oddity(draft, name, "generated");
        if (text.needs_objects)
            text = (column_text){g_string_assign(type, draft->layout->types->pdata[n]),
                                 g_string_truncate(clauses, 0), false, false};
        append_column(draft, stand_in, quoted, is_not_null, &text);
    }
    draft->plan->columns = g_string_free(real, FALSE);
    draft->plan->stand_in = g_string_free(stand_in, FALSE);
}
