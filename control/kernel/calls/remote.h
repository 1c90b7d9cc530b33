/* Calls from the kernel to code in an actor, which may be slow, wrong or hostile. */
#ifndef COS_KERNEL_CALLS_REMOTE_H
#define COS_KERNEL_CALLS_REMOTE_H

#include "data/fault.h"
#include "rpc/cap.h"

/* Takes `args`, an array. Returns a promise, which can be called in turn. */
struct cap *remote_send(struct cap *target, const char *method, json_t *args);

/* The same for `args` of any size, of which large ones leave later. */
void remote_ask(struct cap *target, const char *method, json_t *args, cap_cb *answered, void *arg);

/*
 * The same, but gives the result. What was thrown becomes a FAULT_INVALID with CAUSE_THROWN. It is
 * a FAULT_UNAVAILABLE if the actor ends first, or does not answer in `timeout_ms`.
 */
void remote_call(struct cap *target, const char *method, json_t *args, uint64_t timeout_ms,
                 value_cb *done, void *arg);

#endif
