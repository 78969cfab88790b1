libcore_la_SOURCES += src/stream/queue.c src/stream/queue.h
