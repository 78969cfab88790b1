libcore_la_SOURCES += \
	src/sql/block.c \
	src/sql/block.h \
	src/sql/dialect.c \
	src/sql/dialect.h \
	src/sql/expr.c \
	src/sql/expr.h \
	src/sql/flow.c \
	src/sql/flow.h \
	src/sql/from.c \
	src/sql/groups.c \
	src/sql/groups.h \
	src/sql/lexer.c \
	src/sql/names.c \
	src/sql/names.h \
	src/sql/order.c \
	src/sql/order.h \
	src/sql/parser.c \
	src/sql/parser.h \
	src/sql/routine.c \
	src/sql/routine.h \
	src/sql/text.c \
	src/sql/text.h \
	src/sql/tree.h
