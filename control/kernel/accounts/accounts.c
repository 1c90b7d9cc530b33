#include "kernel/accounts/accounts.h"

#include <stdlib.h>

#include "kernel/accounts/credential.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "rpc/json.h"

const struct fault fault_no_account = { .code = FAULT_NOT_FOUND,
                                        .message = "There is no such account." };

const struct fault *accounts_admit(const struct principal *who)
{
    static const struct fault agent = { .code = FAULT_DENIED,
                                        .message = "An agent cannot use accounts." };
    return who->kind == PRINCIPAL_AGENT ? &agent : NULL;
}

static void open_got_account(void *op, const struct fault *fault, struct account *account)
{
    account_op_finish(op, fault || account ? fault : &fault_no_account, account);
}

void account_open(const struct principal *who, struct span id, account_cb *done, void *arg)
{
    struct op *op = account_op_new(sizeof *op, done, arg);
    if (accounts_admit(who) || !id_valid(id))
        open_got_account(op, accounts_admit(who), NULL);
    else
        store_get_account(who->user, pool_span(op->pool, id), open_got_account, op);
}

const struct fault *account_fault(const struct scope *scope, enum account_trouble trouble,
                                  struct fault *fault)
{
    static const char *const words[] = {
        [ACCOUNT_EXPIRED] = "has expired; reconnecting it",
        [ACCOUNT_DISCONNECTED] = "has been disconnected; connecting it again",
        [ACCOUNT_UNREADABLE] = "cannot be decrypted with this COS_SECRET_KEY. Unless the operator "
                               "restores the key, reconnecting it",
    };
    fault_set(fault, trouble == ACCOUNT_UNREADABLE ? FAULT_UNAVAILABLE : FAULT_DENIED,
              "The %s account of %s %s is up to %s, at %s/connectors?reconnect=%s",
              gatekeeper_title(scope->gatekeeper), scope->user_name, words[trouble],
              scope->user_name, kernel.public_url, scope->account);
    fault->cause = trouble == ACCOUNT_UNREADABLE ? CAUSE_WRONG_KEY : CAUSE_OTHER;
    return fault;
}

struct account *account_of_same_person(const struct accounts *accounts, const struct account *like)
{
    FOR_EACH (account, *accounts)
        if (text_equal(account->gatekeeper, like->gatekeeper) &&
            text_equal(account->site, like->site) && text_equal(account->api, like->api) &&
            text_equal(account->identity, like->identity))
            return account;
    return NULL;
}

json_t *account_metadata(const struct account *account)
{
    json_t *others = json_array();
    FOR_EACH (id, account->other_ids)
        json_array_append_new(others, json_string(id));
    return json_pack("{sssossss?ss?ssssso}", "id", account->id, "otherIds", others, "gatekeeper",
                     account->gatekeeper, "site", account->site, "identity", account->identity,
                     "method", sign_in_method_names[account->method], "state",
                     account->expired                 ? "expired"
                     : account_is_unreadable(account) ? "unreadable"
                                                      : "connected",
                     "created", value_date(account->created));
}

void account_log(struct account_list *list, const struct principal *who, const char *event,
                 const struct account *account)
{
    list->entry = audit_entry(list->pool, who,
                              (struct event){ .name = event,
                                              .account = account->id,
                                              .gatekeeper = account->gatekeeper,
                                              .site = account->site });
}
