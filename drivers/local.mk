noinst_LTLIBRARIES += libdriver.la
libdriver_la_SOURCES = \
	drivers/kit/base.c \
	drivers/kit/histogram.c \
	drivers/kit/indexes.c \
	drivers/kit/memo.c \
	drivers/kit/pacer.c \
	drivers/kit/rowset.c \
	drivers/kit/sqltext.c \
	drivers/kit/task.c \
	drivers/kit/url.c \
	src/base/buffer.c \
	src/base/error.c \
	src/base/host.c \
	src/base/row/row_text.c \
	src/base/value/moment.c \
	src/base/value/number_text.c \
	src/base/value/numeral.c
libdriver_la_LIBADD = $(GLIB_LIBS)

# For the drivers that read a dialect and parse SQL themselves.
noinst_LTLIBRARIES += libinquiry.la
libinquiry_la_SOURCES = \
	drivers/kit/definitions.c \
	drivers/kit/instants.c \
	drivers/kit/outputs.c \
	drivers/kit/seconds.c \
	drivers/kit/warnings.c \
	drivers/kit/zone.c \
	src/plan/sql/dialect_file.c \
	src/base/name_index.c \
	src/plan/sql/block.c \
	src/plan/sql/dialect.c \
	src/plan/sql/expr.c \
	src/plan/sql/from.c \
	src/plan/sql/lexer.c \
	src/plan/sql/names.c \
	src/plan/sql/parser.c \
	src/plan/sql/text.c \
	src/base/value/utf8.c

DRIVER_LDFLAGS = -module -avoid-version -no-undefined -export-symbols-regex '^partread_driver_entry$$'

include drivers/postgresql/local.mk
include drivers/mysql/local.mk
include drivers/sqlite/local.mk
include drivers/hive/local.mk
include drivers/odbc/local.mk
