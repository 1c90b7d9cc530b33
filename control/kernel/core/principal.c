#include "kernel/core/principal.h"

#include <stdlib.h>

#include "kernel/agents/tokens.h"
#include "kernel/core/text.h"
#include "kernel/core/users.h"
#include "kernel/sharing/standing.h"
#include "loop/loop.h"
#include "store/users/standings.h"
#include "store/users/users.h"

const struct fault fault_signed_out = { .code = FAULT_SIGNED_OUT,
                                        .message = "You are not signed in." };

static const struct fault bad_token = {
    .code = FAULT_SIGNED_OUT,
    .message = "The bearer token is not valid, or has expired or been revoked."
};
static const struct fault reserved_name = { .code = FAULT_DENIED,
                                            .message =
                                                "The name \"" USER_OPERATOR "\" is reserved." };

/* The credential and the suspensions are read side by side, in one round trip. */
struct search {
    enum principal_kind kind;
    bool by_operator;
    char session[HASH_SIZE];
    int64_t expires; /* if the record is not what tells */
    const struct fault *if_unknown;
    unsigned awaited;
    json_t *record;
    struct fault fault; /* if it has a message */
    principal_cb *done;
    void *arg;
};

static struct list by_token = LIST_OF(by_token);

static struct principal *principal_new(const struct search *search, const json_t *record)
{
    struct principal *principal = xmalloc(sizeof *principal);
    *principal = (struct principal){
        .refs = 1,
        .kind = json_object_get(record, "agent") ? PRINCIPAL_AGENT : search->kind,
        .name = xstrdup(record_string(record, "name")),
        .by_operator = search->by_operator,
        .expires = search->expires ? search->expires : record_integer(record, "expires"),
    };
    id_copy(principal->user, record_string(record, "user"));
    memcpy(principal->session, search->session, sizeof principal->session);
    id_copy(principal->token, record_string(record, "token"));
    id_copy(principal->agent, record_string(record, "agent"));
    if (*principal->agent)
        principal->agent_name = xstrdup(record_string(record, "agentName"));
    list_init(&principal->link);
    if (*principal->token)
        list_append(&by_token, &principal->link);
    return principal;
}

static struct principal *principal_derive(const struct principal *from, enum principal_kind kind,
                                          const char *agent, const char *name)
{
    struct principal *principal = xmalloc(sizeof *principal);
    *principal = (struct principal){
        .refs = 1, .kind = kind, .name = xstrdup(from->name), .agent_name = xstrdup(name)
    };
    id_copy(principal->user, from->user);
    id_copy(principal->agent, agent);
    list_init(&principal->link);
    return principal;
}

struct principal *principal_for_agent(const struct principal *user, const char *agent,
                                      const char *name)
{
    return principal_derive(user, PRINCIPAL_AGENT, agent, name);
}

struct principal *principal_for_user(const struct principal *agent)
{
    return principal_derive(agent, PRINCIPAL_USER, agent->agent, agent->agent_name);
}

void principals_visit(void (*visit)(struct principal *who, const void *arg), const void *arg)
{
    for (struct list *link = by_token.next; link != &by_token; link = link->next)
        visit(CONTAINER_OF(link, struct principal, link), arg);
}

static void search_finish(void *arg, const struct fault *fault, json_t *record)
{
    struct search *search = arg;
    if (fault)
        search->fault = *fault;
    if (record)
        search->record = json_incref(record);
    if (--search->awaited)
        return;
    record = search->record;
    fault = *search->fault.message ? &search->fault : NULL;
    if (!fault && suspensions_include(record_string(record, "user")))
        fault = &fault_suspended;
    struct principal *principal = record && !fault ? principal_new(search, record) : NULL;
    search->done(search->arg, fault || record ? fault : search->if_unknown, principal);
    principal_unref(principal);
    json_decref(record);
    free(search);
}

static void search_identity(struct search *search, struct span identity, struct span groups)
{
    if (!identity.len || (search->expires && search->expires <= clock_now()))
        search_finish(search, &fault_signed_out, NULL);
    else if (text_equal_folded(identity, SPAN(USER_OPERATOR)))
        search_finish(search, &reserved_name, NULL);
    else if (groups.data)
        standing_find_user(identity, groups, search_finish, search);
    else
        user_find(identity, search_finish, search);
}

void principal_find(const struct credentials *credentials, principal_cb *done, void *arg)
{
    if (!credentials->operator_socket && !credentials->token.data && !credentials->identity.data &&
        !credentials->cookie.data) {
        done(arg, NULL, NULL);
        return;
    }
    struct search *search = xmalloc(sizeof *search);
    *search = (struct search){ .kind = PRINCIPAL_USER,
                               .by_operator = credentials->operator_socket,
                               .awaited = 2,
                               .done = done,
                               .arg = arg };
    suspensions_refresh(search_finish, search);
    if (credentials->operator_socket && credentials->as.data) {
        user_find(credentials->as, search_finish, search);
    } else if (credentials->operator_socket) {
        search->kind = PRINCIPAL_OPERATOR;
        user_find(SPAN(USER_OPERATOR), search_finish, search);
    } else if (credentials->token.data) {
        search->if_unknown = &bad_token;
        token_find(credentials->token, search_finish, search);
    } else if (credentials->identity.data) {
        search->expires = credentials->identity_expires;
        search_identity(search, text_trim(credentials->identity), credentials->groups);
    } else {
        id_hash(search->session, credentials->cookie);
        store_get_credential(CREDENTIAL_SESSION, credentials->cookie, search_finish, search);
    }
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
    list_remove(&principal->link);
    free(principal->name);
    free(principal->agent_name);
    free(principal);
}

bool principal_is_admin(const struct principal *principal)
{
    return principal->kind == PRINCIPAL_OPERATOR ||
           (principal->kind == PRINCIPAL_USER && user_is_admin(principal->name));
}
