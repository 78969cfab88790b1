/* term.h - a translated part of an expression, and what may be done with it.
 *
 * Whatever is not certain marks the translation as failed, and gives a term of no class, so that the parser
 * need not look after each step. */
#ifndef PARTREAD_SINK_DEFINITION_TERM_H
#define PARTREAD_SINK_DEFINITION_TERM_H
#include "sink/definition/expression.h"

typedef enum {
    CLASS_OTHER,
    CLASS_NULL,
    CLASS_TRUTH,
    CLASS_WHOLE,
    CLASS_DECIMAL,
    CLASS_FLOAT,
    CLASS_SHORT_FLOAT,
    CLASS_TEXT,
    CLASS_LABEL,
    CLASS_DATE,
    CLASS_TIME,
    CLASS_TIMESTAMP,
    CLASS_INSTANT,
    CLASS_BYTES, /* these two only as literals */
    CLASS_BITS
} term_class;

typedef struct {
    term_class class;
    const char *sql;
    const char *literal;     /* a constant's text, or the digits of its bytes or bits; else NULL */
    const GPtrArray *labels; /* of an enum */
    bool compares_loosely;
    bool is_widened; /* a whole number that the source has cast to a type with more room */
} term;

typedef struct {
    const sql_scope *scope;
    GPtrArray *texts; /* owns the terms' */
    bool has_failed;
} translation;

term term_fail(translation *t);
const char *term_keep(translation *t, char *text);
term term_format(translation *t, term_class class, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* From the [carry] entry function.NAME, with {value}. */
term term_call(translation *t, term_class class, const char *name, const char *value);

term term_of_column(const column_fate *column);
term term_of_number(translation *t, const char *digits);
/* text is NULL if it is not known. */
term term_of_text(translation *t, const char *text);

/* The term as one of the other's class, if it is a literal that means the same there. Else as it is. */
term term_adapt(translation *t, term value, term other);
/* What the column takes for it. */
term term_assign(translation *t, term value, const column_fate *column);
term term_as_condition(translation *t, term value);
/* Adapts each to the other, and fails unless both servers compare them alike. */
void term_pair(translation *t, term *a, term *b, bool orders);
/* One that can stand for either, as in CASE. It has no SQL. */
term term_unite(translation *t, term a, term b);
term term_compute(translation *t, term a, char sign, term b);

#endif
