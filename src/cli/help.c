#include "cli/help.h"

#define SOURCES                                                                                              \
    "Sources:\n"                                                                                             \
    "  postgresql://user@host:port/db   all that libpq takes, .pgpass and PG* variables too\n"               \
    "  mysql://user@host:port/db        or mariadb://; ?socket=, ?ssl-mode=, ?ssl-ca=\n"                     \
    "  sqlite:PATH                      or a path that ends in .db, .sqlite or .sqlite3\n"                   \
    "  hive://user@host:port/db         HiveServer2; ?auth=, ?transport=, ?ssl-mode=\n"                      \
    "  cassandra://user@host/keyspace   ?consistency=, ?ssl-mode=, ?ssl-ca=\n"                               \
    "  odbc:CONNECTION-STRING           any database with an ODBC driver\n"                                  \
    "  csv:PATH                         or a path that ends in .csv or .tsv; a folder; or -\n"               \
    "  PATH.parquet                     or a folder of such files, also with COL=value/\n"                   \
    "  env:NAME                         any of these from a variable, out of sight of ps\n"

#define EXIT_CODES(before, more)                                                                             \
    "Exit codes:\n"                                                                                          \
    "  0       done\n" before                                                                                \
    "  2       the call, query, credentials or data is wrong; a rerun will not help\n"                       \
    "  3       a connection, server or disk failed; a rerun may help\n" more "  128+n   ended by signal n\n"

