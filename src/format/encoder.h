/* encoder.h - the encoder's calls that only the output makes. The others are in output.h. */
#ifndef PARTREAD_FORMAT_ENCODER_H
#define PARTREAD_FORMAT_ENCODER_H
#include "format/format.h"
#include "format/output.h"

encoder *encoder_for_format(const output_format *format, chunk_fn deliver, void *context);

/* Sets header to the bytes that start each file. A compressed file is valid with these alone. */
partread_status encoder_make_header(const output_format *format, const char *const *names, size_t count,
                                    GString *header, partread_error *err);

#endif
