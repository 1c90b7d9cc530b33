/*
 * The host's calls (kernel/host/host.h) that read, with the binding's account or with an
 * observer's, and that account for what was read. Their `subject` is what gate_pass() gave, or NULL
 * for an actor that serves no gadget.
 *
 * A verifier is an entry's ticket (store/gadgets/book.h). It works in an actor that it was handed
 * to, which is one of that source's, for as long as the entry lasts. The actor's host keeps its
 * holder: {user, and the `gadget` and `source` of the entry if they are another member's of its
 * circle}. In a trial (trial.h) there is no entry yet, and the holder is {user, name, account?}.
 */
#ifndef COS_KERNEL_HOST_READS_H
#define COS_KERNEL_HOST_READS_H

#include "kernel/calls/method.h"

/* reads.c */
handler_fn host_fetch, host_fetch_as, host_is_named, host_list_observers, host_list_tracked;

/* observation.c */
handler_fn host_authorize_observation;

#endif
