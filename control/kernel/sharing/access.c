#include "kernel/sharing/access.h"

#include <stdlib.h>

#include "kernel/sharing/sharing.h"
#include "kernel/sharing/standing.h"
#include "loop/loop.h"
#include "store/gadgets/gadgets.h"
#include "store/gadgets/shares.h"
#include "store/users/standings.h"

enum { ATTEMPTS_MAX = 16 };

struct check {
    struct list link;
    struct principal *who;
    char gadget[ID_SIZE];
    bool peeking, doubted;
    unsigned attempts;
    value_cb *done;
    void *arg;
};

static struct list checks = LIST_OF(checks);

static value_cb check_got_record;

static struct check *check_new(struct principal *who, const char *gadget, value_cb *done, void *arg)
{
    struct check *check = xmalloc(sizeof *check);
    *check = (struct check){ .who = principal_ref(who), .done = done, .arg = arg };
    id_copy(check->gadget, gadget);
    list_init(&check->link);
    return check;
}

static void check_finish(struct check *check, const struct fault *fault, json_t *record)
{
    list_remove(&check->link);
    check->done(check->arg, fault, record);
    principal_unref(check->who);
    free(check);
}

static void check_start(void *arg, const struct fault *fault, json_t *value)
{
    static const struct fault restless = { .code = FAULT_UNAVAILABLE,
                                           .message =
                                               "The gadget's sharing keeps changing. Try again." };
    struct check *check = arg;
    check->doubted = false;
    if (fault || check->attempts++ == ATTEMPTS_MAX)
        check_finish(check, fault ? fault : &restless, NULL);
    else
        store_get_gadget(check->gadget, check_got_record, check);
}

static json_t *introduction_in(const json_t *record, const struct principal *agent)
{
    return json_object_get(json_object_get(record, "agents"), agent->agent);
}

/* `role` is the user's. */
static void check_answer(struct check *check, json_t *record, enum role role)
{
    if (check->who->kind == PRINCIPAL_AGENT) {
        const json_t *introduction = introduction_in(record, check->who);
        role = role_of(introduction) < role ? role_of(introduction) : role;
        json_object_set(record, "envName", json_object_get(introduction, "envName"));
    }
    if (!role) {
        check_finish(check, &fault_no_gadget, NULL);
    } else if (suspensions_include(check->who->user)) {
        check_finish(check, &fault_suspended, NULL);
    } else if (check->doubted) {
        check_start(check, NULL, NULL);
    } else {
        json_object_set_new(record, "role", json_string(role_name(role)));
        check_finish(check, NULL, record);
    }
}

static void check_got_graph(void *arg, const struct fault *fault, json_t *graph)
{
    struct check *check = arg;
    if (fault) {
        check_finish(check, fault, NULL);
        return;
    }
    const char *user = check->who->user;
    json_t *reach = graph_reach(graph), *record = json_object_get(graph, "record");
    enum role role = role_of(json_object_get(reach, user));
    json_decref(reach);
    /* Nobody gets in before the graph shows them, so that the roster leaves nobody out. */
    if (role && role != ROLE_OWNER && !check->peeking &&
        role != role_of(json_object_get(json_object_get(graph, "people"), user))) {
        sharing_edit(check->who, check->gadget, edit_enter, NULL, EDIT_COMMIT, check_start, check);
        return;
    }
    json_object_set_new(record, "roleExpires", json_integer(graph_expiry(graph)));
    check_answer(check, record, role);
}

static void check_got_record(void *arg, const struct fault *fault, json_t *record)
{
    struct check *check = arg;
    const struct principal *who = check->who;
    if (!record || (who->kind == PRINCIPAL_AGENT && !introduction_in(record, who))) {
        check_finish(check, fault ? fault : &fault_no_gadget, NULL);
    } else if (who->kind == PRINCIPAL_OPERATOR ||
               strcmp(record_string(record, "owner"), who->user) == 0) {
        check_answer(check, record, ROLE_OWNER);
    } else if (!json_object_get(record, "shared")) {
        check_answer(check, record, ROLE_NONE);
    } else {
        json_t *visitor = json_pack("{ssss}", "user", who->user, "name", who->name);
        shares_load(check->gadget, visitor, check_got_graph, check);
        json_decref(visitor);
    }
}

void access_open(struct principal *who, const char *gadget, value_cb *done, void *arg)
{
    struct check *check = check_new(who, gadget, done, arg);
    list_append(&checks, &check->link);
    check_start(check, NULL, NULL);
}

void access_peek(struct principal *who, json_t *record, value_cb *done, void *arg)
{
    struct check *check = check_new(who, record_string(record, "id"), done, arg);
    check->peeking = true;
    check_got_record(check, NULL, record);
}

void access_doubt(const char *gadget)
{
    for (struct list *link = checks.next; link != &checks; link = link->next) {
        struct check *check = CONTAINER_OF(link, struct check, link);
        check->doubted |= !gadget || strcmp(check->gadget, gadget) == 0;
    }
}
