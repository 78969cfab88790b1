noinst_LTLIBRARIES += libdriver.la
libdriver_la_SOURCES = \
	drivers/common/base.c drivers/common/base.h \
	drivers/common/histogram.c drivers/common/histogram.h \
	drivers/common/indexes.c drivers/common/indexes.h \
	drivers/common/pacer.c drivers/common/pacer.h \
	drivers/common/rowset.c drivers/common/rowset.h \
	drivers/common/sqltext.c drivers/common/sqltext.h \
	drivers/common/task.c drivers/common/task.h \
	drivers/common/url.c drivers/common/url.h \
	src/base/buffer.c \
	src/base/error.c \
	src/base/host.c \
	src/base/row_text.c \
	src/value/moment.c \
	src/value/number_text.c \
	src/value/numeral.c
libdriver_la_LIBADD = $(GLIB_LIBS)

DRIVER_LDFLAGS = -module -avoid-version -no-undefined -export-symbols-regex '^partread_driver_entry$$'

if WITH_POSTGRESQL
driver_LTLIBRARIES += postgresql.la
postgresql_la_SOURCES = \
	drivers/postgresql/catalog.c \
	drivers/postgresql/connection.c \
	drivers/postgresql/copy_out.c \
	drivers/postgresql/driver.c \
	drivers/postgresql/errors.c \
	drivers/postgresql/explain.c \
	drivers/postgresql/load.c \
	drivers/postgresql/oids.h \
	drivers/postgresql/postgresql.h \
	drivers/postgresql/relay.c \
	drivers/postgresql/sample.c \
	drivers/postgresql/snapshot.c \
	drivers/postgresql/statement.c \
	drivers/postgresql/stream.c \
	drivers/postgresql/types.c \
	drivers/postgresql/value_type.c
postgresql_la_CPPFLAGS = $(AM_CPPFLAGS) $(POSTGRESQL_CFLAGS)
postgresql_la_LDFLAGS = $(DRIVER_LDFLAGS)
postgresql_la_LIBADD = libdriver.la $(POSTGRESQL_LIBS)
endif

if WITH_MYSQL
driver_LTLIBRARIES += mysql.la
mysql_la_SOURCES = \
	drivers/mysql/catalog.c \
	drivers/mysql/connection.c \
	drivers/mysql/driver.c \
	drivers/mysql/errors.c \
	drivers/mysql/explain.c \
	drivers/mysql/load.c \
	drivers/mysql/login.c \
	drivers/mysql/mysql_driver.h \
	drivers/mysql/sample.c \
	drivers/mysql/session.c \
	drivers/mysql/snapshot.c \
	drivers/mysql/statement.c \
	drivers/mysql/stream.c \
	drivers/mysql/types.c \
	drivers/mysql/value_type.c \
	drivers/mysql/values.c
mysql_la_CPPFLAGS = $(AM_CPPFLAGS) $(MYSQL_CFLAGS)
mysql_la_LDFLAGS = $(DRIVER_LDFLAGS)
mysql_la_LIBADD = libdriver.la $(MYSQL_LIBS)
endif

if WITH_SQLITE
driver_LTLIBRARIES += sqlite.la
sqlite_la_SOURCES = \
	drivers/sqlite/catalog.c \
	drivers/sqlite/connection.c \
	drivers/sqlite/driver.c \
	drivers/sqlite/explain.c \
	drivers/sqlite/load.c \
	drivers/sqlite/sample.c \
	drivers/sqlite/snapshot.c \
	drivers/sqlite/sqlite.h \
	drivers/sqlite/stream.c \
	drivers/sqlite/types.c
sqlite_la_CPPFLAGS = $(AM_CPPFLAGS) $(SQLITE_CFLAGS)
sqlite_la_LDFLAGS = $(DRIVER_LDFLAGS)
sqlite_la_LIBADD = libdriver.la $(SQLITE_LIBS)
endif

if WITH_HIVE
driver_LTLIBRARIES += hive.la
hive_la_SOURCES = \
	drivers/hive/address.c \
	drivers/hive/address.h \
	drivers/hive/batch.c \
	drivers/hive/catalog.c \
	drivers/hive/channel.c \
	drivers/hive/channel.h \
	drivers/hive/driver.c \
	drivers/hive/errors.c \
	drivers/hive/hive.h \
	drivers/hive/literal.c \
	drivers/hive/partitions.c \
	drivers/hive/reply.h \
	drivers/hive/session.c \
	drivers/hive/statement.c \
	drivers/hive/thrift.c \
	drivers/hive/thrift.h \
	drivers/hive/tls.c \
	drivers/hive/types.c \
	drivers/hive/wire.c \
	drivers/hive/wire.h
hive_la_CPPFLAGS = $(AM_CPPFLAGS) $(HIVE_CFLAGS)
hive_la_LDFLAGS = $(DRIVER_LDFLAGS)
hive_la_LIBADD = libdriver.la $(HIVE_LIBS)
endif

if WITH_ODBC
driver_LTLIBRARIES += odbc.la
odbc_la_SOURCES = \
	drivers/odbc/call.c \
	drivers/odbc/catalog.c \
	drivers/odbc/connection.c \
	drivers/odbc/cursor.c \
	drivers/odbc/declarations.c \
	drivers/odbc/driver.c \
	drivers/odbc/errors.c \
	drivers/odbc/estimates.c \
	drivers/odbc/json_rows.c \
	drivers/odbc/link.c \
	drivers/odbc/link.h \
	drivers/odbc/listings.c \
	drivers/odbc/literal.c \
	drivers/odbc/load.c \
	drivers/odbc/login.c \
	drivers/odbc/odbc.h \
	drivers/odbc/profile.c \
	drivers/odbc/records.c \
	drivers/odbc/snapshot.c \
	drivers/odbc/statement.c \
	drivers/odbc/stream.c \
	drivers/odbc/types.c \
	drivers/odbc/values.c \
	drivers/odbc/wide.c \
	src/base/dialect_file.c \
	src/sql/dialect.c \
	src/sql/lexer.c \
	src/sql/names.c \
	src/sql/text.c \
	src/value/utf8.c
odbc_la_CPPFLAGS = $(AM_CPPFLAGS) $(ODBC_CFLAGS)
odbc_la_LDFLAGS = $(DRIVER_LDFLAGS)
odbc_la_LIBADD = libdriver.la $(ODBC_LIBS)
endif
