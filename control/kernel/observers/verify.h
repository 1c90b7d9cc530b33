/*
 * Verifying one person against all of a gadget's sources.
 *
 * A person has one run of checks for a gadget at a time, on all nodes, and whoever asks meanwhile
 * waits for that. It goes on to its end even if they stop waiting.
 */
#ifndef COS_KERNEL_OBSERVERS_VERIFY_H
#define COS_KERNEL_OBSERVERS_VERIFY_H

#include "kernel/observers/admission.h"
#include "op/op.h"

OP_RESULT(verification, struct verification);

/* For a user who has a role in the gadget. */
struct verify_order {
    const char *gadget, *user, *name;
    int64_t since; /* older verdicts are checked again; 0 for those past their lifetime */
    uint64_t
        patience_ms; /* after which the checks are given as they are; 0 for one question's time */

    /* Every check is given, and the optional ones are made. Otherwise a pass may have no checks. */
    bool thorough;
};

/* Gives the checks' states, whether or not they passed. Verdicts that stand cost one round trip. */
void verify_run(struct verify_order order, verification_cb *done, void *arg);

/* NULL if they may see the gadget; otherwise `fault`, filled in. It tells nothing that was read. */
const struct fault *verify_fault(const struct verification *verification, struct fault *fault);

extern const struct fault fault_restless;

#endif
