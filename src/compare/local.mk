libcore_la_SOURCES += \
	src/compare/cells.h \
	src/compare/difference.c \
	src/compare/ledger.c \
	src/compare/ledger.h \
	src/compare/meaning.c \
	src/compare/meaning.h \
	src/compare/meaning_json.c \
	src/compare/meaning_number.c \
	src/compare/pairing.c \
	src/compare/pairing.h \
	src/compare/recorder.c \
	src/compare/recorder.h \
	src/compare/sorter.c \
	src/compare/sorter.h
