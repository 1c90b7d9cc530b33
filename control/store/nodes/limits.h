/*
 * Tells those who have a gadget open, on any node, that it has met a limit. Nothing is stored, so
 * this works on a Redis that is full.
 */
#ifndef COS_STORE_NODES_LIMITS_H
#define COS_STORE_NODES_LIMITS_H

#include "base/limit.h"
#include "base/list.h"

/* As nodes and clients know them. */
extern const char *const limit_names[LIMITS];

void limits_open(void);

/* It is cheap to repeat. With no gadget it does nothing. */
void limits_tell(const char *gadget, enum limit limit);

/* All zeros is one that is not listening. */
struct limit_listener {
    struct list link;
    struct limit_news *news;
    unsigned untold; /* a bit for each limit, which its owner clears */
    void (*heard)(struct limit_listener *listener);
};

/* `untold` starts with what has just been met, since that may have ended the last session. */
void limits_listen(struct limit_listener *listener, const char *gadget,
                   void (*heard)(struct limit_listener *listener));
void limits_leave(struct limit_listener *listener);

#endif
