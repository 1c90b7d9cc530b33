#include "kernel/sharing/walk.h"

#include <stdlib.h>

#include "store/gadgets/gadgets.h"

struct walk {
    char user[ID_SIZE];
    json_t *page;
    size_t index;
    visit_fn *visit;
    value_cb *done;
    void *arg;
};

static value_cb walk_got_page;

static void walk_next(void *arg, const struct fault *fault, json_t *value)
{
    struct walk *walk = arg;
    if (fault_is(fault, CAUSE_NO_GADGET))
        fault = NULL;
    const json_t *records = json_object_get(walk->page, "gadgets");
    while (!fault && walk->index < json_array_size(records))
        if (walk->visit(walk->arg, json_array_get(records, walk->index++), walk_next, walk))
            return;
    const char *cursor = record_string(walk->page, "cursor");
    if (!fault && *cursor) {
        store_list_gadgets(walk->user, NULL, span_of(cursor), walk_got_page, walk);
        return;
    }
    walk->done(walk->arg, fault, NULL);
    json_decref(walk->page);
    free(walk);
}

static void walk_got_page(void *arg, const struct fault *fault, json_t *page)
{
    struct walk *walk = arg;
    json_decref(walk->page);
    walk->page = json_incref(page);
    walk->index = 0;
    walk_next(walk, fault, NULL);
}

void walk_gadgets(const char *user, visit_fn *visit, value_cb *done, void *arg)
{
    struct walk *walk = xmalloc(sizeof *walk);
    *walk = (struct walk){ .visit = visit, .done = done, .arg = arg };
    id_copy(walk->user, user);
    store_list_gadgets(user, NULL, SPAN(""), walk_got_page, walk);
}
