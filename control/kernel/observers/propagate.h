/*
 * Keeping the read sources of a circle (circle.h) the same. Each refusal is a FAULT_UNVERIFIED.
 *
 * The members have different hash tags, so they change one by one. That is safe because each rule
 * here starts the whole operation again if its member has a link that was not followed, while a new
 * link is written to both its ends before their books are read. Whichever commits first, the other
 * sees it. A failure midway leaves a member with a source too many, and never with one too few.
 */
#ifndef COS_KERNEL_OBSERVERS_PROPAGATE_H
#define COS_KERNEL_OBSERVERS_PROPAGATE_H

#include "kernel/actions/queue.h"

/* An agent has opened a link: gives every member all that any has read, or refuses. */
void spread_merge(const char *agent, value_cb *done, void *arg);

/*
 * aftermath_run() for sources_mark, sources_observe and sources_submit. The binding's source, and
 * the observation, first go to the other members. With none, it costs nothing more.
 */
void spread_run(const char *gadget, rule_fn *rule, json_t *input, value_cb *done, void *arg);

#endif
