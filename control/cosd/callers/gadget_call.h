/* One call from cosd to the control entry of a gadget, on whichever node runs it. */
#ifndef COS_COSD_CALLERS_GADGET_CALL_H
#define COS_COSD_CALLERS_GADGET_CALL_H

#include "data/fault.h"

/* As control_call(). The gadget is started if need be. `method` is a constant. */
void control_call_gadget(const char *gadget, const char *method, json_t *args, value_cb *done,
                         void *arg);

#endif
