if WITH_SQLITE
driver_LTLIBRARIES += sqlite.la
sqlite_la_SOURCES = \
	drivers/sqlite/batch.c \
	drivers/sqlite/catalog.c \
	drivers/sqlite/connection.c \
	drivers/sqlite/create_text.c \
	drivers/sqlite/driver.c \
	drivers/sqlite/explain.c \
	drivers/sqlite/journal.c \
	drivers/sqlite/load.c \
	drivers/sqlite/sample.c \
	drivers/sqlite/snapshot.c \
	drivers/sqlite/sqlite.h \
	drivers/sqlite/stream.c \
	drivers/sqlite/types.c
sqlite_la_CPPFLAGS = $(AM_CPPFLAGS) $(SQLITE_CFLAGS)
sqlite_la_LDFLAGS = $(DRIVER_LDFLAGS)
sqlite_la_LIBADD = libkit.la $(SQLITE_LIBS)
endif
