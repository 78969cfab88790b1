libcore_la_SOURCES += \
	src/csv/columns.c \
	src/csv/cut.c \
	src/csv/driver.c \
	src/csv/driver.h \
	src/csv/header.c \
	src/csv/header.h \
	src/csv/input.c \
	src/csv/input.h \
	src/csv/query.c \
	src/csv/query.h \
	src/csv/rows.c \
	src/csv/rows.h \
	src/csv/scan.c \
	src/csv/scan.h \
	src/csv/source.c \
	src/csv/table.c \
	src/csv/table.h
