#include "kernel/identity/signin.h"

#include "kernel/core/kernel.h"
#include "kernel/core/users.h"
#include "kernel/sharing/standing.h"
#include "loop/clock.h"
#include "rpc/json.h"
#include "store/users/standings.h"

/* A link or a session being made. */
struct making {
    OP_HEADER;
    enum login_kind kind;
    char secret[SECRET_SIZE];
    const char *gadget;  /* where the link leads */
    struct span offered; /* for a session, the link's secret */
};

static struct making *making_new(enum login_kind kind, value_cb *done, void *arg)
{
    struct making *op = value_op_new(sizeof *op, done, arg);
    op->kind = kind;
    id_generate(op->secret, SECRET_SIZE);
    return op;
}

static void making_stored(void *arg, const struct fault *fault, json_t *value)
{
    struct making *op = arg;
    value = op->kind == LOGIN_LINK
                ? json_sprintf("%s/login#%s", kernel.public_url, op->secret)
                : json_pack("{ssss*}", "secret", op->secret, "gadget", op->gadget);
    value_op_finish(op, fault, pool_take(op->pool, value));
}

static void making_store(struct making *op, const char *user, const char *name,
                         uint64_t lifetime_ms)
{
    int64_t now = clock_latest();
    struct login *login = RECORD_NEW(op->pool, login, .user = user, .name = name, .created = now,
                                     .expires = lifetime_ms ? now + (int64_t)lifetime_ms : 0,
                                     .gadget = op->kind == LOGIN_LINK ? op->gadget : NULL);
    store_put_login(op->kind, span_of(op->secret), login, making_stored, op);
}

static void link_got_user(void *op, const struct fault *fault, struct user *user)
{
    if (fault)
        op_end(op, fault);
    else
        making_store(op, user->id, user->name, kernel.login_lifetime_ms);
}

void signin_create_link(struct span user, json_t *gadget, value_cb *done, void *arg)
{
    struct making *op = making_new(LOGIN_LINK, done, arg);
    op->gadget = pool_text(op->pool, json_string_value(gadget));
    if (gadget && !id_valid(value_span(gadget)))
        op_end(op, &fault_no_gadget);
    else
        user_find(user, link_got_user, op);
}

static void redeem_took_link(void *arg, const struct fault *fault, struct login *link)
{
    struct making *op = arg;
    if (!link) {
        op_end(op,
               fault ? fault
                     : FAULT(FAULT_SIGNED_OUT, "This sign-in link has been used, or has expired."));
    } else if (suspensions_include(link->user)) {
        op_end(op, &fault_suspended);
    } else {
        op->gadget = pool_text(op->pool, link->gadget);
        making_store(op, link->user, link->name, kernel.session_lifetime_ms);
    }
}

static void redeem_refreshed(void *arg, const struct fault *fault, json_t *value)
{
    struct making *op = arg;
    if (fault)
        op_end(op, fault);
    else
        store_take_login(LOGIN_LINK, op->offered, redeem_took_link, op);
}

void signin_redeem_link(struct span secret, value_cb *done, void *arg)
{
    struct making *op = making_new(LOGIN_SESSION, done, arg);
    op->offered = (struct span){ pool_span(op->pool, secret), secret.len };
    suspensions_refresh(redeem_refreshed, op);
}

void signin_end_session(struct span secret, login_cb *done, void *arg)
{
    store_take_login(LOGIN_SESSION, secret, done, arg);
}
