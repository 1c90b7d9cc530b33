/* What a transfer would do. It changes nothing. */
#ifndef COS_KERNEL_GADGETS_SURVEY_H
#define COS_KERNEL_GADGETS_SURVEY_H

#include "kernel/gadgets/handover.h"
#include "kernel/observers/check.h"
#include "op/op.h"
#include "store/records/user.h"

/* A gadget that the new owner could not open. */
struct hindrance {
    const struct gadget *gadget;
    struct check check;
};
ARRAY(hindrances, struct hindrance);

struct survey {
    struct pool *pool;
    struct gadgets moving, kept; /* the second have read what must not be shared */
    struct moves moves;
    struct hindrances tried; /* those that have not passed are hindrances */
};
OP_RESULT(survey, struct survey);

/* The new owner is tried with their own accounts, for as long as one question may take. */
void survey_run(const struct user *from, const struct user *to, survey_cb *done, void *arg);

#endif
