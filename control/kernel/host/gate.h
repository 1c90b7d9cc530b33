/* What every call of a gatekeeper to its host must pass, since each may carry the gadget's data. */
#ifndef COS_KERNEL_HOST_GATE_H
#define COS_KERNEL_HOST_GATE_H

#include "store/gadgets/ledger.h"

/*
 * binding_open(), for a binding whose user also has access and may see all that has been read.
 * Gives a ledger with the sources and that user. Calls for one binding call back in order, except
 * that those which meet an aged verdict wait for it to be renewed.
 */
void gate_pass(const struct binding *binding, ledger_cb *done, void *arg);

/* Whether that ledger shows the binding's source as read. */
bool gate_is_marked(struct ledger *ledger, const struct binding *binding);

/*
 * Calls back once the binding may send a read, and its source is durably marked: even an error may
 * tell the gadget something. With no `ledger`, there is no gadget to tell.
 */
void gate_read(struct ledger *ledger, const struct binding *binding, value_cb *done, void *arg);

#endif
