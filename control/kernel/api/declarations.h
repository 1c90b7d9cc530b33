/* A gadget's methods, as TypeScript. */
#ifndef COS_KERNEL_API_DECLARATIONS_H
#define COS_KERNEL_API_DECLARATIONS_H

#include "kernel/api/bindings.h"

/* GadgetApi's. Someone who may not read the code learns only the methods' names. */
handler_fn api_get_types;

#endif
