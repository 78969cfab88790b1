noinst_LTLIBRARIES += libdriver.la
libdriver_la_SOURCES = \
	drivers/common/base.c drivers/common/base.h \
	drivers/common/histogram.c drivers/common/histogram.h \
	drivers/common/indexes.c drivers/common/indexes.h \
	drivers/common/memo.c drivers/common/memo.h \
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

# For the drivers that read a dialect and parse SQL themselves.
noinst_LTLIBRARIES += libinquiry.la
libinquiry_la_SOURCES = \
	drivers/common/definitions.c drivers/common/definitions.h \
	drivers/common/inquiry.h \
	drivers/common/instants.c drivers/common/instants.h \
	drivers/common/outputs.c drivers/common/outputs.h \
	drivers/common/seconds.c drivers/common/seconds.h \
	drivers/common/warnings.c drivers/common/warnings.h \
	drivers/common/zone.c drivers/common/zone.h \
	src/base/dialect_file.c \
	src/base/name_index.c \
	src/sql/block.c \
	src/sql/dialect.c \
	src/sql/expr.c \
	src/sql/from.c \
	src/sql/lexer.c \
	src/sql/names.c \
	src/sql/parser.c \
	src/sql/text.c \
	src/value/utf8.c

DRIVER_LDFLAGS = -module -avoid-version -no-undefined -export-symbols-regex '^partread_driver_entry$$'

include drivers/postgresql/local.mk
include drivers/mysql/local.mk
include drivers/sqlite/local.mk
include drivers/hive/local.mk
include drivers/odbc/local.mk
