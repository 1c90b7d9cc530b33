#include "kernel/gadgets/gadgets.h"

#include "kernel/agents/introductions.h"
#include "kernel/calls/method.h"
#include "kernel/code/code.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/gadgets/search.h"
#include "store/gadgets/claims.h"
#include "store/gadgets/scarce.h"
#include "store/nodes/recall.h"
#include "store/redis/room.h"
#include "store/users/standings.h"

/* A search reads this many pages at most before it answers with what it has. */
enum { PAGES_PER_CALL = 100 };

struct listing {
    OP_HEADER;
    struct principal *who;
    struct search search;
    json_t *groups;
    unsigned pages_read;
    struct gadget_page found;
};

static gadget_page_cb list_got_page;

static void list_read(struct listing *op)
{
    store_list_gadgets(op->who->kind == PRINCIPAL_OPERATOR ? NULL : op->who->user, op->groups,
                       span_of(or_empty(op->found.cursor)), list_got_page, op);
}

static void list_got_page(void *arg, const struct fault *fault, struct gadget_page *page)
{
    struct listing *op = arg;
    struct gadgets *found = &op->found.gadgets;
    if (fault) {
        op_end(op, fault);
        return;
    }
    op->found.cursor = pool_text(op->pool, page->cursor);
    FOR_EACH (gadget, page->gadgets) {
        if (!search_matches(&op->search, op->who->user, gadget))
            continue;
        if (found->count == GADGETS_PER_PAGE) {
            op->found.cursor = list_cursor_after(found->at[found->count - 1]);
            break;
        }
        ARRAY_ADD(op->pool, *found, KEEP(op, gadget));
    }
    if (found->count < GADGETS_PER_PAGE && op->found.cursor && ++op->pages_read < PAGES_PER_CALL)
        list_read(op);
    else
        access_list(op->who, &op->found, access_page_op_finish, op);
}

static void list_got_groups(void *arg, const struct fault *fault, struct standing *standing)
{
    struct listing *op = arg;
    op->groups = standing ? KEEP(op, standing)->groups : NULL;
    if (fault)
        op_end(op, fault);
    else
        list_read(op);
}

/* An agent's gadgets are few enough for one page. */
static void list_got_introduced(void *arg, const struct fault *fault, struct access_page *page)
{
    struct listing *op = arg;
    for (size_t i = page ? page->all.count : 0; i--;)
        if (!search_matches(&op->search, op->who->user, page->all.at[i]->gadget))
            ARRAY_REMOVE(page->all, page->all.at[i]);
    access_page_op_finish(op, fault, page);
}

void gadget_list(struct principal *who, const json_t *options, access_page_cb *done, void *arg)
{
    struct listing *op = access_page_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    op->found.cursor = pool_text(op->pool, option_text(options, "cursor"));
    struct fault fault;
    if (!search_init(op->pool, &op->search, options, &fault))
        op_end(op, &fault);
    else if (who->kind == PRINCIPAL_AGENT)
        introductions_list(who, list_got_introduced, op);
    else if (who->kind == PRINCIPAL_USER)
        store_get_groups(who->name, list_got_groups, op);
    else
        list_read(op);
}

void gadget_rename(struct principal *who, const char *id, struct span title, value_cb *done,
                   void *arg)
{
    struct op *op = value_op_new(sizeof *op, done, arg);
    struct fault fault;
    struct gadget_update update = {
        .entry =
            audit_entry(op->pool, who, (struct event){ .name = "gadget.rename", .gadget = id }),
        .title = json_string_value(pool_take(op->pool, code_title(title, "A title", &fault)))
    };
    if (update.title)
        store_update_gadget(id, &update, value_op_finish, op);
    else
        op_end(op, &fault);
}

struct deletion {
    OP_HEADER;
    char id[ID_SIZE];
    json_t *entry;
};

/* After a fault it may still have been deleted, and no session may go on as if it had not. */
static void deleted(void *arg, const struct fault *fault, json_t *value)
{
    struct deletion *op = arg;
    (fault ? kernel.code_changed : kernel.gadget_deleted)(op->id);
    recall(RECALL_GADGET, json_pack("{ss}", "gadget", op->id), fault, NULL, value_op_finish, op);
}

static void tried_deleting(void *arg, const struct fault *fault, json_t *value)
{
    struct deletion *op = arg;
    if (fault_is(fault, CAUSE_REDIS_REFUSED) && room_is_exhausted())
        store_force_deletion(op->id, op->entry, deleted, op);
    else
        deleted(op, fault, value);
}

void gadget_delete(struct principal *who, const char *id, value_cb *done, void *arg)
{
    struct deletion *op =
        value_op_new(sizeof *op, room_given_back, giving_back(who->user, done, arg));
    id_copy(op->id, id);
    op->entry = audit_entry(op->pool, who, (struct event){ .name = "gadget.delete", .gadget = id });
    store_delete_gadget(id, op->entry, tried_deleting, op);
}
