/* Asking each source's gatekeeper whether one person may see what the gadget has read. */
#ifndef COS_KERNEL_OBSERVERS_VERIFY_H
#define COS_KERNEL_OBSERVERS_VERIFY_H

#include "kernel/core/principal.h"
#include "kernel/observers/admission.h"

OP_RESULT(verification, struct verification);

/*
 * For a user whom gadget_open() has allowed. Gives every check's state, whether or not they passed.
 * A person has one verification of a gadget under way. Those who ask meanwhile share the next.
 */
void verify_run(struct principal *who, const char *gadget, verification_cb *done, void *arg);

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
    json_t *tracked;          /* in a trial: what to check, in place of what the source tracks */
    enum check_state trouble; /* the host notes here why a read failed */
};

/* One call to addObserver(), which sets the state of `check`. With `tracked` it is a trial. */
void verify_ask(const char *gadget, struct check *check, const char *observer, json_t *tracked,
                uint64_t timeout_ms, value_cb *done, void *arg);

/* With the gatekeepers that are disabled now. It borrows `accounts`. */
struct applicant applicant_of(struct pool *pool, const char *user, const char *name,
                              struct accounts accounts);

/* A binding with no id, in which a source's gatekeeper runs for one call. */
struct binding *source_binding(struct pool *pool, const char *gadget, const struct source *source);

extern const struct fault fault_restless;

#endif
