/* How an operation fails, and how an asynchronous one reports back. */
#ifndef COS_DATA_FAULT_H
#define COS_DATA_FAULT_H

#include <jansson.h>

#include "base/alloc.h"

enum fault_code {
    FAULT_SIGNED_OUT,
    FAULT_NOT_FOUND,
    FAULT_DENIED,
    FAULT_INVALID,
    FAULT_LIMIT,
    FAULT_UNAVAILABLE,
    FAULT_UNVERIFIED,
    FAULT_CONFLICT,
    FAULT_LOAD_FAILED,
    FAULT_RETRY, /* only a gatekeeper gets it */
};

struct fault {
    enum fault_code code;
    char message[640]; /* for the user: it names the cause and holds no secret */
};

/* Fills in `fault` and returns it. A long message is cut. */
PRINTF_LIKE(3, 4)
const struct fault *fault_set(struct fault *fault, enum fault_code code, const char *format, ...);

/* A fault that lasts until the end of the enclosing block. */
#define FAULT(code, ...) fault_set(&(struct fault){ 0 }, code, __VA_ARGS__)

/* One answer for a gadget that does not exist and for one that is somebody else's. */
extern const struct fault fault_no_gadget;

/* Called exactly once. `fault` is NULL on success. Both it and `value` are borrowed. */
typedef void value_cb(void *arg, const struct fault *fault, json_t *value);

#endif
