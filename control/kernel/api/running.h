/*
 * AdminApi's view of the gadgets that are running, on all nodes. Each node answers a census
 * (store/nodes/census.h) with {gadgets: [{id, started, sessions, storage, memory, cpu}]}.
 */
#ifndef COS_KERNEL_API_RUNNING_H
#define COS_KERNEL_API_RUNNING_H

/* On the bus: {gadget, pausedBy?}. It is to be stopped by whichever node runs it. */
#define TOPIC_STOP "stop"

#endif
