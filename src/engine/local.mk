libcore_la_SOURCES += \
	src/engine/attempt.c \
	src/engine/crew.c \
	src/engine/jobs.c \
	src/engine/node.c \
	src/engine/resume.c \
	src/engine/run.c \
	src/engine/schedule.c \
	src/engine/snapshot.c \
	src/engine/source.c \
	src/engine/summary.c
