#include "kernel/sharing/walk.h"

#include "data/id.h"

struct walk {
    OP_HEADER;
    char user[ID_SIZE];
    struct gadget_page *page; /* whose pool it holds */
    size_t next;
    visit_fn *visit;
};

static gadget_page_cb walk_got_page;

static void walk_next(void *arg, const struct fault *fault, json_t *value)
{
    struct walk *op = arg;
    if (fault_is(fault, CAUSE_NO_GADGET))
        fault = NULL;
    while (!fault && op->next < op->page->gadgets.count)
        if (op->visit(op->op.arg, op->page->gadgets.at[op->next++], walk_next, op))
            return;
    struct pool *page = op->page->pool;
    if (!fault && op->page->cursor)
        store_list_gadgets(op->user, NULL, span_of(op->page->cursor), walk_got_page, op);
    else
        op_end(op, fault);
    pool_unref(page);
}

static void walk_got_page(void *arg, const struct fault *fault, struct gadget_page *page)
{
    struct walk *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    pool_ref(page->pool);
    op->page = page;
    op->next = 0;
    walk_next(op, NULL, NULL);
}

void walk_gadgets(const char *user, visit_fn *visit, value_cb *done, void *arg)
{
    struct walk *op = value_op_new(sizeof *op, done, arg);
    id_copy(op->user, user);
    op->visit = visit;
    store_list_gadgets(user, NULL, SPAN(""), walk_got_page, op);
}
