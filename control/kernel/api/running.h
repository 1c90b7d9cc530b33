/*
 * AdminApi's view of the gadgets that are running, on all nodes. Each node answers a census
 * (store/nodes/census.h) with {gadgets: [{id, started, sessions, storage, memory?, cpu?}]}.
 */
#ifndef COS_KERNEL_API_RUNNING_H
#define COS_KERNEL_API_RUNNING_H

#include "kernel/calls/method.h"

/* On the bus: {gadget} is to be stopped by whichever node runs it. */
#define TOPIC_STOP "stop"

void api_list_running_gadgets(struct call *call, json_t *const argv[]);
void api_stop_gadget(struct call *call, json_t *const argv[]);

#endif
