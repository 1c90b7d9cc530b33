/*
 * Notices between the parts of all nodes, over Redis's publish/subscribe. A notice is a hint to
 * look again, never authority: publish it after the change has committed, and on hearing it read
 * the truth from Redis. Every node receives every notice, so they are for what people do, not for
 * each call of a gadget.
 *
 * A topic has no spaces, and is "KIND" or "KIND:ID". Nodes of different versions share the bus, so
 * a listener ignores what it does not know.
 */
#ifndef COS_STORE_NODES_BUS_H
#define COS_STORE_NODES_BUS_H

#include "base/list.h"
#include "store/redis/redis.h"

enum { BUS_MESSAGE_MAX = 4096 };

/*
 * `notice` is a borrowed object. It is NULL if notices may have been missed, or this one was too
 * large: then look at everything again. The callback may publish, listen and leave.
 */
typedef void notice_cb(void *arg, const json_t *notice);

/* All zeros is one that is not listening. */
struct bus_listener {
    struct list link;
    struct bus_topic *topic;
    notice_cb *heard;
    void *arg;
};

void bus_listen(struct bus_listener *listener, const char *name, notice_cb *heard, void *arg);
void bus_leave(struct bus_listener *listener); /* harmless if it is not listening */

/*
 * Takes `notice`, a plain JSON object; NULL stands for an empty one. This node's listeners hear it
 * after this returns, but before anything is written to a peer, and even if Redis is down.
 */
void bus_publish(const char *topic, json_t *notice);

/* The same, for this node's listeners alone. */
void bus_tell_here(const char *topic, json_t *notice);

/* For node_join(). */
void bus_open(struct redis_address *address);

#endif
