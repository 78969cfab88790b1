#include "cli/flags.h"

const char *const command_names[COMMAND_COUNT] = {
    [COMMAND_NONE] = "", [COMMAND_READ] = "read", [COMMAND_PLAN] = "plan", [COMMAND_DRIVERS] = "drivers"};

const flag flags[] = {
    {"table", "[OWNER.]NAME", "a table or view, quoted as in SQL", GROUP_ROWS, 't', true},
    {"query", "SQL", "one SELECT, with or without placeholders", GROUP_ROWS, 'q', true},
    {"query-file", "FILE", "the same from a file; - is standard input", GROUP_ROWS, 'f', true},
    {"param", "NAME=VALUE", "[[param:NAME]] becomes VALUE, quoted; may be repeated", GROUP_ROWS, 0, false},
    {"columns", "A,B", "only these columns of the table", GROUP_ROWS, 0, true},
    {"where", "COND", "only the table's rows for which COND is true", GROUP_ROWS, 0, true},
    {"exclude", "COND", "drop the rows for which COND is true; NULL keeps them", GROUP_ROWS, 0, true},

    {"split", "METHOD", "auto (default), range, modulus, hash, value, physical, none", GROUP_SPLIT, 0, false},
    {"key", "A[,B]", "the columns to split on; default: from the catalog", GROUP_SPLIT, 'k', true},
    {"jobs", "J", "connections that read at once; default: cores, 2 to 8", GROUP_SPLIT, 'j', false},
    {"slices", "N", "exactly N slices; default: chosen and rebalanced", GROUP_SPLIT, 'n', false},
    {"slice", "I", "read only slice I (from 0) of --slices N", GROUP_SPLIT, 0, true},
    {"lower", "X", "range: cut at equal widths from X ...", GROUP_SPLIT, 0, false},
    {"upper", "Y", "... to Y; rows outside them are still read", GROUP_SPLIT, 0, false},
    {"bounds-table", "T", "range: take the bounds from this table's ...", GROUP_SPLIT, 0, false},
    {"bounds-column", "C", "... MIN and MAX of this column", GROUP_SPLIT, 0, false},
    {"values", "A,B", "value: read just these; a CSV line, NULL for null", GROUP_SPLIT, 0, true},

    {"snapshot", "MODE", "auto (default), require or off", GROUP_CONNECTIONS, 0, false},
    {"lock-timeout", "SECONDS", "the wait for a lock; default 2; 0 never locks", GROUP_CONNECTIONS, 0, false},
    {"timeout", "SECONDS", "the silence allowed on a connection; default: any", GROUP_CONNECTIONS, 0, false},
    {"retries", "N", "for a slice whose connection is lost; default 3", GROUP_CONNECTIONS, 0, false},
    {"setup", "SQL", "run first on each connection; may be repeated", GROUP_CONNECTIONS, 0, false},
    {"memory", "SIZE", "for rows that wait their turn; default 256M", GROUP_CONNECTIONS, 0, false},
    {"temp-dir", "DIR", "for those past --memory; default: TMPDIR", GROUP_CONNECTIONS, 0, false},

    {"output", "PATH", "FILE.csv or .tsv, also with .gz or .zst; or DIR/", GROUP_OUTPUT, 'o', true},
    {"format", "FORMAT", "csv or tsv, also with .gz or .zst; default: by ending", GROUP_OUTPUT, 0, false},
    {"no-header", NULL, "leave the column names out", GROUP_OUTPUT, 0, false},
    {"delimiter", "CHAR", "one character, or tab", GROUP_OUTPUT, 0, false},
    {"null", "TEXT", "how NULL is written; default: as nothing", GROUP_OUTPUT, 0, false},
    {"for-spreadsheet", NULL, "add a BOM, and keep formula-like text as text", GROUP_OUTPUT, 0, false},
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
    return which == COMMAND_PLAN || command_uses(which, group);
}

bool command_uses(command which, flag_group group)
{
    switch (group) {
    case GROUP_GENERAL:
        return true;
    case GROUP_JSON:
        return which == COMMAND_PLAN || which == COMMAND_DRIVERS;
    case GROUP_OUTPUT:
    case GROUP_SUMMARY:
        return which == COMMAND_READ;
    default:
        return which == COMMAND_READ || which == COMMAND_PLAN;
    }
}
