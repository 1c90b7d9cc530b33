/* The methods of GadgetApi through which a person gets verified. */
#include <stdlib.h>

#include "kernel/accounts/accounts.h"
#include "kernel/api/handlers.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/observers/admission.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/rows.h"
#include "kernel/observers/verify.h"
#include "kernel/observers/view.h"
#include "kernel/sharing/graph.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/users/accounts.h"

/* Where an account would have to be. It is all that is told of the resource. */
static json_t *site_of(const json_t *source)
{
    json_t *site = json_object_get(json_object_get(source, "service"), "site");
    const char *url = record_string(json_object_get(source, "resource"), "url");
    if (site || !url_is_web(span_of(url)))
        return json_incref(site);
    return value_text(url_split(url).origin);
}

static json_t *shape_check(struct pool *pool, const json_t *check, enum role role)
{
    const json_t *source = json_object_get(check, "source"), *account;
    json_t *shape = json_pack("{sssssssssO*}", "source", record_string(source, "id"), "gatekeeper",
                              record_string(source, "gatekeeper"), "title", source_vendor(source),
                              "state", check_state_name(check_state_of(check)), "account",
                              json_object_get(check, "account"));
    if (role >= ROLE_BUILD)
        json_object_set(shape, "bindings", json_object_get(check, "bindings"));
    if (!head_has(check, "accounts"))
        return shape;
    json_t *accounts = json_array();
    size_t i;
    json_array_foreach (json_object_get(check, "accounts"), i, account)
        json_array_append_new(accounts,
                              account_metadata(record_read(pool, &account_type, (json_t *)account,
                                                           &(const struct fault *){ 0 })));
    json_object_set_new(shape, "accounts", accounts);
    json_object_set_new(shape, "site", site_of(source));
    return shape;
}

struct inquiry {
    struct call *call;
    json_t *shapes;
};

/* They may have been made an observer just after they were removed. */
static void verification_reopened(void *arg, const struct fault *fault, json_t *record)
{
    struct inquiry *inquiry = arg;
    if (fault_is(fault, CAUSE_NO_GADGET))
        observers_tidy(inquiry->call->self, NULL, NULL);
    call_finish(inquiry->call, fault, inquiry->shapes);
    json_decref(inquiry->shapes);
    free(inquiry);
}

static void verification_done(void *arg, const struct fault *fault, json_t *plan)
{
    struct call *call = arg;
    if (fault) {
        call_finish(call, fault, NULL);
        return;
    }
    struct inquiry *inquiry = xmalloc(sizeof *inquiry);
    *inquiry = (struct inquiry){ call, json_array() };
    json_t *check;
    size_t i;
    json_array_foreach (json_object_get(plan, "checks"), i, check)
        json_array_append_new(inquiry->shapes,
                              shape_check(call->pool, check, role_of(call->subject)));
    gadget_open(call->who, span_of(call->self), verification_reopened, inquiry);
}

void api_get_verification(struct call *call, json_t *const argv[])
{
    if (view_is_free(call->who, call->subject))
        call_return(call, json_array());
    else
        verify_run(call->who, call->self, verification_done, call);
}

struct choice {
    struct call *call;
    json_t *input;
};

static void choice_stored(void *call, const struct fault *fault, json_t *result)
{
    call_finish(call, fault, NULL);
}

static void choice_got_accounts(void *arg, const struct fault *fault, struct account_list *list)
{
    json_t *accounts = accounts_json(list);
    struct choice *choice = arg;
    struct call *call = choice->call;
    json_object_set(choice->input, "accounts", accounts);
    if (fault)
        call_finish(call, fault, NULL);
    else
        aftermath_run(call->who, call->self, admission_choose, json_incref(choice->input),
                      choice_stored, call);
    json_decref(choice->input);
    free(choice);
}

void api_choose_account(struct call *call, json_t *const argv[])
{
    const struct principal *who = call->who;
    struct choice *choice = xmalloc(sizeof *choice);
    *choice = (struct choice){ call, json_pack("{sssOsOso}", "name", who->name, "source", argv[0],
                                               "account", argv[1], "wanted",
                                               admission_wanted(who->user)) };
    store_list_accounts(who->user, choice_got_accounts, choice);
}
