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

include drivers/postgresql/local.mk
include drivers/mysql/local.mk
include drivers/sqlite/local.mk
include drivers/hive/local.mk
include drivers/odbc/local.mk
