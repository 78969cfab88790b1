/* keywords.c - words and marks that would give each slice other rows, wherever they stand. */
#include "plan/catalog/clock.h"
#include "plan/catalog/walk.h"

/* What servers read in different ways, so that the tokens may not be the server's. */
static bool has_doubtful_quoting(const sql_text *text)
{
    return dialect_has(text->dialect, TRAIT_UNKNOWN_QUOTING) &&
           g_regex_match_simple("[\\\\#$]|--\\S|/\\*M?!|/\\*(?:(?!\\*/).)*?/\\*|\\bq'", text->source,
                                G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_CASELESS, 0);
}

/* The server's own variables can tell of the connection, or of the moment. */
static void check_variable(walker *walk, const document *doc, uint32_t at)
{
    const sql_text *text = doc->text;

    if (!token_is_symbol(text, at + 1, "@"))
        walk->found->reads_settings = true;
    else if (!token_spells(text, name_end(text, at + 2) - 1,
                           dialect_words(walk->dialect, "stable_variables")))
        note_hazard(walk->found, "%s reads @@%s, which could answer each slice differently", doc->label,
                    token_name(text, name_end(text, at + 2) - 1));
}

static void check_clock(walker *walk, const document *doc)
{
    const bool is_users = doc->role == DOCUMENT_QUERY;
    const uint32_t clock = clock_find(doc->text, is_users);

    if (clock != UINT32_MAX)
        note_hazard(walk->found, "%s reads the clock (%s) where the slices cannot be given one time%s",
                    doc->label, token_name(doc->text, clock),
                    is_users ? "; use now() or CURRENT_TIMESTAMP" : "");
}

/* A hint that makes the server read past its snapshot. */
static void check_isolation(catalog *found, const document *doc, uint32_t i)
{
    const sql_text *text = doc->text;

    if (found->torn != NULL || !token_is(text, i, dialect_words(text->dialect, "torn_hints")))
        return;
    g_autofree char *word = g_ascii_strup(token_name(text, i), -1);
    found->torn = g_strdup_printf("%s has %s", doc->label, word);
    if (found->no_snapshot == NULL)
        found->no_snapshot = g_strdup(found->torn);
}

void check_keywords(walker *walk, const document *doc)
{
    const sql_text *text = doc->text;

    if (has_doubtful_quoting(text))
        note_hazard(walk->found,
                    "%s has a backslash, #, $ or comment that servers read in different ways; see --dialect",
                    doc->label);
    for (uint32_t i = 0; i < text->count; i++) {
        check_isolation(walk->found, doc, i);
        const bool limits = token_is(text, i, dialect_words(walk->dialect, "limits"));
        if (limits || token_is(text, i, dialect_words(walk->dialect, "sampling"))) {
            g_autofree char *word = g_ascii_strup(token_name(text, i), -1);
            note_hazard(walk->found, "%s has %s, which would %s different rows in each slice", doc->label,
                        word, limits ? "keep" : "draw");
        } else if (token_spells(text, i, dialect_words(walk->dialect, "volatile_words"))) {
            note_hazard(walk->found, "%s has %s, which would answer each slice differently", doc->label,
                        token_name(text, i));
        } else if (token_is(text, i, dialect_words(walk->dialect, "unknown_syntax"))) {
            g_autofree char *word = g_ascii_strup(token_name(text, i), -1);
            note_hazard(walk->found, "%s has %s, which partread cannot analyse", doc->label, word);
        } else if (token_is_symbol(text, i, ":") && token_is_symbol(text, i + 1, "=") &&
                   (token_is_symbol(text, i - 2, "@") || dialect_has(walk->dialect, TRAIT_AT_VARIABLES))) {
            note_hazard(walk->found, "%s assigns to a variable, which would start anew in each slice",
                        doc->label);
        } else if (token_is(text, i, "next previous") && token_is(text, i + 1, "value") &&
                   token_is(text, i + 2, "for")) {
            note_hazard(walk->found, "%s reads a sequence, which is volatile", doc->label);
        } else if (token_is_symbol(text, i, "@") && dialect_has(walk->dialect, TRAIT_AT_VARIABLES)) {
            check_variable(walk, doc, i);
        }
    }
    check_clock(walk, doc);
}
