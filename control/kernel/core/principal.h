/* Who is asking. One credential decides that, for a request's whole life. */
#ifndef COS_KERNEL_CORE_PRINCIPAL_H
#define COS_KERNEL_CORE_PRINCIPAL_H

#include "base/list.h"
#include "data/id.h"
#include "op/op.h"

enum principal_kind {
    PRINCIPAL_USER,
    PRINCIPAL_AGENT,    /* accountable to the user, with none of their rights */
    PRINCIPAL_OPERATOR, /* cosctl without --as */
};

struct principal {
    unsigned refs;
    enum principal_kind kind;
    char user[ID_SIZE];
    char *name;
    char session[HASH_SIZE]; /* the hash of the cookie that decided; or empty */
    char token[ID_SIZE];     /* the id of the token that decided; or empty */
    char agent[ID_SIZE];     /* or empty, and then its name is NULL */
    char *agent_name;
    struct list place;
    int64_t expires;  /* when the sign-in ends; or 0 */
    unsigned watches; /* that its session has (kernel/api/watch.c) */
    bool by_operator; /* through cosctl, with --as or without */
    bool revoked;     /* calls that are still queued must not run */
};

OP_RESULT(principal, struct principal);

extern const struct fault fault_signed_out;

/*
 * A new one, which lasts as long as `pool` unless it is given a reference. The last three may be
 * NULL.
 */
struct principal *principal_new(struct pool *pool, const char *user, const char *name,
                                const char *token, const char *agent, const char *agent_name);

/* A new one with the rights of one of the user's agents, for the user's own look at them. */
struct principal *principal_for_agent(const struct principal *user, const char *agent,
                                      const char *name);

/* A new one for what cosd does in the name of an agent's user. It can bind none of their accounts.
 */
struct principal *principal_for_user(struct pool *pool, const struct principal *agent);

/* Calls `visit` on each that a token has let in. It must not free one. */
void principals_visit(void (*visit)(struct principal *who, const void *arg), const void *arg);

/* NULL is fine for both. */
struct principal *principal_ref(struct principal *principal);
void principal_unref(struct principal *principal);

/* Is `principal`, which now lasts as long as `pool`. */
struct principal *principal_keep(struct pool *pool, struct principal *principal);

bool principal_is_admin(const struct principal *principal);

#endif
