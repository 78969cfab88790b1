/* driver.h - CSV files as a source. The driver is part of the library, because it needs no client, and
 * answers its SQL with the library's steps. */
#ifndef PARTREAD_SOURCE_CSV_DRIVER_H
#define PARTREAD_SOURCE_CSV_DRIVER_H
#include "source/csv/table.h"

extern const partread_driver csv_driver;

#endif
