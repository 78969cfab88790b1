libcore_la_SOURCES += \
	src/verify/cells.h \
	src/verify/columns.c \
	src/verify/comparison.h \
	src/verify/difference.c \
	src/verify/digest.c \
	src/verify/family.c \
	src/verify/ledger.c \
	src/verify/ledger.h \
	src/verify/meaning.c \
	src/verify/meaning.h \
	src/verify/meaning_json.c \
	src/verify/meaning_number.c \
	src/verify/pairing.c \
	src/verify/pairing.h \
	src/verify/recorder.c \
	src/verify/recorder.h \
	src/verify/side.c \
	src/verify/sorter.c \
	src/verify/sorter.h \
	src/verify/verify.c \
	src/verify/verify.h
