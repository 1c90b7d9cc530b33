#include "kernel/accounts/disconnect.h"

#include "kernel/accounts/accounts.h"
#include "kernel/accounts/revoke.h"
#include "kernel/core/kernel.h"
#include "rpc/json.h"

enum { REVOCATION_WAIT_MS = 4 * 1000 };

static const char *const advice[] = {
    [REVOCATION_REVOKED] = "has revoked the sign-in.",
    [REVOCATION_UNCONFIRMED] = "has not confirmed that the sign-in is revoked. To be sure, remove "
                               "this server's access in your settings there.",
    [REVOCATION_UNSUPPORTED] = "cannot be asked from here to revoke the sign-in. Remove this "
                               "server's access in your settings there.",
    [REVOCATION_SHARED] =
        "was not asked to revoke the sign-in, since that could end another of "
        "your accounts here. Removing this server's access in your settings there ends both.",
    [REVOCATION_PASTED] = "was not asked to revoke the token, since you may use it elsewhere. If "
                          "you do not, delete it in your settings there.",
};

json_t *disconnected_metadata(const struct account_list *list, const struct account *account)
{
    const struct account *successor = account_of_same_person(&list->all, account);
    enum revocation revocation = account->revocation ? account->revocation : REVOCATION_UNCONFIRMED;
    const char *service =
        account->api ? gatekeeper_title(account->gatekeeper) : or_empty(account->site);
    json_t *metadata = account_metadata(account);
    json_object_update_new(metadata, json_pack("{sssoss?ssso}", "state", "disconnected",
                                               "disconnected", value_date(account->disconnected),
                                               "successor", successor ? successor->id : NULL,
                                               "revocation", revocation_names[revocation], "advice",
                                               json_sprintf("%s %s", service, advice[revocation])));
    return metadata;
}

struct job {
    OP_HEADER;
    struct principal *who;
    const char *id;
    struct account *account; /* the connected one, as the edit left it */
    struct account *gone;    /* what is kept of it */
    struct account_list *list;
    struct timer patience;
};

static void job_start(struct job *op, struct principal *who, struct span id, account_edit *edit,
                      account_list_cb *edited)
{
    op->who = principal_keep(op->pool, who);
    op->id = id_valid(id) ? pool_span(op->pool, id) : "";
    store_edit_accounts(who->user, edit, edited, op);
}

/* ---- Disconnecting ---- */

static bool disconnect_edit(struct account_list *list, void *arg, struct fault *fault)
{
    struct job *op = arg;
    const struct account *account = op->account = accounts_find(&list->all, op->id);
    if (!account)
        return REFUSE_AS(fault, &fault_no_account);
    ARRAY_REMOVE(list->all, account);
    account_log(list, op->who, "account.disconnect", account);
    if (account->method == METHOD_NONE) /* no binding names it */
        return true;
    op->gone =
        RECORD_NEW(list->pool, account, .id = account->id, .other_ids = account->other_ids,
                   .user = account->user, .gatekeeper = account->gatekeeper,
                   .created = account->created, .site = account->site, .api = account->api,
                   .identity = account->identity, .method = account->method,
                   .disconnected = clock_now(), .revocation = revocation_plan(account, &list->all));
    if (list->disconnected.count >= ACCOUNTS_MAX)
        ARRAY_REMOVE(list->disconnected, list->disconnected.at[0]);
    ARRAY_ADD(list->pool, list->disconnected, op->gone);
    return true;
}

static void disconnect_answer(void *arg)
{
    struct job *op = arg;
    timer_stop(&op->patience);
    if (!op->op.finished)
        value_op_finish(op, NULL,
                        op->gone ? pool_take(op->pool, disconnected_metadata(op->list, op->gone))
                                 : json_null());
}

static bool revoked_edit(struct account_list *list, void *arg, struct fault *fault)
{
    const struct job *op = arg;
    struct account *gone = ARRAY_FIND(list->disconnected, id, op->gone->id);
    if (gone && gone->disconnected == op->gone->disconnected)
        gone->revocation = REVOCATION_REVOKED;
    return true;
}

static void disconnect_end(void *arg, const struct fault *fault, struct account_list *list)
{
    struct job *op = arg;
    disconnect_answer(op);
    pool_unref(op->pool);
}

