/* abi.h - the binary interface of ADBC 1.1.0, as far as this driver uses it.
 *
 * Names, numbers and the order of members are fixed by Apache Arrow's specification. */
#ifndef PARTREAD_ADBC_ABI_H
#define PARTREAD_ADBC_ABI_H
#include "include/partread.h"

enum { ADBC_VERSION_1_0_0 = 1000000, ADBC_VERSION_1_1_0 = 1001000 };

typedef uint8_t AdbcStatusCode;
enum {
    ADBC_STATUS_OK = 0,
    ADBC_STATUS_UNKNOWN = 1,
    ADBC_STATUS_NOT_IMPLEMENTED = 2,
    ADBC_STATUS_NOT_FOUND = 3,
    ADBC_STATUS_ALREADY_EXISTS = 4,
    ADBC_STATUS_INVALID_ARGUMENT = 5,
    ADBC_STATUS_INVALID_STATE = 6,
    ADBC_STATUS_INVALID_DATA = 7,
    ADBC_STATUS_INTEGRITY = 8,
    ADBC_STATUS_IO = 10,
    ADBC_STATUS_CANCELLED = 11,
    ADBC_STATUS_TIMEOUT = 12,
    ADBC_STATUS_UNAUTHENTICATED = 13,
    ADBC_STATUS_UNAUTHORIZED = 14
};

enum { ADBC_DEPTH_ALL = 0, ADBC_DEPTH_CATALOGS = 1, ADBC_DEPTH_DB_SCHEMAS = 2, ADBC_DEPTH_TABLES = 3 };

enum {
    ADBC_INFO_VENDOR_NAME = 0,
    ADBC_INFO_DRIVER_NAME = 100,
    ADBC_INFO_DRIVER_VERSION = 101,
    ADBC_INFO_DRIVER_ADBC_VERSION = 103
};

/* A caller of version 1.1.0 may have two more members, which this driver leaves alone. */
typedef struct AdbcError AdbcError;
struct AdbcError {
    char *message;
    int32_t vendor_code;
    char sqlstate[5];
    void (*release)(AdbcError *);
};

/* A database, a connection and a statement all have this layout. */
typedef struct {
    void *private_data;
    void *private_driver;
} AdbcHandle;

typedef struct AdbcPartitions AdbcPartitions;
struct AdbcPartitions {
    size_t num_partitions;
    const uint8_t **partitions;
    const size_t *partition_lengths;
    void *private_data;
    void (*release)(AdbcPartitions *);
};

typedef AdbcStatusCode adbc_plain_fn(AdbcHandle *, AdbcError *);
typedef AdbcStatusCode adbc_set_fn(AdbcHandle *, const char *key, const char *value, AdbcError *);
typedef AdbcStatusCode adbc_set_int_fn(AdbcHandle *, const char *key, int64_t value, AdbcError *);
typedef AdbcStatusCode adbc_get_fn(AdbcHandle *, const char *key, char *value, size_t *size, AdbcError *);
typedef AdbcStatusCode adbc_objects_fn(AdbcHandle *, int depth, const char *catalog, const char *db_schema,
                                       const char *table_name, const char **table_types,
                                       const char *column_name, struct ArrowArrayStream *, AdbcError *);
typedef AdbcStatusCode adbc_stream_fn(AdbcHandle *, struct ArrowArrayStream *, AdbcError *);
/* A function that is left NULL, for which a driver manager answers "not implemented". */
typedef void adbc_absent_fn(void);

typedef struct AdbcDriver AdbcDriver;
struct AdbcDriver {
    void *private_data;
    void *private_manager;
    AdbcStatusCode (*release)(AdbcDriver *, AdbcError *);

    adbc_plain_fn *DatabaseInit, *DatabaseNew;
    adbc_set_fn *DatabaseSetOption;
    adbc_plain_fn *DatabaseRelease;

    adbc_plain_fn *ConnectionCommit;
    AdbcStatusCode (*ConnectionGetInfo)(AdbcHandle *, const uint32_t *codes, size_t count,
                                        struct ArrowArrayStream *, AdbcError *);
    adbc_objects_fn *ConnectionGetObjects;
    AdbcStatusCode (*ConnectionGetTableSchema)(AdbcHandle *, const char *catalog, const char *schema,
                                               const char *table, struct ArrowSchema *, AdbcError *);
    adbc_stream_fn *ConnectionGetTableTypes;
    AdbcStatusCode (*ConnectionInit)(AdbcHandle *, AdbcHandle *database, AdbcError *);
    adbc_plain_fn *ConnectionNew;
    adbc_set_fn *ConnectionSetOption;
    AdbcStatusCode (*ConnectionReadPartition)(AdbcHandle *, const uint8_t *descriptor, size_t size,
                                              struct ArrowArrayStream *, AdbcError *);
    adbc_plain_fn *ConnectionRelease, *ConnectionRollback;

    AdbcStatusCode (*StatementBind)(AdbcHandle *, struct ArrowArray *, struct ArrowSchema *, AdbcError *);
    adbc_stream_fn *StatementBindStream;
    AdbcStatusCode (*StatementExecuteQuery)(AdbcHandle *, struct ArrowArrayStream *, int64_t *rows,
                                            AdbcError *);
    AdbcStatusCode (*StatementExecutePartitions)(AdbcHandle *, struct ArrowSchema *, AdbcPartitions *,
                                                 int64_t *rows, AdbcError *);
    adbc_absent_fn *StatementGetParameterSchema;
    AdbcStatusCode (*StatementNew)(AdbcHandle *connection, AdbcHandle *, AdbcError *);
    adbc_plain_fn *StatementPrepare, *StatementRelease;
    adbc_set_fn *StatementSetOption;
    AdbcStatusCode (*StatementSetSqlQuery)(AdbcHandle *, const char *sql, AdbcError *);
    adbc_absent_fn *StatementSetSubstraitPlan;

    /* A table of version 1.0.0 ends here. */
    adbc_absent_fn *ErrorGetDetailCount, *ErrorGetDetail, *ErrorFromArrayStream;

    adbc_get_fn *DatabaseGetOption;
    adbc_absent_fn *DatabaseGetOptionBytes, *DatabaseGetOptionDouble, *DatabaseGetOptionInt;
    adbc_absent_fn *DatabaseSetOptionBytes, *DatabaseSetOptionDouble;
    adbc_set_int_fn *DatabaseSetOptionInt;

    adbc_plain_fn *ConnectionCancel;
    adbc_get_fn *ConnectionGetOption;
    adbc_absent_fn *ConnectionGetOptionBytes, *ConnectionGetOptionDouble, *ConnectionGetOptionInt;
    adbc_absent_fn *ConnectionGetStatistics, *ConnectionGetStatisticNames;
    adbc_absent_fn *ConnectionSetOptionBytes, *ConnectionSetOptionDouble;
    adbc_set_int_fn *ConnectionSetOptionInt;

    adbc_plain_fn *StatementCancel;
    AdbcStatusCode (*StatementExecuteSchema)(AdbcHandle *, struct ArrowSchema *, AdbcError *);
    adbc_get_fn *StatementGetOption;
    adbc_absent_fn *StatementGetOptionBytes, *StatementGetOptionDouble, *StatementGetOptionInt;
    adbc_absent_fn *StatementSetOptionBytes, *StatementSetOptionDouble;
    adbc_set_int_fn *StatementSetOptionInt;
};

AdbcStatusCode AdbcDriverInit(int version, void *driver, AdbcError *error);

#endif
