/* table.h - one entry for each option. The C API, the flags, --help, the man page's list, the completions and
 * what a saved plan carries all come from it. The command links a copy of its own. */
#ifndef PARTREAD_BASE_OPTIONS_TABLE_H
#define PARTREAD_BASE_OPTIONS_TABLE_H
#include <stddef.h>
#include <stdint.h>

typedef enum {
    COMMAND_NONE,
    COMMAND_READ,
    COMMAND_COPY,
    COMMAND_FOLLOW,
    COMMAND_VERIFY,
    COMMAND_PLAN,
    COMMAND_HOLD,
    COMMAND_DDL,
    COMMAND_TABLES,
    COMMAND_DRIVERS,
    COMMAND_COUNT
} command;

#define COMMAND_BIT(which) (1U << (which))

typedef enum {
    AS_FLAG,    /* the command acts on it, and the library does not know it */
    AS_SQL,     /* UTF-8, and neither blank nor a URL */
    AS_LITERAL, /* UTF-8 */
    AS_PATH,    /* any bytes but a URL, since messages repeat it */
    AS_URL,
    AS_SWITCH,
    AS_WORD, /* one of words; the first gives least */
    AS_COUNT,
    AS_SECONDS,
    AS_SIZE,
    AS_DELIMITER,
    AS_QUOTE,
    AS_LIST, /* of SQL, to which each value adds; most may limit it */
    AS_TABLE,
    AS_QUERY_FILE,
    AS_TEXT, /* any UTF-8 */
    AS_PARAM,
    AS_VALUES
} option_kind;

enum {
    OPTION_ONCE = 1 << 0,      /* as a flag, since a second value would drop the first unseen */
    OPTION_STEP = 1 << 1,      /* comes after the steps of a saved plan */
    OPTION_STRICT = 1 << 2,    /* the library refuses it too, for a command that does not use it */
    OPTION_DDL_LAX = 1 << 3,   /* but for ddl, which takes the request of a read or a copy */
    OPTION_CSV = 1 << 4,       /* describes a source of text */
    OPTION_LISTING = 1 << 15,  /* describes a source of files, in any format */
    OPTION_FILES = 1 << 5,     /* has no meaning for rows that go to the caller */
    OPTION_CARRIED = 1 << 6,   /* by a saved plan, to its readers */
    OPTION_SETTLED = 1 << 7,   /* by a saved plan, so a node cannot give it */
    OPTION_FREE = 1 << 8,      /* may differ when a read is resumed */
    OPTION_ONE_TABLE = 1 << 9, /* several cannot share it */
    OPTION_OWN = 1 << 10,      /* a table's section of a config file may give it */
    OPTION_CHOOSES = 1 << 11,  /* the run's tables */
    OPTION_CONFIG = 1 << 12,   /* gives the config file */
    OPTION_JOINS = 1 << 14,    /* as a flag, a second value goes on after a comma */
    OPTION_NARROWS = 1 << 16,  /* keeps rows or values from a target, so follow must not pass over it */
    OPTION_TARGET = 1 << 13 /* in a config file that has a target, it is about that and not about an output */
};

typedef struct {
    const char *name;
    const char *value; /* as --help calls it; NULL for a switch */
    const char *help;  /* NULL if it is no flag */
    uint32_t commands; /* that use it, as COMMAND_BIT */
    uint32_t traits;   /* OPTION_... */
    option_kind kind;
    char letter;
    size_t offset, size; /* of its member in the request */
    size_t flag_offset;  /* of a bool that says that it was given, or 0 */
    uint32_t least, most;
    const char *const *words; /* its choices, or for text what a completion offers */
    const char *preset;       /* the default */
    const char *heading;      /* in --help, for this one and those after it */
} option;

extern const char *const command_names[COMMAND_COUNT];
/* Ends with a NULL name. */
extern const option option_table[];

/* NULL if there is none. */
const option *option_find(const char *name);

#endif
