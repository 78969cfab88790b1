libcore_la_SOURCES += \
	src/batch/batch.c src/batch/batch.h \
	src/batch/builder.c src/batch/builder.h \
	src/batch/decode.h src/batch/decode_binary.c src/batch/decode_fields.c \
	src/batch/export.c src/batch/export.h \
	src/batch/number.c src/batch/number.h \
	src/batch/quick.h \
	src/batch/schema.c src/batch/schema.h \
	src/batch/type_name.c src/batch/type_name.h
