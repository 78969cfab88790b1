pkglibexec_PROGRAMS = drivers/conformance/conformance
drivers_conformance_conformance_SOURCES = \
	drivers/conformance/main.c \
	drivers/conformance/reading.c \
	drivers/conformance/snapshots.c \
	drivers/conformance/suite.c \
	drivers/conformance/trial.c
drivers_conformance_conformance_LDADD = libcore.la
