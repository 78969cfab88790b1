libcore_la_SOURCES += \
	src/expression/bind.c \
	src/expression/bind.h \
	src/expression/cell.c \
	src/expression/cell.h \
	src/expression/evaluate.c \
	src/expression/evaluate.h \
	src/expression/exact.c \
	src/expression/exact.h \
	src/expression/expression.c \
	src/expression/expression.h \
	src/expression/fold.c \
	src/expression/kernel_number.c \
	src/expression/kernel_text.c \
	src/expression/kernels.h \
	src/expression/parse.c \
	src/expression/parse.h \
	src/expression/print.c \
	src/expression/reader.c \
	src/expression/sort_key.c \
	src/expression/sort_key.h \
	src/expression/type.c
