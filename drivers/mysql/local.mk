if WITH_MYSQL
driver_LTLIBRARIES += mysql.la
mysql_la_SOURCES = \
	drivers/mysql/catalog.c \
	drivers/mysql/connection.c \
	drivers/mysql/driver.c \
	drivers/mysql/errors.c \
	drivers/mysql/explain.c \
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
mysql_la_LIBADD = libkit.la $(MYSQL_LIBS)
endif
