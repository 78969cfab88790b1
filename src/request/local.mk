libcore_la_SOURCES += \
	src/base/request.h \
	src/request/check.c \
	src/request/check_routing.c \
	src/request/parse.c src/request/parse.h \
	src/request/query_file.c src/request/query_file.h \
	src/request/request.c
