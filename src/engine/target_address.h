/* target_address.h - the driver and settings of a run's target. */
#ifndef PARTREAD_ENGINE_TARGET_ADDRESS_H
#define PARTREAD_ENGINE_TARGET_ADDRESS_H
#include "engine/run.h"
#include "include/partread_driver.h"

/* It points into itself, so it stays where it is. */
typedef struct {
    const partread_driver *driver;
    partread_settings settings;
    driver_spec context;
    char *url;
    GPtrArray *setup;
} target_address;

partread_status target_address_find(partread_run *run, bool makes_target, target_address *out,
                                    partread_error *err);
void target_address_clear(target_address *address);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(target_address, target_address_clear)

#endif
