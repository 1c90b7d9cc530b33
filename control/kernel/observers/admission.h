/*
 * The rules for becoming an observer, and staying one. No I/O. They need the sources, and the
 * applicant's own record.
 *
 *     (none) --> pending --all sources pass--> admitted <--> admitted and lapsed
 *        ^          |                             |
 *        +----------+ a failure, or a read        | losing access, and nothing else
 *        |            that they must not see      |
 *        +----------------------------------------+
 *
 * A verification goes in steps, each of which asks about a part of what has been read. A pending
 * clearance that has got some way outlasts a failure, so that the next attempt goes on from there.
 */
#ifndef COS_KERNEL_OBSERVERS_ADMISSION_H
#define COS_KERNEL_OBSERVERS_ADMISSION_H

#include "kernel/observers/check.h"
#include "store/records/ledger.h"

/* What a step is to go by. */
struct terms {
    const struct applicant *applicant;
    int64_t since;    /* older verdicts are checked again */
    bool thorough;    /* the optional checks are made too */
    size_t batch;     /* how many reads one question may be about */
    const char *node; /* that will ask */
};

/* A check for each source that is on somebody else's account. It is in the ledger's pool. */
struct verification {
    struct pool *pool;
    int64_t version; /* the gadget's `sources_version` */
    const char *observer;
    struct checks checks;
    bool of_owner;  /* it is the gadget's owner's */
    bool finished;  /* otherwise another step must follow, once each question has its answer */
    bool elsewhere; /* another node is asking, so there are none */
    bool overtaken; /* a read that they may not see has made one of the checks start again */
};

/* Whether they can see the gadget with no check against this source, if they are still named. */
bool admission_stands(struct ledger *ledger, const struct source *source, const char *user,
                      int64_t since);

/* Whether it has been read on somebody else's account, and they have no such verdict on it. */
bool admission_is_lacking(struct ledger *ledger, const struct source *source, const char *user,
                          int64_t since);

/*
 * Takes the answers to the step before, unless that is NULL, and plans the next. It asks only about
 * sources whose tracked reads the ledger has.
 */
struct verification *admission_step(struct ledger *ledger, const struct terms *terms,
                                    const struct verification *before);

bool admission_choose(struct ledger *ledger, const struct applicant *applicant, const char *source,
                      const char *account, struct fault *fault);

/* Admits someone who was found, at that time, able to read all that `source` has. */
void admission_grant(struct ledger *ledger, const struct check *passed, const struct source *source,
                     int64_t checked);

/* The check that best explains why they cannot see the gadget; or NULL. */
const struct check *admission_obstacle(const struct verification *verification);

#endif
