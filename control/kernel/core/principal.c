#include "kernel/core/principal.h"

#include <stdlib.h>

#include "kernel/core/users.h"

const struct fault fault_signed_out = { .code = FAULT_SIGNED_OUT,
                                        .message = "You are not signed in." };

static struct list by_token = LIST_OF(by_token);

static void release(void *principal)
{
    principal_unref(principal);
}

static struct principal *principal_make(const char *user, const char *name, const char *agent,
                                        const char *agent_name)
{
    struct principal *principal = xmalloc(sizeof *principal);
    *principal =
        (struct principal){ .refs = 1,
                            .kind = agent ? PRINCIPAL_AGENT : PRINCIPAL_USER,
                            .name = xstrdup(name),
                            .agent_name = agent ? xstrdup(agent_name ? agent_name : "") : NULL };
    id_copy(principal->user, user);
    id_copy(principal->agent, agent ? agent : "");
    list_init(&principal->place);
    return principal;
}

struct principal *principal_new(struct pool *pool, const char *user, const char *name,
                                const char *token, const char *agent, const char *agent_name)
{
    struct principal *principal = principal_make(user, name, agent, agent_name);
    pool_on_free(pool, release, principal);
    if (token) {
        id_copy(principal->token, token);
        list_append(&by_token, &principal->place);
    }
    return principal;
}

struct principal *principal_for_agent(const struct principal *user, const char *agent,
                                      const char *name)
{
    return principal_make(user->user, user->name, agent, name);
}

struct principal *principal_for_user(struct pool *pool, const struct principal *agent)
{
    struct principal *user =
        principal_new(pool, agent->user, agent->name, NULL, agent->agent, agent->agent_name);
    user->kind = PRINCIPAL_USER;
    return user;
}

void principals_visit(void (*visit)(struct principal *who, const void *arg), const void *arg)
{
    for (struct list *place = by_token.next; place != &by_token; place = place->next)
        visit(CONTAINER_OF(place, struct principal, place), arg);
}

struct principal *principal_ref(struct principal *principal)
{
    if (principal)
        principal->refs++;
    return principal;
}

void principal_unref(struct principal *principal)
{
    if (!principal || --principal->refs)
        return;
    list_remove(&principal->place);
    free(principal->name);
    free(principal->agent_name);
    free(principal);
}

struct principal *principal_keep(struct pool *pool, struct principal *principal)
{
    pool_on_free(pool, release, principal_ref(principal));
    return principal;
}

bool principal_is_admin(const struct principal *principal)
{
    return principal->kind == PRINCIPAL_OPERATOR ||
           (principal->kind == PRINCIPAL_USER && user_is_admin(principal->name));
}
