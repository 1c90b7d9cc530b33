#include "backup/rotation.h"

#include "backup/job.h"
#include "kernel/accounts/credential.h"
#include "loop/loop.h"
#include "store/admin/audit.h"
#include "store/users/accounts.h"
#include "store/users/seal.h"

static struct {
    json_t *users; /* by tag, those who are yet to be done */
    json_t *sums;
    json_t *left;  /* what the last edit saw, if it had nothing to do */
    bool resealed; /* by the last edit */
} rotation;

void rotation_cleanup(void)
{
    json_decref(rotation.users);
    json_decref(rotation.sums);
    json_decref(rotation.left);
    memset(&rotation, 0, sizeof rotation);
}

static void count(json_t *sums, const char *name, int64_t more)
{
    json_object_set_new(sums, name, json_integer(record_integer(sums, name) + more));
}

static bool reseal_one(struct account_list *accounts, void *arg, struct fault *fault)
{
    json_object_clear(rotation.left);
    rotation.resealed = false;
    FOR_EACH (account, accounts->all) {
        if (!account->secret)
            continue;
        const struct credential *credential = credential_unseal(account);
        bool current = credential && seal_is_current(account->secret);
        /* A refresh would take the new secret for a reconnection, and drop the token it got. */
        if (!credential || current || account_is_being_refreshed(account)) {
            count(rotation.left, !credential ? "unreadable" : current ? "current" : "busy", 1);
        } else if (!rotation.resealed) {
            credential_seal(account, credential);
            rotation.resealed = true;
        }
    }
    return true;
}

static void next_edit(void);

static void edited(void *arg, const struct fault *fault, struct account_list *accounts)
{
    if (fault) {
        job_fail(fault);
        return;
    }
    if (rotation.resealed) {
        count(rotation.sums, "resealed", 1);
        count(rotation.sums, "current", -1);
    } else {
        const char *name;
        const json_t *number;
        json_object_foreach (rotation.left, name, number)
            count(rotation.sums, name, json_integer_value(number));
        json_object_del(rotation.users, json_object_iter_key(json_object_iter(rotation.users)));
    }
    next_edit();
}

static void audited(void *arg, const struct fault *fault, json_t *value)
{
    if (fault)
        job_fail(fault);
    else
        job_answer(json_incref(rotation.sums));
}

static void next_edit(void)
{
    const char *tag = json_object_iter_key(json_object_iter(rotation.users));
    if (tag) {
        store_edit_accounts(tag + strlen("u:"), reseal_one, edited, NULL);
        return;
    }
    json_t *entry = json_pack("{sssb}", "event", "key.rotate", "operator", true);
    json_object_update(entry, rotation.sums);
    audit_append(entry, audited, NULL);
    json_decref(entry);
}

static void found_users(json_t *tags)
{
    rotation.users = tags;
    next_edit();
}

void rotation_run(void)
{
    if (!seal_has_key()) {
        job_fail(&fault_no_key);
        return;
    }
    rotation.sums =
        json_pack("{sisisisi}", "resealed", 0, "current", 0, "busy", 0, "unreadable", 0);
    rotation.left = json_object();
    job_survey("{u:*}:accounts", found_users);
}
