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
    bool lapsed;     /* shut out since; what they have seen still counts */
    int64_t checked; /* when they last passed; 1 if that counts no more; 0 if it is not known */
    int64_t rounds;  /* of checking again, by which the samples differ */
    int64_t blocked; /* when they last kept a read from the gadget; or 0 */

    /*
     * They have yet to be checked for the tracked reads from the place `covered` up to `followed`.
     * Later ones are checked for them as they are made, unless they are `behind`.
     */
    int64_t covered, followed;
    bool behind;
    bool missed;     /* also for one that could not be tracked, and so never can be checked */
    int64_t suspect; /* the place of the read that they last failed on, plus one; or 0 */

    /* The source's user has named them as a reader. */
    bool listed;  /* and its gatekeeper goes by that */
    bool vouched; /* which stands in for the service's answer */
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
    const char *checker; /* the node that is verifying them, until `checking`; or NULL */
    int64_t checking;
};
ARRAY(observers, struct observer);

extern const struct record_type observer_type, clearance_type, choice_type;

#endif
