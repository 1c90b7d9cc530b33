#include "kernel/accounts/accounts.h"

#include <stdlib.h>

#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "rpc/json.h"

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

struct disconnection {
    OP_HEADER;
    struct principal *who;
    char id[ID_SIZE];
};

static bool disconnect_edit(struct account_list *list, void *arg, struct fault *fault)
{
    const struct disconnection *op = arg;
    const struct account *account = ARRAY_FIND(list->all, id, op->id);
    if (!account)
        return REFUSE_AS(fault, &fault_no_account);
    ARRAY_REMOVE(list->all, account);
    account_log(list, op->who, "account.disconnect", account);
    return true;
}

static void disconnect_stored(void *arg, const struct fault *fault, struct account_list *list)
{
    struct disconnection *op = arg;
    if (!fault)
        kernel.gatekeepers_stop(BY_ACCOUNT, op->id, fault_disconnected.message);
    op_end(op, fault);
}

void account_disconnect(struct principal *who, const char *id, value_cb *done, void *arg)
{
    struct disconnection *op = value_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    id_copy(op->id, id);
    store_edit_accounts(who->user, disconnect_edit, disconnect_stored, op);
}

json_t *account_metadata(const struct account *account)
{
    return json_pack("{ssssss?ss?ssssso}", "id", account->id, "gatekeeper", account->gatekeeper,
                     "site", account->site, "identity", account->identity, "method",
                     sign_in_method_names[account->method], "state",
                     account->expired ? "expired" : "connected", "created",
                     value_date(account->created));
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
