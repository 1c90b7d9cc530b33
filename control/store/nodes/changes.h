/*
 * Tells whoever is watching a user or a gadget, on any node, what kind of thing has changed. Call
 * it once the change has committed. It is cheap: a subject's notices are gathered, and at most five
 * a second reach the bus.
 */
#ifndef COS_STORE_NODES_CHANGES_H
#define COS_STORE_NODES_CHANGES_H

#include "store/nodes/bus.h"

/* The topics of docs/api.md. Their names, not these numbers, go between nodes. */
enum {
    CHANGED_GADGETS = 1 << 0, /* of a user */
    CHANGED_BLUEPRINTS = 1 << 1,
    CHANGED_ACCOUNTS = 1 << 2,
    CHANGED_AGENTS = 1 << 3,
    CHANGED_REQUESTS = 1 << 4,
    CHANGED_ACTIONS = 1 << 5,  /* of both */
    CHANGED_METADATA = 1 << 6, /* of a gadget */
    CHANGED_CODE = 1 << 7,
    CHANGED_PRESENCE = 1 << 8,
    CHANGED_LOGS = 1 << 9,
    CHANGED_BINDINGS = 1 << 10,
    CHANGED_SHARES = 1 << 11,
    CHANGED_CONFIG = 1 << 12,   /* of everyone */
    CHANGED_TROUBLES = 1 << 13, /* of a gadget */
};

/* The subject that every user's watch also listens to. */
#define TAG_EVERYONE "c:admin"

/* Each takes an id, and any number of the flags above. */
void changes_tell_user(const char *user, unsigned what);
void changes_tell_gadget(const char *gadget, unsigned what);

/*
 * A subject is known by its hash tag: a user's, a gadget's, or a group's (store/gadgets/gadgets.h).
 */
void changes_tell(const char *tag, unsigned what);
void changes_tell_all(json_t *tags, unsigned what); /* an object's keys, many to a notice */
void changes_listen(struct bus_listener *listener, const char *tag, notice_cb *heard, void *arg);

/* What a listener's notice says has changed: everything, if it is NULL. */
unsigned changes_in(const json_t *notice);

/* A new array. */
json_t *changes_names(unsigned what);

#endif
