libcore_la_SOURCES += \
	src/engine/agreement.c \
	src/engine/jobs.c \
	src/engine/node.c \
	src/engine/record.c \
	src/engine/reject_file.c \
	src/engine/resume.c \
	src/engine/run.c \
	src/engine/schedule.c \
	src/engine/selection.c \
	src/engine/session.c \
	src/engine/snapshot.c \
	src/engine/start.c \
	src/engine/summary.c \
	src/engine/target_address.c \
	src/engine/throttle.c \
	src/engine/transfer.c \
	src/engine/watchdog.c
