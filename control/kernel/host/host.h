/* All that a gatekeeper can ask of cosd. It may be hostile. */
#ifndef COS_KERNEL_HOST_HOST_H
#define COS_KERNEL_HOST_HOST_H

#include "kernel/calls/method.h"

/* The `self` of its calls. */
struct host {
    json_t *binding;
    json_t *verifiers; /* those that the actor has been handed, each with its holder
                          (observers/reads.h) */
    int64_t held;      /* the action whose submitAction() waits for the backlog; or 0 */
};

json_t *host_binding(const struct call *call);

/* With no `id` in `binding` (kernel/bindings/bindings.h), it can only read. */
struct cap *host_serve(json_t *binding);

#endif
