libcore_la_SOURCES += \
	src/csv/columns.c \
	src/csv/cut.c \
	src/csv/doubt.c \
	src/csv/doubt.h \
	src/csv/driver.c \
	src/csv/driver.h \
	src/csv/escape.c \
	src/csv/escape.h \
	src/csv/header.c \
	src/csv/header.h \
	src/csv/input.c \
	src/csv/input.h \
	src/csv/query.c \
	src/csv/query.h \
	src/csv/rows.c \
	src/csv/rows.h \
	src/csv/sample.c \
	src/csv/sample.h \
	src/csv/scan.c \
	src/csv/scan.h \
	src/csv/source.c \
	src/csv/table.c \
	src/csv/table.h
