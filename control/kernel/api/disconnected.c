/* Disconnected accounts, and the offer to bring back what used them. */
#include "kernel/accounts/accounts.h"
#include "kernel/accounts/disconnect.h"
#include "kernel/api/handlers.h"
#include "kernel/engine/change.h"
#include "kernel/gadgets/gadgets.h"
#include "rpc/json.h"
#include "store/users/keyring.h"

static void list_got_accounts(void *call, const struct fault *fault, struct account_list *list)
{
    if (call_failed(call, fault))
        return;
    json_t *shapes = json_array();
    FOR_EACH (account, list->disconnected)
        json_array_insert_new(shapes, 0, disconnected_metadata(list, account));
    call_return_page(call, "accounts", shapes, NULL);
}

void api_list_disconnected_accounts(struct call *call, json_t *const argv[])
{
    store_list_all_accounts(call->who->user, list_got_accounts, call);
}

static void restored(void *call, const struct fault *fault, struct account *account)
{
    if (!call_failed(call, fault))
        call_return(call, account_metadata(account));
}

void api_restore_account(struct call *call, json_t *const argv[])
{
    account_restore(call->who, value_span(argv[0]), restored, call);
}

void api_forget_account(struct call *call, json_t *const argv[])
{
    account_forget(call->who, value_span(argv[0]), call_finish, call);
}

/* ---- What uses an account: among a page of the user's gadgets and, at first, their agents ---- */

struct survey {
    struct call *call;
    const struct account *account;
    struct texts places;
    size_t next;
    json_t *uses, *cursor;
};

/* A new AccountUse; or NULL, if it has no source on the account. */
static json_t *use_in(struct ledger *ledger, const struct account *account)
{
    bool used = false;
    FOR_EACH (source, *ledger_sources(ledger))
        used |= account_has_id(account, source->scope.account);
    if (!used)
        return NULL;
    json_t *names = json_array();
    json_int_t rules = 0, waiting = 0;
    FOR_EACH (binding, *ledger_bindings(ledger)) {
        if (!account_has_id(account, binding->scope.account))
            continue;
        json_array_append_new(names, json_string(binding->name));
        rules += (json_int_t)binding->rules.count;
        FOR_EACH (action, *ledger_open_actions(ledger))
            waiting += text_equal(action->binding_id, binding->id);
    }
    /* Their number could tell what it has read on another's account, and nobody is verified here.
     */
    const struct gadget *gadget = ledger->gadget;
    return json_pack("{sssssbsosIso}", "id", gadget->id, "title", gadget->title, "agent",
                     gadget->is_agent, "bindings", names, "rules", rules, "waiting",
                     gadget->source_users.count == 1 ? json_integer(waiting) : json_null());
}

static void survey_next(void *arg, const struct fault *fault, struct ledger *ledger)
{
    struct survey *op = arg;
    if (!fault_is_unlisted(fault) && call_failed(op->call, fault))
        return;
    json_t *use = ledger ? use_in(ledger, op->account) : NULL;
    if (use)
        json_array_append_new(op->uses, use);
    if (op->next == op->places.count)
        call_return_page(op->call, "uses", json_incref(op->uses), json_incref(op->cursor));
    else
        change_run(
            (struct change){ .gadget = op->places.at[op->next++], .wanted.tables = WANT_SOURCES },
            survey_next, op);
}

static void survey_got_keyring(void *arg, const struct fault *fault, struct keyring *keyring)
{
    struct survey *op = arg;
    if (call_failed(op->call, fault))
        return;
    FOR_EACH (agent, keyring->agents)
        ARRAY_ADD(op->call->pool, op->places, pool_text(op->call->pool, agent->id));
    survey_next(op, NULL, NULL);
}

static void survey_got_gadgets(void *arg, const struct fault *fault, struct access_page *page)
{
    struct survey *op = arg;
    struct call *call = op->call;
    if (call_failed(call, fault))
        return;
    op->cursor = pool_take(call->pool, json_string(page->cursor));
    FOR_EACH (access, page->all)
        if (texts_have(&access->gadget->source_users, call->who->user))
            ARRAY_ADD(call->pool, op->places, pool_text(call->pool, access->gadget->id));
    if (option_span(call->argv[1], "cursor").len)
        survey_next(op, NULL, NULL);
    else
        keyring_load(call->who->user, survey_got_keyring, op);
}

static void survey_got_accounts(void *arg, const struct fault *fault, struct account_list *list)
{
    struct call *call = arg;
    if (call_failed(call, fault))
        return;
    const char *id = json_string_value(call->argv[0]);
    const struct account *account = accounts_find(&KEEP(call, list)->disconnected, id);
    account = account ? account : accounts_find(&list->all, id);
    if (!call_failed(call, account ? NULL : &fault_no_account))
        gadget_list(call->who, call->argv[1], survey_got_gadgets,
                    POOL_NEW(call->pool, struct survey, call, account,
                             .uses = pool_take(call->pool, json_array())));
}

void api_list_account_uses(struct call *call, json_t *const argv[])
{
    store_list_all_accounts(call->who->user, survey_got_accounts, call);
}
