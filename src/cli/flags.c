#include "cli/flags.h"

const char *const command_names[COMMAND_COUNT] = {
    [COMMAND_NONE] = "",     [COMMAND_READ] = "read", [COMMAND_COPY] = "copy", [COMMAND_VERIFY] = "verify",
    [COMMAND_PLAN] = "plan", [COMMAND_HOLD] = "hold", [COMMAND_DDL] = "ddl",   [COMMAND_DRIVERS] = "drivers"};

const flag flags[] = {
    {"table", "[OWNER.]NAME", "a table or view, quoted as in SQL", GROUP_ROWS, 't', true},
    {"query", "SQL", "one SELECT, with or without placeholders", GROUP_ROWS, 'q', true},
    {"query-file", "FILE", "the same from a file; - is standard input", GROUP_ROWS, 'f', true},
    {"param", "NAME=VALUE", "[[param:NAME]] becomes VALUE, quoted; may be repeated", GROUP_ROWS, 0, false},
    {"columns", "A,B", "only these columns of the table", GROUP_ROWS, 0, true},
    {"where", "COND", "only the table's rows for which COND is true", GROUP_ROWS, 0, true},
    {"exclude", "COND", "drop the rows for which COND is true; NULL keeps them", GROUP_ROWS, 0, true},

    {"match", "REGEX", "a folder's files, by name; default: *.csv and *.tsv", GROUP_FILES, 0, true},
    {"in-types", "COL:TYPE,...", "types for these columns; the others are text", GROUP_FILES, 0, true},
    {"in-delimiter", "CHAR", "one character, or tab; default: found among , ; | tab", GROUP_FILES, 0, false},
    {"in-quote", "CHAR", "around fields, or none; default \"", GROUP_FILES, 0, false},
    {"in-escape", "STYLE", "backslash, as COPY and MySQL write; default none", GROUP_FILES, 0, false},
    {"in-encoding", "NAME", "the character set; default UTF-8", GROUP_FILES, 0, false},
    {"in-no-header", NULL, "the first row is data; columns are column1, column2 ...", GROUP_FILES, 0, false},
    {"in-skip", "N", "skip N lines above the header; default: any title", GROUP_FILES, 0, false},
    {"in-date-order", "ORDER", "dmy or mdy, for dates such as 01/02/2024", GROUP_FILES, 0, false},
    {"in-decimal", "MARK", "comma for 1.234,5 or point for 1,234.5", GROUP_FILES, 0, false},
    {"in-null", "TEXT", "is NULL without quotes, as an empty field is", GROUP_FILES, 0, true},
    {"in-empty-rows", "ACTION", "skip (default) or keep the rows with no value", GROUP_FILES, 0, false},

    {"target-table", "[OWNER.]NAME", "the target's table; default: the name of --table", GROUP_COMPARING, 0,
     true},
    {"target-query", "SQL", "one SELECT on the target, in place of a table", GROUP_COMPARING, 0, true},
    {"target-where", "COND", "on the target, in place of --where", GROUP_COMPARING, 0, true},
    {"ignore-columns", "A,B", "leave these columns out", GROUP_COMPARING, 0, true},
    {"tolerance", "X", "numbers at most X apart are equal", GROUP_COMPARING, 0, false},
    {"show-values", NULL, "also print the values that differ", GROUP_COMPARING, 0, false},
    {"max-differences", "N", "print N rows at most, and count all; default 1000", GROUP_COMPARING, 0, false},
    {"no-digest", NULL, "fetch all rows, also from servers of one kind", GROUP_COMPARING, 0, false},

    {"split", "METHOD", "auto (default), range, modulus, hash, value, physical, custom, none", GROUP_SPLIT, 0,
     false},
    {"key", "A[,B]", "the columns to split on; default: from the catalog", GROUP_SPLIT, 'k', true},
    {"jobs", "J", "connections that read at once; default: cores, 2 to 8", GROUP_SPLIT, 'j', false},
    {"slices", "N", "exactly N slices; default: chosen and rebalanced", GROUP_SPLIT, 'n', false},
    {"slice", "I", "read only slice I (from 0) of --slices N, or of --plan", GROUP_NODE, 0, true},
    {"plan", "FILE", "the plan that hold saves, and --slice reads", GROUP_SAVED_PLAN, 0, true},
    {"split-with", "PROGRAM", "custom: it prints each slice's keys as JSON", GROUP_SPLIT, 0, true},
    {"key-delimiter", "TEXT", "between a key's values, there and in buckets; default |", GROUP_SPLIT, 0,
     false},
    {"lower", "X", "range: cut at equal widths from X ...", GROUP_SPLIT, 0, false},
    {"upper", "Y", "... to Y; rows outside them are still read", GROUP_SPLIT, 0, false},
    {"bounds-table", "T", "range: take the bounds from this table's ...", GROUP_SPLIT, 0, false},
    {"bounds-column", "C", "... MIN and MAX of this column", GROUP_SPLIT, 0, false},
    {"values", "A,B", "value: read just these; a CSV line, NULL for null", GROUP_SPLIT, 0, true},

    {"then", "STEP", "put the rows through a step; may be repeated", GROUP_STEPS, 0, false},
    {"no-optimize", NULL, "run the steps just as they are written", GROUP_STEPS, 0, false},

    {"types", "COL:TYPE,...", "other types for these columns", GROUP_TYPES, 0, true},
    {"zero-dates", "null", "take MySQL's zero dates as NULL", GROUP_VALUES, 0, false},

    {"into", "[OWNER.]NAME", "the table; default: the name of --table", GROUP_INTO, 0, true},
    {"into-field", "COL", "a table for each value, named by it alone", GROUP_TABLES, 0, true},
    {"native", NULL, "with --by, make partitions of one table, NAME", GROUP_TABLES, 0, false},
    {"target-dialect", "D", "the SQL to write; default: the target's, or the source's", GROUP_TABLES, 0,
     false},
    {"partitions", "N", "with --by, N hash partitions", GROUP_SCRIPT, 0, false},
    {"ahead", "N", "add N periods after the last", GROUP_SCRIPT, 0, false},

    {"by", "COL", "a table or folder for each value", GROUP_ROUTING, 0, true},
    {"per", "PERIOD", "with --by, one for each day, month or year", GROUP_ROUTING, 0, false},
    {"from", "DATE", "the first period; default: the data's", GROUP_ROUTING, 0, false},
    {"to", "DATE", "the last period, included", GROUP_ROUTING, 0, false},
    {"zone", "NAME", "the zone of an instant's period; default UTC", GROUP_ROUTING, 0, false},
    {"drop-by", NULL, "leave the routing column out", GROUP_ROUTING, 0, false},
    {"max-tables", "N", "refuse more tables or folders than this; default 10000", GROUP_ROUTING, 0, false},

    {"mode", "MODE", "append, replace, upsert (tables) or overwrite (folders)", GROUP_LOADING, 0, true},
    {"allow-empty", NULL, "replace even with no rows", GROUP_LOADING, 0, false},
    {"allow-filter", NULL, "replace whole periods or values with filtered rows", GROUP_LOADING, 0, false},
    {"dry-run", NULL, "read the rows, and only list what would change", GROUP_LOADING, 0, false},
    {"watermark", "COL", "only rows past the last run's highest COL, ...", GROUP_LOADING, 0, true},
    {"state", "FILE", "... which this file keeps", GROUP_LOADING, 0, true},
    {"lookback", "AMOUNT", "with upsert, read this much again: 1000, 30m, 2h, 7d", GROUP_TARGET, 0, false},
    {"verify", NULL, "read the rows back, and publish only if they are right", GROUP_TARGET, 0, false},
    {"no-create", NULL, "refuse a missing table", GROUP_TARGET, 0, false},
    {"match-key", "A[,B]", "pair rows by these columns; default: the primary key", GROUP_MATCHING, 0, true},
    {"target-setup", "SQL", "run first on each connection to the target", GROUP_MATCHING, 0, false},

    {"setup", "SQL", "run first on each connection; may be repeated", GROUP_SESSION, 0, false},
    {"dialect", "D", "the SQL of an ODBC source; default: by the server's name", GROUP_SESSION, 0, false},
    {"templates", "DIR", "override entries with DIR/D/dialect.ini and ddl.ini", GROUP_SESSION, 0, false},
    {"timeout", "SECONDS", "the silence allowed on a connection; default: any", GROUP_SESSION, 0, false},
    {"snapshot", "MODE", "auto (default), require or off", GROUP_CONNECTIONS, 0, false},
    {"lock-timeout", "SECONDS", "the wait for a lock; default 2; 0 never locks", GROUP_CONNECTIONS, 0, false},
    {"retries", "N", "for a slice whose connection is lost; default 3", GROUP_CONNECTIONS, 0, false},
    {"memory", "SIZE", "for rows that wait, are sorted or grouped; default 256M", GROUP_CONNECTIONS, 0,
     false},
    {"temp-dir", "DIR", "for those past --memory; default: TMPDIR", GROUP_CONNECTIONS, 0, false},

    {"output", "PATH", "FILE.csv, .tsv, .jsonl (+ .gz, .zst), .arrow, .parquet; DIR/", GROUP_OUTPUT, 'o',
     true},
    {"format", "FORMAT", "one of those endings, arrow-stream, or buckets (the keys)", GROUP_OUTPUT, 0, false},
    {"compression", "CODEC", "inside Parquet: snappy (default), zstd or none", GROUP_OUTPUT, 0, false},
    {"no-header", NULL, "leave the column names out", GROUP_OUTPUT, 0, false},
    {"delimiter", "CHAR", "one character, or tab", GROUP_OUTPUT, 0, false},
    {"null", "TEXT", "how NULL is written; default: as nothing", GROUP_OUTPUT, 0, false},
    {"for-spreadsheet", NULL, "add a BOM, and keep formula-like text as text", GROUP_OUTPUT, 0, false},
    {"resume", NULL, "go on from the slices that a read into DIR/ has finished", GROUP_OUTPUT, 0, false},
    {"no-sync", NULL, "do not wait until the files are on disk", GROUP_SYNC, 0, false},
    {"summary", "FILE", "write the outcome as JSON, on failure too", GROUP_SUMMARY, 0, false},
    {"json", NULL, "print JSON", GROUP_JSON, 0, false},

    {"quiet", NULL, "print only errors on standard error", GROUP_GENERAL, 0, false},
    {"verbose", NULL, "also print what was decided, and each slice", GROUP_GENERAL, 'v', false},
    {"help", NULL, "print this help", GROUP_GENERAL, 'h', false},
    {"version", NULL, "print the version", GROUP_GENERAL, 'V', false},
    {0},
};

