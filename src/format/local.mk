libcore_la_SOURCES += \
	src/format/codec.c src/format/codec.h \
	src/format/csv.c src/format/csv.h \
	src/format/destination.c src/format/destination.h \
	src/format/disk.c src/format/disk.h \
	src/format/encoder.c src/format/encoder.h \
	src/format/file.c \
	src/format/folder.c \
	src/format/format.c src/format/format.h \
	src/format/manifest.c src/format/manifest.h \
	src/format/output.c src/format/output.h \
	src/format/sink.h \
	src/format/staging.c src/format/staging.h \
	src/format/stream.c
