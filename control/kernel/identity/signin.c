#include "kernel/identity/signin.h"

#include <stdlib.h>

#include "kernel/core/kernel.h"
#include "kernel/core/users.h"
#include "kernel/sharing/standing.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/users/standings.h"
#include "store/users/users.h"

/* A credential being made. */
struct grant {
    enum credential_kind kind;
    uint64_t lifetime_ms;
    char secret[SECRET_SIZE];
    json_t *record, *result;
    json_t *offered; /* for a session, the link's secret */
    value_cb *done;
    void *arg;
};

static struct grant *grant_new(enum credential_kind kind, uint64_t lifetime_ms, value_cb *done,
                               void *arg)
{
    struct grant *grant = xmalloc(sizeof *grant);
    *grant = (struct grant){
        .kind = kind, .lifetime_ms = lifetime_ms, .record = json_object(), .done = done, .arg = arg
    };
    id_generate(grant->secret, SECRET_SIZE);
    return grant;
}

static void grant_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct grant *grant = arg;
    grant->done(grant->arg, fault, fault ? NULL : grant->result);
    json_decref(grant->record);
    json_decref(grant->result);
    json_decref(grant->offered);
    free(grant);
}

static void grant_got_user(void *arg, const struct fault *fault, json_t *user)
{
    struct grant *grant = arg;
    if (fault) {
        grant_finish(grant, fault, NULL);
        return;
    }
    int64_t now = clock_now();
    json_object_set(grant->record, "user", json_object_get(user, "user"));
    json_object_set(grant->record, "name", json_object_get(user, "name"));
    json_object_set_new(grant->record, "created", json_integer(now));
    if (grant->lifetime_ms)
        json_object_set_new(grant->record, "expires",
                            json_integer(now + (int64_t)grant->lifetime_ms));
    store_put_credential(grant->kind, span_of(grant->secret), grant->record, grant->lifetime_ms,
                         grant_finish, grant);
}

void signin_create_link(struct span user, json_t *gadget, value_cb *done, void *arg)
{
    if (gadget && !id_valid(value_span(gadget))) {
        done(arg, &fault_no_gadget, NULL);
        return;
    }
    struct grant *grant = grant_new(CREDENTIAL_LOGIN, kernel.login_lifetime_ms, done, arg);
    if (gadget)
        json_object_set(grant->record, "gadget", gadget);
    grant->result = json_sprintf("%s/login#%s", kernel.public_url, grant->secret);
    user_find(user, grant_got_user, grant);
}

static void redeem_took_link(void *arg, const struct fault *fault, json_t *link)
{
    static const struct fault spent = { .code = FAULT_SIGNED_OUT,
                                        .message =
                                            "This sign-in link has been used, or has expired." };
    struct grant *grant = arg;
    grant->result =
        json_pack("{sssO*}", "secret", grant->secret, "gadget", json_object_get(link, "gadget"));
    if (suspensions_include(record_string(link, "user")))
        fault = &fault_suspended;
    grant_got_user(grant, fault || link ? fault : &spent, link);
}

static void redeem_refreshed(void *arg, const struct fault *fault, json_t *value)
{
    struct grant *grant = arg;
    if (fault)
        grant_finish(grant, fault, NULL);
    else
        store_take_credential(CREDENTIAL_LOGIN, value_span(grant->offered), redeem_took_link,
                              grant);
}

void signin_redeem_link(struct span secret, value_cb *done, void *arg)
{
    struct grant *grant = grant_new(CREDENTIAL_SESSION, kernel.session_lifetime_ms, done, arg);
    grant->offered = value_text(secret);
    suspensions_refresh(redeem_refreshed, grant);
}

void signin_end_session(struct span secret, value_cb *done, void *arg)
{
    store_take_credential(CREDENTIAL_SESSION, secret, done, arg);
}