bool command_accepts(command which, flag_group group)
{
    return command_uses(which, group) ||
           (which == COMMAND_PLAN && group != GROUP_SAVED_PLAN && command_uses(COMMAND_READ, group));
}

bool command_uses(command which, flag_group group)
{
    enum {
        READ = 1 << COMMAND_READ,
        COPY = 1 << COMMAND_COPY,
        VERIFY = 1 << COMMAND_VERIFY,
        PLAN = 1 << COMMAND_PLAN,
        HOLD = 1 << COMMAND_HOLD,
        DDL = 1 << COMMAND_DDL
    };
    static const int users[] = {
        [GROUP_ROWS] = VERIFY | READ | COPY | PLAN | DDL | HOLD,
        [GROUP_SPLIT] = VERIFY | READ | COPY | PLAN | HOLD,
        [GROUP_FILES] = VERIFY | READ | COPY | PLAN | DDL | HOLD,
        [GROUP_STEPS] = READ | COPY | PLAN | HOLD,
        [GROUP_TYPES] = READ | COPY | DDL | HOLD,
        [GROUP_VALUES] = VERIFY | READ | COPY | HOLD,
        [GROUP_TABLES] = VERIFY | COPY | DDL,
        [GROUP_INTO] = COPY | DDL,
        [GROUP_COMPARING] = VERIFY,
        [GROUP_MATCHING] = COPY | VERIFY,
        [GROUP_NODE] = READ | COPY | PLAN,
        [GROUP_SAVED_PLAN] = READ | COPY | HOLD,
        [GROUP_SCRIPT] = DDL,
        [GROUP_ROUTING] = VERIFY | READ | COPY | DDL,
        [GROUP_TARGET] = COPY,
        [GROUP_LOADING] = READ | COPY,
        [GROUP_SESSION] = VERIFY | READ | COPY | PLAN | DDL | HOLD,
        [GROUP_CONNECTIONS] = VERIFY | READ | COPY | PLAN | HOLD,
        [GROUP_OUTPUT] = READ,
        [GROUP_SYNC] = VERIFY | READ | COPY | HOLD,
        [GROUP_SUMMARY] = VERIFY | READ | COPY,
        [GROUP_JSON] = VERIFY | PLAN | 1 << COMMAND_DRIVERS,
    };

    return group == GROUP_GENERAL || (users[group] & 1 << which) != 0;
}
