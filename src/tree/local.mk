libcore_la_SOURCES += \
	src/tree/earlier.c \
	src/tree/files.c \
	src/tree/growing.h \
	src/tree/naming.c \
	src/tree/publish.c \
	src/tree/tree.c \
	src/tree/tree.h
