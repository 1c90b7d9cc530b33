/* The methods that agents have. A new method is denied until it is listed. */
#ifndef COS_KERNEL_AGENTS_AUTHORITY_H
#define COS_KERNEL_AGENTS_AUTHORITY_H

#include <stdbool.h>

/* With an agent's token. On a gadget, its role must allow the method too. */
bool agent_may_call(const char *interface, const char *method);

/* Of GadgetApi, on an agent's own record (agents.h), which only its user and the operator reach. */
bool agent_record_has(const char *method);

#endif
