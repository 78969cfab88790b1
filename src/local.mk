libcore_la_SOURCES += \
	src/api/partread_driver.h \
	src/base/error.c src/base/error.h \
	src/base/limits.h
