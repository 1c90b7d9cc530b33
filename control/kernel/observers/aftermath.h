/* What follows from a change to a gadget's sources or observers, and from a change to its graph. */
#ifndef COS_KERNEL_OBSERVERS_AFTERMATH_H
#define COS_KERNEL_OBSERVERS_AFTERMATH_H

#include "kernel/actions/queue.h"
#include "kernel/core/principal.h"

/*
 * change_run() for the rules of sources.h and admission.h. Before `done`, which may be NULL, and
 * before the gadget's next change, whoever must be verified again has stopped seeing the gadget.
 */
void aftermath_run(struct principal *who, const char *gadget, rule_fn *rule, json_t *input,
                   value_cb *done, void *arg);

/* Acts on a RECALL_VIEWS (store/nodes/recall.h). */
void aftermath_recheck(const json_t *subject);

/*
 * For kernel.access_lost. Those who were not `removed` may well be back, so their bindings stay,
 * and gate_pass() refuses them meanwhile.
 */
void observers_evict(const char *gadget, json_t *users, bool removed);

/* Removes the records of whoever the graph no longer reaches, in case that call was lost. */
void observers_tidy(const char *gadget, value_cb *done, void *arg);

/* A new scope in which a source's gatekeeper runs for one call, with no binding. */
json_t *source_scope(const char *gadget, const json_t *source);

#endif
