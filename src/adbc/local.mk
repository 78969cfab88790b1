# After libpartread, which it is linked with again as it is installed.
lib_LTLIBRARIES += libadbc_driver_partread.la
libadbc_driver_partread_la_SOURCES = \
	src/adbc/abi.h src/adbc/adbc.h \
	src/adbc/calls.c \
	src/adbc/canned.c \
	src/adbc/entry.c \
	src/adbc/error.c \
	src/adbc/execute.c \
	src/adbc/info.c \
	src/adbc/ingest.c \
	src/adbc/object.c \
	src/adbc/catalog.c \
	src/adbc/options.c \
	src/adbc/partitions.c
libadbc_driver_partread_la_LIBADD = libpartread.la $(GLIB_LIBS) $(JANSSON_LIBS)
libadbc_driver_partread_la_LDFLAGS = -avoid-version -no-undefined -export-symbols-regex '^AdbcDriverInit$$' \
	$(STAY_LOADED)
