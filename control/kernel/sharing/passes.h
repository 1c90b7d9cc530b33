/*
 * A pass is held by whatever goes on after the access check: a socket, a batch, a download, a stub.
 * It ends when its holder's role falls. Take it within gadget_open()'s callback, before anything
 * else is waited for, and no removal can be missed. Other nodes' changes come as recalls.
 */
#ifndef COS_KERNEL_SHARING_PASSES_H
#define COS_KERNEL_SHARING_PASSES_H

#include "kernel/sharing/access.h"
#include "kernel/sharing/graph.h"
#include "loop/loop.h"

struct pass;

/* The pass has been released already. `code` is a WebSocket close code. */
typedef void pass_ended_fn(struct pass *pass, uint16_t code, const char *reason);

/* All zeros is one that is not held. */
struct pass {
    char gadget[ID_SIZE];
    enum role role;
    struct principal *who; /* NULL unless it is held */
    bool blind;            /* it shows nothing by itself, so its holder needs no verifying */
    char opening[ID_SIZE]; /* an agent's (kernel/sharing/openings.h), which it holds; or empty */

    struct holders *holders;
    struct list place; /* among those */
    struct timer expiry;
    pass_ended_fn *ended;
};

void pass_hold(struct pass *pass, struct principal *who, const struct access *access,
               pass_ended_fn *ended);

/* Harmless on one that is not held. `gadget` and `role` stay. */
void pass_release(struct pass *pass);

/* Ends the passes to `gadget`, or with NULL to any, for which `chosen` holds, even the operator's.
 */
void passes_end(const char *gadget, bool (*chosen)(const struct pass *pass, const void *arg),
                const void *arg, uint16_t code, const char *reason);

/* Ends those that have more than `reach` gives, and times the rest to `expiry`. */
void passes_judge(const char *gadget, const struct reach *reach, int64_t expiry);

/* A new {GADGET: true} of those to which passes are held: of all gadgets, or just of this one. */
json_t *passes_list(const char *gadget, bool owners_too);

/* A new {GADGET: {USER: name}} of those whose passes are not blind, without the operator. */
json_t *passes_list_viewers(void);

/* Somebody's standing has fallen: has every collaborator's pass judged again. */
void passes_doubt(void);

#endif
