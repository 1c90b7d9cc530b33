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
    bool overflowed; /* more has been read than can be tracked */
};
ARRAY(sources, struct source);

/* What was read there, in its gatekeeper's own terms, for checking those who come later. */
struct tracked {
    RECORD_HEADER;
    const char *source;
    json_t *strings;
};
ARRAY(trackeds, struct tracked);

extern const struct record_type source_type, tracked_type;

#endif
