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
	drivers/odbc/identity.c \
	drivers/odbc/inquiry.c \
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
	drivers/odbc/wide.c
odbc_la_CPPFLAGS = $(AM_CPPFLAGS) $(ODBC_CFLAGS)
odbc_la_LDFLAGS = $(DRIVER_LDFLAGS)
odbc_la_LIBADD = libkit.la $(ODBC_LIBS)
endif
