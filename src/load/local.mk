libcore_la_SOURCES += \
	src/increment/state.c \
	src/increment/state.h \
	src/increment/watermark.c \
	src/increment/watermark.h \
	src/load/commit.c \
	src/load/convert.c \
	src/load/convert.h \
	src/load/convert_moment.c \
	src/load/convert_number.c \
	src/load/create.c \
	src/load/form.c \
	src/load/form.h \
	src/load/load.c \
	src/load/load.h \
	src/load/loading.h \
	src/load/partitions.c \
	src/load/passage.h \
	src/load/placing.c \
	src/load/site.c \
	src/load/site.h \
	src/load/spooled.c \
	src/load/staging.c \
	src/load/streamed.c \
	src/load/survey.c \
	src/load/ticket.c \
	src/load/write.c
