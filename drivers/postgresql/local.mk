# The part that needs no libpq, which the unit tests link too.
noinst_LTLIBRARIES += libpgformats.la
libpgformats_la_SOURCES = \
	drivers/postgresql/pack.c \
	drivers/postgresql/pack.h \
	drivers/postgresql/follow/marks.c \
	drivers/postgresql/follow/pgoutput.c \
	drivers/postgresql/follow/pgoutput.h \
	drivers/postgresql/follow/position.c \
	drivers/postgresql/follow/position.h \
	drivers/postgresql/follow/tables.h

if WITH_POSTGRESQL
driver_LTLIBRARIES += postgresql.la
postgresql_la_SOURCES = \
	drivers/postgresql/cancel.c \
	drivers/postgresql/catalog.c \
	drivers/postgresql/connection.c \
	drivers/postgresql/copy_out.c \
	drivers/postgresql/driver.c \
	drivers/postgresql/errors.c \
	drivers/postgresql/explain.c \
	drivers/postgresql/follow/changes.c \
	drivers/postgresql/follow/follow.h \
	drivers/postgresql/follow/publication.c \
	drivers/postgresql/follow/session.c \
	drivers/postgresql/follow/slot.c \
	drivers/postgresql/follow/state.c \
	drivers/postgresql/follow/survey.c \
	drivers/postgresql/follow/tables.c \
	drivers/postgresql/functions.c \
	drivers/postgresql/load.c \
	drivers/postgresql/locks.c \
	drivers/postgresql/notices.c \
	drivers/postgresql/oids.h \
	drivers/postgresql/partition_tree.c \
	drivers/postgresql/postgresql.h \
	drivers/postgresql/relay.c \
	drivers/postgresql/sample.c \
	drivers/postgresql/snapshot.c \
	drivers/postgresql/statement.c \
	drivers/postgresql/stream.c \
	drivers/postgresql/transaction.c \
	drivers/postgresql/types.c \
	drivers/postgresql/value_type.c
postgresql_la_CPPFLAGS = $(AM_CPPFLAGS) $(POSTGRESQL_CFLAGS)
postgresql_la_LDFLAGS = $(DRIVER_LDFLAGS)
postgresql_la_LIBADD = libpgformats.la libkit.la $(POSTGRESQL_LIBS)
endif
