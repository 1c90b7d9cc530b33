/* The rules for what comes into a gadget through a binding, and goes out. No I/O. */
#ifndef COS_KERNEL_OBSERVERS_FLOWS_H
#define COS_KERNEL_OBSERVERS_FLOWS_H

#include "kernel/actions/queue.h"
#include "kernel/observers/sources.h"

/* What a gatekeeper says of a read. Each list is an array of strings, or NULL. */
struct observation {
    json_t *track, *checked, *excluded, *unsure; /* all but the first are observers' ids */
    bool prohibits_sharing;
};

/* Something is to come in through a binding: a read or, since its reply may be seen, an action. */
struct inflow {
    struct pool *pool;
    const struct binding *binding;
    const struct observation *observation; /* or */
    struct submission *submission;         /* or neither: the source is only marked as read */
    bool repeat; /* the observation seems to be of what was read before, and to concern nobody */
    bool marked; /* a submission's source is known to be so already */

    /* Set by propagate.h. */
    int64_t since;                /* the owner's verdict on a first read must be no older */
    const struct texts *openings; /* that have been followed */
    bool carried;                 /* the binding is another gadget's, or agent's */
    const char *source;           /* the id that its source has there, if that is known */
    bool rehearsal;               /* nothing is to be written */

    /*
     * The outcome. If admitted observers must not see it, these are their names, and nothing is
     * written.
     */
    struct texts blockers;
    bool doubtful; /* the only one is the gadget's owner, and nobody could tell */
};

/* What inflow_decide() needs of the ledger. */
struct wanted inflow_wants(const struct inflow *inflow);

/*
 * Whether a read that is tracked as `track` must be checked for this clearance's person. It need
 * not be for those who have passed on it, or will be tried on it before they see anything more.
 */
bool read_concerns(const struct clearance *clearance, const json_t *track, bool repeated);

/* The rule that notes, for their pages, who has kept a read from the gadget. */
void inflow_note_blockers(struct ledger *ledger, const struct inflow *inflow);

/*
 * Marks the source as read, tracks the observation, and submits the action. An observer who is only
 * pending, and must not see it, is dropped, and one about whom nobody can tell is shut out.
 *
 * It refuses with `fault_overtaken` if something new would come in and the gadget has an opening
 * that has not been followed, or if `repeat` or `source` is wrong; and with CAUSE_HELD if its owner
 * has yet to pass for a first read.
 */
bool inflow_decide(struct ledger *ledger, struct inflow *inflow, struct fault *fault);

extern const struct fault fault_overtaken;

/*
 * Whether a binding may carry the gadget's data out: its user is an observer of every other source
 * that has been read. The ledger has the sources, and that user.
 */
bool flows_let_out(struct ledger *ledger, const struct binding *binding, struct fault *fault);

/* Whether it may read, which once sharing is prohibited depends on its gatekeeper. */
bool flows_let_read(const struct gadget *gadget, const struct binding *binding,
                    struct fault *fault);

#endif
