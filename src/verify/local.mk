libcore_la_SOURCES += \
	src/verify/columns.c \
	src/verify/comparison.h \
	src/verify/digest.c \
	src/verify/family.c \
	src/verify/side.c \
	src/verify/verify.c \
	src/verify/verify.h
