#include "kernel/identity/credentials.h"

#include "kernel/agents/tokens.h"
#include "kernel/core/text.h"
#include "kernel/core/users.h"
#include "kernel/sharing/standing.h"
#include "store/users/standings.h"

/* The credential and the suspensions are read side by side, in one round trip. */
struct search {
    OP_HEADER;
    bool by_operator, as_operator;
    char session[HASH_SIZE];
    int64_t expires; /* of an identity */
    struct principal *found;
};

static void search_arrived(void *arg, const struct fault *fault, json_t *value)
{
    struct search *op = arg;
    if (!op_arrive(op, fault))
        return;
    bool suspended = op->found && suspensions_include(op->found->user);
    principal_op_finish(op, op_note(op, suspended ? &fault_suspended : NULL), op->found);
}

static void search_got_user(void *arg, const struct fault *fault, struct user *user)
{
    struct search *op = arg;
    if (user) {
        op->found = principal_new(op->pool, user->id, user->name, NULL, NULL, NULL);
        op->found->kind = op->as_operator ? PRINCIPAL_OPERATOR : PRINCIPAL_USER;
        op->found->by_operator = op->by_operator;
        op->found->expires = op->expires;
    }
    search_arrived(op, fault, NULL);
}

static void search_got_session(void *arg, const struct fault *fault, struct login *login)
{
    struct search *op = arg;
    if (login) {
        op->found = principal_new(op->pool, login->user, login->name, NULL, NULL, NULL);
        op->found->expires = login->expires;
        memcpy(op->found->session, op->session, HASH_SIZE);
    }
    search_arrived(op, fault, NULL);
}

static void search_got_bearer(void *arg, const struct fault *fault, struct principal *bearer)
{
    struct search *op = arg;
    op->found = principal_keep(op->pool, bearer);
    search_arrived(op, fault, NULL);
}

static void search_identity(struct search *op, struct span identity, struct span groups)
{
    if (!identity.len || (op->expires && op->expires <= clock_now()))
        search_arrived(op, &fault_signed_out, NULL);
    else if (text_equal_folded(identity, SPAN(USER_OPERATOR)))
        search_arrived(op, FAULT(FAULT_DENIED, "The name \"" USER_OPERATOR "\" is reserved."),
                       NULL);
    else if (groups.data)
        standing_find_user(identity, groups, search_got_user, op);
    else
        user_find(identity, search_got_user, op);
}

void principal_find(const struct credentials *credentials, principal_cb *done, void *arg)
{
    struct search *op = principal_op_new(sizeof *op, done, arg);
    if (!credentials->operator_socket && !credentials->token.data && !credentials->identity.data &&
        !credentials->cookie.data) {
        op_end(op, NULL);
        return;
    }
    op_expect(op);
    op_expect(op);
    suspensions_refresh(search_arrived, op);
    if (credentials->operator_socket) {
        op->by_operator = true;
        op->as_operator = !credentials->as.data;
        user_find(op->as_operator ? SPAN(USER_OPERATOR) : credentials->as, search_got_user, op);
    } else if (credentials->token.data) {
        token_find(credentials->token, search_got_bearer, op);
    } else if (credentials->identity.data) {
        op->expires = credentials->identity_expires;
        search_identity(op, text_trim(credentials->identity), credentials->groups);
    } else {
        id_hash(op->session, credentials->cookie);
        store_get_session(op->session, search_got_session, op);
    }
}
