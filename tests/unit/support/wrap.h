/* wrap.h - stand-ins for the functions that local.mk gives to the linker's --wrap. */
#ifndef PARTREAD_TESTS_WRAP_H
#define PARTREAD_TESTS_WRAP_H

/* Declares real_NAME, and starts the definition of the function that is called in its place. */
#define WRAP(type, name, parameters)                                                                         \
    type real_##name parameters __asm__("__real_" #name);                                                    \
    type wrap_##name parameters __asm__("__wrap_" #name);                                                    \
    type wrap_##name parameters

#endif
