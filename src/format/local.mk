libcore_la_SOURCES += \
	src/format/arrow.c \
	src/format/berth.c src/format/berth.h \
	src/format/buckets.c \
	src/format/codec.c src/format/codec.h \
	src/format/csv.c src/format/csv.h \
	src/format/destination.c src/format/destination.h \
	src/format/digest.h \
	src/format/disk.c src/format/disk.h \
	src/format/file.c \
	src/format/flatbuffer.c src/format/flatbuffer.h \
	src/format/folder.c \
	src/format/format.c src/format/format.h \
	src/format/index.c src/format/index.h \
	src/format/journal.c src/format/journal.h \
	src/format/jsonl.c src/format/jsonl.h \
	src/format/lines.c \
	src/format/manifest.c src/format/manifest.h \
	src/format/output.c src/format/output.h \
	src/format/parquet/bounds.c src/format/parquet/bounds.h \
	src/format/parquet/column.c src/format/parquet/column.h \
	src/format/parquet/dictionary.c src/format/parquet/dictionary.h \
	src/format/parquet/footer.c src/format/parquet/footer.h \
	src/format/parquet/plain.c src/format/parquet/plain.h \
	src/format/parquet/rle.c src/format/parquet/rle.h \
	src/format/parquet/thrift.c src/format/parquet/thrift.h \
	src/format/parquet/parquet.c \
	src/format/sink.h \
	src/format/staging.c src/format/staging.h \
	src/format/stream.c \
	src/format/sync.c src/format/sync.h \
	src/format/writer.h