static const struct {
    const char *before;
    const char *after;
} texts[COMMAND_COUNT] = {
    [COMMAND_NONE] = {"Usage: partread COMMAND [SOURCE] [FLAG]...\n\n"
                      "Reads one SELECT over many connections. The result is that of the unsplit query.\n\n"
                      "Commands:\n"
                      "  read      write a table or a query's rows as CSV, JSON Lines, Arrow or Parquet\n"
                      "  copy      load them into tables, all or nothing\n"
                      "  follow    copy tables, and keep them in step from the database's log\n"
                      "  verify    compare them with a copy, and name each row that differs\n"
                      "  plan      show how read would split them, and why\n"
                      "  hold      keep one snapshot open while a command reads its slices on any machines\n"
                      "  ddl       print the SQL for tables or partitions by day, month, year or value\n"
                      "  tables    list a database's tables, with their sizes and keys\n"
                      "  drivers   list the database drivers\n\n" SOURCES,
                      "Examples:\n"
                      "  partread read postgresql://db/shop -t orders -o orders.csv\n"
                      "  partread read shop.db -q 'SELECT * FROM orders ORDER BY id' > orders.csv\n"
                      "  partread copy mysql://me@db/shop postgresql://dw/mart -t orders\n"
                      "  partread plan mysql://me@db/shop -t orders\n\n"
                      "partread COMMAND --help lists a command's flags; man partread explains them.\n"},
    [COMMAND_READ] =
        {"Usage: partread read SOURCE (-t TABLE... | --all | -q SQL | -f FILE) [FLAG]...\n\n"
         "Reads the rows in parallel, in one snapshot, to standard output or to --output.\n"
         "A query that cannot be split safely runs as one slice, with a warning.\n\n" SOURCES,
         "Placeholders in SQL, all optional:\n"
         "  [[range-part-expr]], [[mod-part-expr]]   the slice's predicate on --key\n"
         "  COL = [[part-value]]                     the comparison with one value\n"
         "  [[node-number]], [[node-number-base-one]], [[node-count]]\n\n"
         "Steps, each with one copy for each partition:\n"
         "  filter COND                   select EXPR [as NAME],...     sort by EXPR [desc],...\n"
         "  aggregate count(*) as n, sum(x) as total,... [by COL,...]   coalesce N\n"
         "  repartition N                 repartition [N] by range EXPR [desc],...\n"
         "  repartition [N | (NAME,...)] by EXPR,... [using spark | remainder | PLUG-IN]\n\n"
         "Examples:\n"
         "  partread read postgresql://db/shop -t orders -o orders.parquet\n"
         "  partread read env:SHOP -t orders --where 'total > 100' -j 8 -o orders/\n"
         "  partread read env:SHOP -q 'SELECT * FROM orders WHERE [[range-part-expr]]' -k id > orders.csv\n"
         "  partread read env:SHOP -f daily.sql --param day=2024-01-31 --summary run.json -o day.tsv\n"
         "  partread read env:SHOP -t orders --by placed --per month --mode replace -o orders/\n"
         "  partread read env:SHOP -t orders -t sales --format parquet -o export/\n"
         "  partread read people.csv --then 'aggregate count(*) as n by state'\n"
         "  partread read env:SHOP -t orders --slices 4 --slice 0 -o orders/\n\n" EXIT_CODES("", "")},
    [COMMAND_COPY] =
        {"Usage: partread copy SOURCE TARGET (-t TABLE... | --all | -q SQL | -f FILE) [FLAG]...\n\n"
         "Loads the rows into the target's tables, all or nothing, and makes those that are missing.\n"
         "Columns match by name. TARGET is written like a source.\n\n" SOURCES,
         "Examples:\n"
         "  partread copy mysql://db/shop postgresql://dw/mart -t orders\n"
         "  partread copy env:SHOP mart.db --all --names lower --mode mirror\n"
         "  partread copy env:SHOP env:MART -t orders --by placed --per month --mode replace\n"
         "  partread copy env:SHOP mart.db -t orders --mode upsert --watermark changed --state "
         "orders.json\n\n" EXIT_CODES(
             "", "  4       the commit's outcome is unknown; the message says how to check\n")},
    [COMMAND_FOLLOW] =
        {"Usage: partread follow SOURCE TARGET --name NAME (-t TABLE... | --all) [FLAG]...\n"
         "       partread follow SOURCE TARGET --name NAME (--status | --drop)\n\n"
         "The first run copies the tables. From that snapshot on, each change in the source's log is "
         "applied\n"
         "exactly once, until a signal comes. SOURCE is PostgreSQL, MariaDB or MySQL. With --evolve, a "
         "table\n"
         "that has changed in a way that the log does not tell is copied afresh.\n",
         "Examples:\n"
         "  partread follow postgresql://db/shop postgresql://dw/mart --all --name mart --once\n"
         "  partread follow env:SHOP env:MART --name mart --status\n"
         "  partread follow env:SHOP env:MART --name mart --drop\n\n" EXIT_CODES("", "")},
    [COMMAND_VERIFY] =
        {"Usage: partread verify SOURCE TARGET (-t TABLE... | --all | -q SQL | -f FILE) [FLAG]...\n\n"
         "Names each row that the target lacks (missing), has alone (extra) or has otherwise (changed).\n"
         "Values compare by meaning, and columns match by name. --columns, --where and --exclude narrow\n"
         "both sides. It prints JSON lines, or on a terminal a table.\n\n" SOURCES,
         "Examples:\n"
         "  partread verify mysql://db/shop postgresql://dw/mart -t orders\n"
         "  partread verify env:SHOP env:MART -t orders --by placed --per month --show-values\n"
         "  partread verify orders.csv mart.db --match-key id --ignore-columns note\n\n" EXIT_CODES(
             "  1       the target differs\n", "")},
    [COMMAND_PLAN] = {"Usage: partread plan SOURCE (-t TABLE... | --all | -q SQL | -f FILE) [FLAG]...\n\n"
                      "Shows the method that read would use, the reason, and each slice's SQL.\n"
                      "It reads no slice, and ignores read's output flags.\n\n" SOURCES,
                      "Examples:\n"
                      "  partread plan postgresql://db/shop -t orders -n 4\n"
                      "  partread plan shop.db -f report.sql --json\n"},
    [COMMAND_HOLD] =
        {"Usage: partread hold SOURCE (-t TABLE | -q SQL | -f FILE) [FLAG]... -- COMMAND...\n\n"
         "Plans, and keeps the snapshot open while COMMAND runs. COMMAND finds the plan's path in "
         "PARTREAD_PLAN\n"
         "and the number of slices in PARTREAD_SLICES. On any machine it then runs, for each slice I,\n"
         "  partread read SOURCE --plan FILE --slice I\n\n" SOURCES,
         "Examples:\n"
         "  partread hold env:SHOP -t orders -n 8 --plan orders.json -- \\\n"
         "    parallel partread read env:SHOP --plan orders.json --slice {} -o orders/ ::: 0 1 2 3 4 5 6 "
         "7\n\n"
         "It exits as COMMAND does, or with 2 or 3, like read, if COMMAND could not be started.\n"},
    [COMMAND_DDL] =
        {"Usage: partread ddl SOURCE (-t TABLE... | --all | -q SQL | -f FILE) [FLAG]...\n\n"
         "Prints the SQL that makes tables for these rows, and runs none of it. The SQL can be run twice.\n"
         "Dialects: postgresql, mysql, sqlite, hive, oracle, db2, sqlserver.\n\n" SOURCES,
         "Examples:\n"
         "  partread ddl mysql://db/shop -t orders --target-dialect postgresql\n"
         "  partread ddl shop.db -t orders --by placed --per day --from 2024-01 --to 2024-03\n"
         "  partread ddl env:SHOP -t orders --into mart.orders --by placed --per month --native --ahead 3\n"},
    [COMMAND_TABLES] = {"Usage: partread tables SOURCE [FLAG]...\n\n"
                        "Lists the tables that --all reads, with estimates of their rows and bytes, and each "
                        "primary key.\n\n" SOURCES,
                        "Examples:\n"
                        "  partread tables postgresql://db/shop\n"
                        "  partread tables shop.db --tables 'order*' --json\n"},
    [COMMAND_DRIVERS] = {"Usage: partread drivers [--json]\n\n"
                         "Lists each driver with its sources, and its client library or why it is missing.\n",
                         "Examples:\n"
                         "  partread drivers\n"
                         "  partread drivers --json\n"},
};

void help_render(GString *text, command which)
{
    const char *heading = NULL;

    g_string_append(text, texts[which].before);
    for (const option *f = first_flag(); f->name != NULL; f++) {
        heading = f->heading != NULL ? f->heading : heading;
        if (!command_uses(which, f))
            continue;
        if (heading != NULL)
            g_string_append_printf(text, "\n%s:\n", (const char *)g_steal_pointer(&heading));
        const char letter[] = {'-', f->letter, ',', '\0'};
        g_autofree char *usage = g_strjoin(" ", f->name, f->value, NULL);
        g_string_append_printf(text, "  %3s --%-21s %s\n", f->letter != 0 ? letter : "", usage, f->help);
    }
    g_string_append_printf(text, "\n%s", texts[which].after);
}
