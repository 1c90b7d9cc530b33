/* Finding a person's role in a gadget. */
#ifndef COS_KERNEL_SHARING_ACCESS_H
#define COS_KERNEL_SHARING_ACCESS_H

#include "kernel/core/principal.h"
#include "store/gadgets/gadgets.h"

struct access {
    struct pool *pool;
    struct gadget *gadget;
    enum role role;       /* the operator's is ROLE_OWNER */
    int64_t expires;      /* when a group's membership may end it; or 0 */
    const char *env_name; /* what an agent calls the gadget; or NULL */
    const char *opening;  /* an agent's, after gadget_view(); or NULL */
};
ARRAY(accesses, struct access);
OP_RESULT(access, struct access);

struct access_page {
    struct pool *pool;
    struct accesses all;
    const char *cursor; /* NULL at the end */
};
OP_RESULT(access_page, struct access_page);

/*
 * The one access check. It gives `fault_no_gadget` to whoever has no role. The answer allows for
 * every change that this node has acted on by the time of the callback. Whatever outlasts that
 * takes a pass (passes.h). For the owner it is one read.
 */
void gadget_open(struct principal *who, struct span id, access_cb *done, void *arg);

/* The same for records already read, only to list them. Those with no role are left out. */
void access_list(struct principal *who, struct gadget_page *gadgets, access_page_cb *done,
                 void *arg);

/* Access to this gadget, or with NULL to any, has narrowed: the checks under way start again. */
void access_doubt(const char *gadget);

#endif
