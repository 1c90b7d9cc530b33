/* How an operation fails, and how an asynchronous one reports back. */
#ifndef COS_DATA_FAULT_H
#define COS_DATA_FAULT_H

#include <jansson.h>
#include <stdbool.h>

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

/* What code tells apart, where one code covers several things. Clients see only the code. */
enum fault_cause {
    CAUSE_OTHER,
    CAUSE_NO_GADGET,
    CAUSE_DAMAGED,       /* a stored record cannot be read */
    CAUSE_WRONG_KEY,     /* an account's credential cannot be decrypted */
    CAUSE_REDIS_REFUSED, /* it answered, with an error: it is full, say */
    CAUSE_CONTENDED,     /* a watched key changed before the transaction */
    CAUSE_ELSEWHERE,     /* another live node runs the gadget */
    CAUSE_SHUTDOWN,
    CAUSE_THROWN,      /* by an actor's code */
    CAUSE_ACTOR_ENDED, /* before it answered: it crashed, or was stopped */
    CAUSE_TIMEOUT,     /* an actor, or a verification, did not answer in time */
    CAUSE_HELD,        /* a source waits for the gadget's owner to be verified */
    CAUSE_OVER_CAP,    /* the payer stores too much */
    CAUSE_NO_ROOM,     /* in Redis */
    CAUSE_OVERTAKEN,   /* what a rule was given is out of date, and its operation starts again */
};

struct fault {
    enum fault_code code;
    enum fault_cause cause;
    char message[640]; /* for the user: it names the cause and holds no secret */
};

/* Fills in `fault`, with no particular cause, and returns it. A long message is cut. */
PRINTF_LIKE(3, 4)
struct fault *fault_set(struct fault *fault, enum fault_code code, const char *format, ...);

/* A fault that lasts until the end of the enclosing block. */
#define FAULT(code, ...) fault_set(&(struct fault){ 0 }, code, __VA_ARGS__)

/* For a check or a rule: fills in `fault`, and is false. */
#define REFUSE(fault, ...) (fault_set(fault, __VA_ARGS__), false)
#define REFUSE_AS(fault, why) (*(fault) = *(why), false)

/* Whether there is a fault, and it has this cause. */
static inline bool fault_is(const struct fault *fault, enum fault_cause cause)
{
    return fault && fault->cause == cause;
}

/* Whether a listing leaves out the gadget that gave this fault, and goes on with the others. */
static inline bool fault_is_unlisted(const struct fault *fault)
{
    return fault_is(fault, CAUSE_NO_GADGET) || fault_is(fault, CAUSE_DAMAGED);
}

/* One answer for a gadget that does not exist and for one that is somebody else's. */
extern const struct fault fault_no_gadget;

/* Called exactly once. `fault` is NULL on success. Both it and `value` are borrowed. */
typedef void value_cb(void *arg, const struct fault *fault, json_t *value);

#endif
