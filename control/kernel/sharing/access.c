#include "kernel/sharing/access.h"

#include "kernel/sharing/sharing.h"
#include "kernel/sharing/standing.h"
#include "store/gadgets/shares.h"
#include "store/users/standings.h"

enum { ATTEMPTS_MAX = 16 };

struct check {
    OP_HEADER;
    struct list place;
    struct principal *who;
    char gadget[ID_SIZE];
    bool listing, doubted;
    unsigned attempts;
};

static struct list checks = LIST_OF(checks);

static gadget_cb check_got_gadget;

static struct check *check_new(struct principal *who, access_cb *done, void *arg)
{
    struct check *op = access_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    list_init(&op->place);
    return op;
}

static void check_finish(struct check *op, const struct fault *fault, struct access *access)
{
    list_remove(&op->place);
    access_op_finish(op, fault, access);
}

static void check_start(void *arg, const struct fault *fault, json_t *value)
{
    static const struct fault restless = { .code = FAULT_UNAVAILABLE,
                                           .message =
                                               "The gadget's sharing keeps changing. Try again." };
    struct check *op = arg;
    op->doubted = false;
    if (fault || op->attempts++ == ATTEMPTS_MAX)
        check_finish(op, fault ? fault : &restless, NULL);
    else
        store_get_gadget(op->gadget, check_got_gadget, op);
}

/* `role` is the user's. */
static void check_answer(struct check *op, struct gadget *gadget, enum role role, int64_t expires)
{
    struct access *access =
        POOL_NEW(op->pool, struct access, op->pool, KEEP(op, gadget), role, .expires = expires);
    if (op->who->kind == PRINCIPAL_AGENT) {
        const struct introduction *introduction = ARRAY_FIND(gadget->agents, agent, op->who->agent);
        access->role = introduction ? role_lower(introduction->role, role) : ROLE_NONE;
        access->env_name = introduction ? introduction->env_name : NULL;
    }
    if (!access->role)
        check_finish(op, &fault_no_gadget, NULL);
    else if (suspensions_include(op->who->user))
        check_finish(op, &fault_suspended, NULL);
    else if (op->doubted)
        check_start(op, NULL, NULL);
    else
        check_finish(op, NULL, access);
}

static void check_got_graph(void *arg, const struct fault *fault, struct graph *graph)
{
    struct check *op = arg;
    if (fault) {
        check_finish(op, fault, NULL);
        return;
    }
    enum role role = reach_role(graph_reach(graph), op->who->user);
    const struct person *person = graph_person(graph, op->who->user);
    /* Nobody gets in before the graph shows them, so that the roster leaves nobody out. */
    if (role && role != ROLE_OWNER && !op->listing && !(person && person->role == role))
        sharing_edit(op->who, op->gadget, edit_enter, &(struct edit_input){ 0 }, EDIT_COMMIT,
                     check_start, op);
    else
        check_answer(op, graph->gadget, role, graph_expiry(graph));
}

static void check_got_gadget(void *arg, const struct fault *fault, struct gadget *gadget)
{
    struct check *op = arg;
    const struct principal *who = op->who;
    if (!gadget || (who->kind == PRINCIPAL_AGENT && !ARRAY_FIND(gadget->agents, agent, who->agent)))
        check_finish(op, fault ? fault : &fault_no_gadget, NULL);
    else if (who->kind == PRINCIPAL_OPERATOR || text_equal(gadget->owner, who->user))
        check_answer(op, gadget, ROLE_OWNER, 0);
    else if (!gadget->shared)
        check_answer(op, gadget, ROLE_NONE, 0);
    else
        shares_load_for(gadget, &(struct user){ .id = who->user, .name = who->name },
                        check_got_graph, op);
}

void gadget_open(struct principal *who, struct span id, access_cb *done, void *arg)
{
    struct check *op = check_new(who, done, arg);
    if (id_valid(id))
        memcpy(op->gadget, id.data, id.len);
    list_append(&checks, &op->place);
    check_start(op, *op->gadget ? NULL : &fault_no_gadget, NULL);
}

struct listing {
    OP_HEADER;
    struct principal *who;
    struct gadgets gadgets;
    size_t next;
    struct access_page page;
};

static void listing_next(void *arg, const struct fault *fault, struct access *access)
{
    struct listing *op = arg;
    if (access)
        ARRAY_ADD(op->pool, op->page.all, KEEP(op, access));
    if (fault_is_unlisted(fault))
        fault = NULL;
    if (fault || op->next == op->gadgets.count) {
        access_page_op_finish(op, fault, &op->page);
        return;
    }
    struct check *check = check_new(op->who, listing_next, op);
    check->listing = true;
    check_got_gadget(check, NULL, op->gadgets.at[op->next++]);
}

void access_list(struct principal *who, struct gadget_page *gadgets, access_page_cb *done,
                 void *arg)
{
    struct listing *op = access_page_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    op->gadgets = gadgets->gadgets;
    op->page =
        (struct access_page){ .pool = op->pool, .cursor = pool_text(op->pool, gadgets->cursor) };
    listing_next(op, NULL, NULL);
}

void access_doubt(const char *gadget)
{
    for (struct list *place = checks.next; place != &checks; place = place->next) {
        struct check *op = CONTAINER_OF(place, struct check, place);
        op->doubted |= !gadget || text_equal(op->gadget, gadget);
    }
}
