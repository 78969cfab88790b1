if WITH_MYSQL
# The binary log's decoder, which does no I/O, and which the unit tests link too.
noinst_LTLIBRARIES += libbinlog.la
libbinlog_la_SOURCES = \
	drivers/mysql/binlog/binlog.h \
	drivers/mysql/binlog/cursor.h \
	drivers/mysql/binlog/decoder.c \
	drivers/mysql/binlog/effects.c \
	drivers/mysql/binlog/events.c \
	drivers/mysql/binlog/events.h \
	drivers/mysql/binlog/json.c \
	drivers/mysql/binlog/numbers.c \
	drivers/mysql/binlog/place.c \
	drivers/mysql/binlog/prepared.c \
	drivers/mysql/binlog/prepared.h \
	drivers/mysql/binlog/query.c \
	drivers/mysql/binlog/query.h \
	drivers/mysql/binlog/rows.c \
	drivers/mysql/binlog/rows.h \
	drivers/mysql/binlog/strings.c \
	drivers/mysql/binlog/table_map.c \
	drivers/mysql/binlog/tables.c \
	drivers/mysql/binlog/tables.h \
	drivers/mysql/binlog/times.c \
	drivers/mysql/binlog/values.h
libbinlog_la_LIBADD = $(BINLOG_LIBS) -lm
MYSQL_UNIT_CPPFLAGS = -DWITH_MYSQL
MYSQL_UNIT_LIBS = libbinlog.la

driver_LTLIBRARIES += mysql.la
mysql_la_SOURCES = \
	drivers/mysql/blocker.c \
	drivers/mysql/catalog.c \
	drivers/mysql/connection.c \
	drivers/mysql/driver.c \
	drivers/mysql/errors.c \
	drivers/mysql/explain.c \
	drivers/mysql/follow/anchor.c \
	drivers/mysql/follow/dump.c \
	drivers/mysql/follow/facts.c \
	drivers/mysql/follow/feed.c \
	drivers/mysql/follow/follow.h \
	drivers/mysql/follow/spelling.c \
	drivers/mysql/follow/stream.c \
	drivers/mysql/follow/survey.c \
	drivers/mysql/functions.c \
	drivers/mysql/identity.c \
	drivers/mysql/inquiry.c \
	drivers/mysql/load.c \
	drivers/mysql/login.c \
	drivers/mysql/mysql_driver.h \
	drivers/mysql/option_files.c \
	drivers/mysql/position.c \
	drivers/mysql/sample.c \
	drivers/mysql/session.c \
	drivers/mysql/snapshot.c \
	drivers/mysql/statement.c \
	drivers/mysql/stream.c \
	drivers/mysql/tls.c \
	drivers/mysql/types.c \
	drivers/mysql/values.c
mysql_la_CPPFLAGS = $(AM_CPPFLAGS) $(MYSQL_CFLAGS)
mysql_la_LDFLAGS = $(DRIVER_LDFLAGS)
mysql_la_LIBADD = libbinlog.la libkit.la $(MYSQL_LIBS)
endif
