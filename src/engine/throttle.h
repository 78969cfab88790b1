/* throttle.h - --max-rate. A job that is ahead waits, and the socket then holds its server back. */
#ifndef PARTREAD_ENGINE_THROTTLE_H
#define PARTREAD_ENGINE_THROTTLE_H
#include "base/row/encoder.h"
#include "engine/session.h"

/* Takes the encoder, and returns one that counts what the driver gives it; or the same if there is no limit.
 */
row_encoder *throttle_encoder(session *s, row_encoder *inner);
/* Counts bytes from the source, and gives the time until which their reader has to wait. Needs the run's
 * lock. */
double throttle_count(session *s, uint64_t bytes);

#endif
