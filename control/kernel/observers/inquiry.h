/* Asking a source's gatekeeper whether one person may see what has been read there. */
#ifndef COS_KERNEL_OBSERVERS_INQUIRY_H
#define COS_KERNEL_OBSERVERS_INQUIRY_H

#include "kernel/observers/check.h"
#include "op/op.h"
#include "store/records/binding.h"

OP_RESULT(applicant, struct applicant);

/* Gives their accounts, and which of `sources`, which are borrowed, name them as a reader. */
void applicant_load(const char *user, const char *name, const struct sources *sources,
                    applicant_cb *done, void *arg);

/* Whom a gatekeeper that has been handed a ticket may read as. */
struct verifier {
    const char *ticket, *user;

    /* Where their clearance is. The ticket works only for as long as that has it. */
    const char *gadget, *source;

    /* In a trial there is no clearance yet, and these stand for it. */
    const char *name, *account;
};
ARRAY(verifiers, struct verifier);

/* What the host (kernel/host/) of a gatekeeper that answers one addObserver() is given. */
struct inquiry {
    struct pool *pool;
    struct verifier verifier;
    json_t *tracked;          /* what listTracked() gives */
    enum check_state trouble; /* the host notes here why a read failed */
};

/*
 * Puts the question of `check` to addObserver(), and sets its state. The time limit runs from when
 * its turn comes among those about that user's sources at that site. `observer` is NULL only in a
 * trial.
 */
void inquiry_ask(const char *gadget, struct check *check, const char *observer, value_cb *done,
                 void *arg);

/*
 * The same for a new check whose person has no clearance, so that nothing is stored. They are tried
 * with the account that they have `chosen`, if that is not NULL. `pool` has the check, and a
 * question with no `strings` is one that only naming can answer.
 */
void inquiry_try(struct pool *pool, const char *gadget, struct check *check, const char *chosen,
                 value_cb *done, void *arg);

/* A binding with no id, in which a source's gatekeeper runs for one call. */
struct binding *source_binding(struct pool *pool, const char *gadget, const struct source *source);

#endif
