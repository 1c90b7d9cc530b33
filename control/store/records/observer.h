/* Someone who has been found able to read what a gadget has, or is being tried. */
#ifndef COS_STORE_RECORDS_OBSERVER_H
#define COS_STORE_RECORDS_OBSERVER_H

#include "data/codec.h"

/* An observer's standing with one source. Until it is admitted it is pending. */
struct clearance {
    RECORD_HEADER;
    const char *source;
    const char *ticket;  /* the verifier, with which that source's gatekeeper reads as them */
    const char *account; /* theirs; or NULL */
    bool admitted;
    bool lapsed; /* refused since; what they have seen still counts */
};
ARRAY(clearances, struct clearance);

/* Which of their accounts they want to be verified with. */
struct choice {
    RECORD_HEADER;
    const char *source, *account;
};
ARRAY(choices, struct choice);

struct observer {
    RECORD_HEADER;
    const char *user, *name;
    const char *id; /* by which gatekeepers know them */
    struct clearances clearances;
    struct choices choices;
};
ARRAY(observers, struct observer);

extern const struct record_type observer_type, clearance_type, choice_type;

#endif
