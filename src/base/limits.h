/* limits.h - the stated limits. Input past one is refused at once; docs/guarantees.md lists them. */
#ifndef PARTREAD_BASE_LIMITS_H
#define PARTREAD_BASE_LIMITS_H

enum {
    LIMIT_SQL_BYTES = 4 * 1024 * 1024,
    LIMIT_SQL_NESTING = 200,
    LIMIT_SLICES = 10000,
    LIMIT_PLAN_BYTES = 256 * 1024 * 1024, /* the SQL of all slices together */
    LIMIT_TABLES = 1000000,               /* the most that --max-tables can be */
    DEFAULT_MAX_TABLES = 10000,
    LIMIT_SCRIPT_BYTES = 256 * 1024 * 1024,
    LIMIT_JOBS = 256,
    LIMIT_KEY_COLUMNS = 32,
    LIMIT_RETRIES = 100
};

#endif
