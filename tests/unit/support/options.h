/* options.h - a request from text such as "table=t jobs=4". Spaces part the options. */
#ifndef PARTREAD_TESTS_OPTIONS_H
#define PARTREAD_TESTS_OPTIONS_H
#include "base/options/spec.h"

/* Stops at the first option that is refused. */
partread_status options_set(partread_request *request, const char *options, partread_error *err);
/* Fails the test if an option is refused. The caller frees the request. */
partread_request *options_request(const char *options);

#endif
