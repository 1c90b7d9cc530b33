#include "kernel/observers/vetting.h"

#include <stdlib.h>

#include "kernel/core/kernel.h"
#include "kernel/core/users.h"
#include "kernel/observers/admission.h"
#include "kernel/observers/aftermath.h"
#include "kernel/observers/rows.h"
#include "kernel/observers/sources.h"
#include "kernel/observers/verify.h"
#include "kernel/sharing/sharing.h"
#include "loop/loop.h"
#include "store/users/accounts.h"

enum { CHECKS_AT_ONCE = 4 };

struct vetting {
    json_t *book, *items;
    json_t *checks,
        *failure; /* each check also has its `item`, and its person's `user` and `name` */
    size_t asked, out;
    int64_t deadline;
    struct fault fault; /* if it has a message */
    struct task step;
    value_cb *done;
    void *arg;
};

struct question {
    struct vetting *vetting;
    json_t *check;
};

static void vetting_step(void *arg);

static const char *gadget_of(const struct vetting *vetting)
{
    return record_string(json_object_get(vetting->book, "record"), "id");
}

static void question_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct question *question = arg;
    struct vetting *vetting = question->vetting;
    json_t *check = question->check;
    if (fault)
        vetting->fault = *fault;
    else if (check_state_of(check) == CHECK_VERIFIED)
        json_object_set(json_object_get(json_object_get(check, "item"), "verified"),
                        record_string(check, "user"), json_object_get(check, "person"));
    else if (!vetting->failure)
        vetting->failure = check;
    free(question);
    vetting->out--;
    task_defer(&vetting->step, vetting_step, vetting);
}

static void question_got_accounts(void *arg, const struct fault *fault, struct account_list *list)
{
    json_t *accounts = accounts_json(list);
    struct question *question = arg;
    json_t *check = question->check;
    const json_t *item = json_object_get(check, "item"), *source = json_object_get(check, "source");
    const char *user = record_string(check, "user");
    json_t *input = json_pack("{sO*so}", "accounts", accounts, "disabled", verify_disabled());
    json_t *observer = json_pack("{s{sO*}}", "choices", record_string(source, "id"),
                                 json_object_get(json_object_get(item, "choices"), user));
    admission_prepare(check, observer, input);
    json_decref(observer);
    json_decref(input);

    int64_t left = question->vetting->deadline - clock_now();
    if (check_state_of(check) == CHECK_OPEN && (head_has(item, "overflowed") || left <= 0))
        check_set_state(check, left > 0 ? CHECK_TOO_MUCH : CHECK_TIMED_OUT);
    if (fault || check_state_of(check) != CHECK_OPEN) {
        question_finish(question, fault, NULL);
        return;
    }
    char ticket[SECRET_SIZE], id[ID_SIZE];
    id_generate(ticket, sizeof ticket);
    id_generate(id, sizeof id);
    json_t *person = json_pack("{sssssO*}", "user", user, "name", record_string(check, "name"),
                               "account", json_object_get(check, "account"));
    json_object_set_new(check, "person", person);
    json_object_set_new(check, "ticket", json_string(ticket));
    json_t *scope = source_scope(gadget_of(question->vetting), source);
    json_object_update_new(scope, json_pack("{s{sO}sO}", "verifiers", ticket, person, "tracked",
                                            json_object_get(item, "strings")));
    verify_ask(check, scope, id, (uint64_t)left, question_finish, question);
}

static void vetting_step(void *arg)
{
    struct vetting *vetting = arg;
    while (!vetting->failure && !*vetting->fault.message && vetting->out < CHECKS_AT_ONCE &&
           vetting->asked < json_array_size(vetting->checks)) {
        struct question *question = xmalloc(sizeof *question);
        *question = (struct question){ vetting, json_array_get(vetting->checks, vetting->asked++) };
        vetting->out++;
        store_list_accounts(record_string(question->check, "user"), question_got_accounts,
                            question);
    }
    if (vetting->out)
        return;
    vetting->done(vetting->arg, *vetting->fault.message ? &vetting->fault : NULL, vetting->failure);
    json_decref(vetting->book);
    json_decref(vetting->items);
    json_decref(vetting->checks);
    free(vetting);
}

/* The operator is never verified. */
static bool needs_trying(const json_t *book, const json_t *item, const char *user, const char *name)
{
    const json_t *source = json_object_get(item, "source"), *own = sources_find(book, source);
    const json_t *entry =
        observer_entry(book_row(book, "observers", user), record_string(own, "id"));
    return strcmp(record_string(source, "user"), user) != 0 && strcmp(name, USER_OPERATOR) != 0 &&
           (!entry_is_current(entry) || sources_would_grow(book, own, item));
}

static void vetting_got_roster(void *arg, const struct fault *fault, json_t *roster)
{
    struct vetting *vetting = arg;
    if (fault)
        vetting->fault = *fault;
    size_t i;
    json_t *item, *person;
    const char *user;
    json_array_foreach (vetting->items, i, item) {
        json_object_set_new(item, "verified", json_object());
        json_object_foreach (json_object_get(roster, "users"), user, person)
            if (needs_trying(vetting->book, item, user, record_string(person, "name")))
                json_array_append_new(vetting->checks,
                                      json_pack("{sOsOssss}", "item", item, "source",
                                                json_object_get(item, "source"), "user", user,
                                                "name", record_string(person, "name")));
    }
    vetting_step(vetting);
}

void vetting_run(json_t *book, json_t *items, value_cb *done, void *arg)
{
    struct vetting *vetting = xmalloc(sizeof *vetting);
    *vetting = (struct vetting){ .book = json_incref(book),
                                 .items = json_incref(items),
                                 .checks = json_array(),
                                 .deadline = clock_now() + (int64_t)kernel.verify_timeout_ms,
                                 .done = done,
                                 .arg = arg };
    sharing_roster(gadget_of(vetting), vetting_got_roster, vetting);
}
