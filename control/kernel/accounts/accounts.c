#include "kernel/accounts/accounts.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/manifests/modes.h"
#include "rpc/json.h"
#include "store/users/accounts.h"

const struct fault fault_no_account = { .code = FAULT_NOT_FOUND,
                                        .message = "There is no such account." };
const struct fault fault_disconnected = { .code = FAULT_DENIED,
                                          .message = "The account has been disconnected." };

const struct fault *accounts_admit(const struct principal *who)
{
    static const struct fault agent = { .code = FAULT_DENIED,
                                        .message = "An agent cannot use accounts." };
    return who->kind == PRINCIPAL_AGENT ? &agent : NULL;
}

const struct gatekeeper *gatekeeper_offered(struct span name, struct fault *fault)
{
    const struct gatekeeper *gatekeeper = gatekeeper_find(name);
    if (!gatekeeper)
        fault_set(fault, FAULT_NOT_FOUND, "There is no gatekeeper called \"%.*s\".",
                  SPAN_ARGS(utf8_prefix(name, 2 * GATEKEEPER_NAME_MAX)));
    return gatekeeper && !mode_check(gatekeeper, fault) ? gatekeeper : NULL;
}

/* An opening or a disconnection. */
struct errand {
    struct principal *who;
    char id[ID_SIZE];
    value_cb *done;
    void *arg;
};

static struct errand *errand_new(struct principal *who, const char *id, value_cb *done, void *arg)
{
    struct errand *errand = xmalloc(sizeof *errand);
    *errand = (struct errand){ .who = principal_ref(who), .done = done, .arg = arg };
    id_copy(errand->id, id);
    return errand;
}

static void errand_finish(void *arg, const struct fault *fault, json_t *account)
{
    struct errand *errand = arg;
    errand->done(errand->arg, fault || account ? fault : &fault_no_account, account);
    principal_unref(errand->who);
    free(errand);
}

void account_open(const struct principal *who, struct span id, value_cb *done, void *arg)
{
    if (accounts_admit(who) || !id_valid(id)) {
        done(arg, accounts_admit(who) ? accounts_admit(who) : &fault_no_account, NULL);
        return;
    }
    char *text = span_dup(id);
    store_get_account(who->user, text, errand_finish, errand_new(NULL, text, done, arg));
    free(text);
}

static void disconnect_edit(void *arg, json_t *accounts, struct account_change *change)
{
    const struct errand *errand = arg;
    *change = (struct account_change){ accounts_find(accounts, errand->id), .remove = true };
    change->entry = account_audit_entry(errand->who, "account.disconnect", change->record);
}

static void disconnect_stored(void *arg, const struct fault *fault, json_t *account)
{
    struct errand *errand = arg;
    if (account)
        kernel.gatekeepers_stop("account", errand->id, fault_disconnected.message);
    errand_finish(errand, fault, account);
}

void account_disconnect(struct principal *who, json_t *account, value_cb *done, void *arg)
{
    store_edit_accounts(who->user, disconnect_edit, disconnect_stored,
                        errand_new(who, record_string(account, "id"), done, arg));
}

json_t *account_metadata(const json_t *account)
{
    bool expired = json_is_true(json_object_get(account, "expired"));
    return json_pack("{sssssO?sO?ssssso}", "id", record_string(account, "id"), "gatekeeper",
                     record_string(account, "gatekeeper"), "site", json_object_get(account, "site"),
                     "identity", json_object_get(account, "identity"), "method",
                     record_string(account, "method"), "state", expired ? "expired" : "connected",
                     "created", value_date(record_integer(account, "created")));
}

json_t *account_audit_entry(const struct principal *who, const char *event, const json_t *account)
{
    json_t *entry = audit_entry(who, event, NULL);
    json_object_set(entry, "account", json_object_get(account, "id"));
    json_object_set(entry, "gatekeeper", json_object_get(account, "gatekeeper"));
    json_object_set(entry, "site", json_object_get(account, "site"));
    return entry;
}
