/* The rule by which one member of a circle (circle.h) takes on what others have read. No I/O. */
#ifndef COS_KERNEL_OBSERVERS_CARRY_H
#define COS_KERNEL_OBSERVERS_CARRY_H

#include "kernel/actions/queue.h"

/* A new array with a copy of each item of `cargo` that would add to the book. */
json_t *carry_lacking(const json_t *book, const json_t *cargo);

/*
 * {items: as vetting_run() left them, links, prohibited, merging}, on the whole book. Those who
 * were verified become observers. The result is as in sources.h.
 */
rule_fn carry_in;

#endif
