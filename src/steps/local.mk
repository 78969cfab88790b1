libcore_la_SOURCES += \
	src/steps/chain.c \
	src/steps/describe.c \
	src/steps/fit.c \
	src/steps/grammar.c \
	src/steps/hints.c \
	src/steps/hints.h \
	src/steps/layout.c \
	src/steps/optimize.c \
	src/steps/partitioner.c \
	src/steps/physical.c \
	src/steps/physical.h \
	src/steps/pushdown.c \
	src/steps/pushdown.h \
	src/steps/recipe.c \
	src/steps/recipe.h \
	src/steps/step.h