static void disconnect_revoked(void *arg, const struct fault *fault, json_t *value)
{
    struct job *op = arg;
    /* A refresh that is under way may have got tokens that this one knows nothing of. */
    if (fault || account_is_being_refreshed(op->account)) {
        disconnect_end(op, NULL, NULL);
        return;
    }
    op->gone->revocation = REVOCATION_REVOKED;
    store_edit_accounts(op->who->user, revoked_edit, disconnect_end, op);
}

static void stop_gatekeepers(const struct job *op, const char *id)
{
    struct scope scope = { op->account->gatekeeper, .user_name = op->who->name, .account = id };
    kernel.gatekeepers_stop(
        BY_ACCOUNT, id, account_fault(&scope, ACCOUNT_DISCONNECTED, &(struct fault){ 0 })->message);
}

static void disconnect_stored(void *arg, const struct fault *fault, struct account_list *list)
{
    struct job *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    op->list = KEEP(op, list);
    stop_gatekeepers(op, op->account->id);
    FOR_EACH (id, op->account->other_ids)
        stop_gatekeepers(op, id);
    bool wanted = op->gone && op->gone->revocation == REVOCATION_UNCONFIRMED;
    struct credential *credential = wanted ? credential_unseal(op->account) : NULL;
    if (!credential) {
        disconnect_answer(op);
        return;
    }
    pool_ref(op->pool); /* a slow provider is waited for even after the answer */
    timer_start(&op->patience, REVOCATION_WAIT_MS, disconnect_answer, op);
    credential_revoke(credential, disconnect_revoked, op);
}

void account_disconnect(struct principal *who, const char *id, value_cb *done, void *arg)
{
    job_start(value_op_new(sizeof(struct job), done, arg), who, span_of(id), disconnect_edit,
              disconnect_stored);
}

/* ---- Restoring and forgetting ---- */

static bool forget_edit(struct account_list *list, void *arg, struct fault *fault)
{
    struct job *op = arg;
    op->gone = accounts_find(&list->disconnected, op->id);
    if (!op->gone)
        return REFUSE(fault, FAULT_NOT_FOUND, "You have no such disconnected account.");
    ARRAY_REMOVE(list->disconnected, op->gone);
    account_log(list, op->who, "account.forget", op->gone);
    return true;
}

/* If there are too many, the earliest of the others go. */
static void take_ids(struct account *account, const struct account *gone)
{
    struct texts ids = ARRAY_COPY(account->pool, gone->other_ids);
    FOR_EACH (id, account->other_ids)
        texts_add(account->pool, &ids, id);
    texts_add(account->pool, &ids, account->id);
    while (ids.count > OTHER_IDS_MAX)
        texts_remove(&ids, ids.at[0]);
    account->other_ids = ids;
    account->id = gone->id;
}

static bool restore_edit(struct account_list *list, void *arg, struct fault *fault)
{
    struct job *op = arg;
    if (!forget_edit(list, op, fault))
        return false;
    const struct account *gone = op->gone;
    struct account *successor = account_of_same_person(&list->all, gone);
    const struct credential *credential = successor ? credential_unseal(successor) : NULL;
    struct scope scope = { gone->gatekeeper, .user_name = op->who->name,
                           .account = successor ? successor->id : NULL };
    if (successor && account_is_unreadable(successor))
        return !account_fault(&scope, ACCOUNT_UNREADABLE, fault);
    if (!credential)
        return REFUSE(fault, FAULT_INVALID, "First connect an account at %.300s%s%s again.",
                      or_empty(gone->site), gone->identity ? " as " : "", or_empty(gone->identity));
    op->account = record_copy(list->pool, &successor->record);
    take_ids(op->account, gone);
    credential_seal(op->account, credential);
    ARRAY_REMOVE(list->all, successor);
    ARRAY_ADD(list->pool, list->all, op->account);
    account_log(list, op->who, "account.restore", gone);
    return true;
}

static void job_stored(void *arg, const struct fault *fault, struct account_list *list)
{
    struct job *op = arg;
    op_finish(op, fault, op->account);
}

void account_restore(struct principal *who, struct span id, account_cb *done, void *arg)
{
    job_start(account_op_new(sizeof(struct job), done, arg), who, id, restore_edit, job_stored);
}

void account_forget(struct principal *who, struct span id, value_cb *done, void *arg)
{
    job_start(value_op_new(sizeof(struct job), done, arg), who, id, forget_edit, job_stored);
}
