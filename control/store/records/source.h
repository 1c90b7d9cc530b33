/* Where a gadget's data has come from. */
#ifndef COS_STORE_RECORDS_SOURCE_H
#define COS_STORE_RECORDS_SOURCE_H

#include "store/records/scope.h"

/* One resource on one account. It outlives its bindings once it has been read. */
struct source {
    RECORD_HEADER;
    const char *id;
    struct scope scope;
    bool read;
    int64_t code_version; /* the gadget's, when it was first read; or 0 */
    bool given;   /* a collaborator's agent brought it in, and no binding here has read from it */
    bool rebound; /* though there is one now */
    bool unauthorized;     /* the last read was answered 401, which nothing else can confirm */
    const char *moving_to; /* the URL to which a transfer is taking its store; or NULL */

    /* For kernel/observers/tracked.h. */
    bool overflowed;                /* its first row does not have all that was read */
    int64_t spilled, spilled_bytes; /* what the others have */
    bool untracked;                 /* and some of it is in none */
    struct ids repeated;            /* the places of what was last read again, the latest last */
};
ARRAY(sources, struct source);

/* What was read there, in its gatekeeper's own terms, for checking those who come later. */
struct tracked {
    RECORD_HEADER;
    const char *key;
    json_t *strings;
    json_t *places; /* of each among those that are not in the first row; NULL in that row */
};
ARRAY(trackeds, struct tracked);

extern const struct record_type source_type, tracked_type;

#endif
