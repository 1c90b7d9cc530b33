/* What every call of a gatekeeper to its host must pass, since each may carry the gadget's data. */
#ifndef COS_KERNEL_HOST_GATE_H
#define COS_KERNEL_HOST_GATE_H

#include "kernel/calls/method.h"

/*
 * binding_open(), for a binding whose user also has access and may see all that has been read.
 * Gives the book (store/gadgets/book.h), with the record, the sources and that user. Calls for one
 * binding call back in order.
 */
void gate_pass(json_t *binding, value_cb *done, void *arg);

/* Whether that book shows the binding's source as read. */
bool gate_is_marked(const json_t *book, const json_t *binding);

/*
 * Calls back once the binding may send a read, and its source is durably marked: even an error may
 * tell the gadget something. With no `book`, there is no gadget to tell. It may call back at once.
 */
void gate_read(const json_t *book, json_t *binding, value_cb *done, void *arg);

#endif
