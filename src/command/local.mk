libcore_la_SOURCES += \
	src/command/api.c \
	src/command/copy.c \
	src/command/ddl.c \
	src/command/follow/copy.c \
	src/command/follow/cycle.c \
	src/command/follow/follow.c \
	src/command/follow/manage.c \
	src/command/follow/reader.c \
	src/command/follow/stale.c \
	src/command/follow/tail.c \
	src/command/hold.c \
	src/command/plan.c \
	src/command/read.c \
	src/command/stream.c \
	src/command/supply.c \
	src/command/tables.c \
	src/command/verify/columns.c \
	src/command/verify/digest.c \
	src/command/verify/findings.c \
	src/command/verify/naming.c \
	src/command/verify/routed.c \
	src/command/verify/side.c \
	src/command/verify/trial.c \
	src/command/verify/verify.c
