#include "kernel/gadgets/create.h"

#include "kernel/agents/introductions.h"
#include "kernel/code/draft.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/core/text.h"
#include "kernel/gadgets/gadgets.h"
#include "kernel/gadgets/permit.h"
#include "kernel/observers/view.h"
#include "rpc/json.h"
#include "store/redis/query.h"

struct creation {
    OP_HEADER;
    struct principal *who;
    struct gadget *gadget;
    json_t *files;
    bool may_exist;
    struct permit *permit;
};

static void creation_finish(struct creation *op, const struct fault *fault)
{
    value_op_finish(op, fault, pool_take(op->pool, json_string(op->gadget->id)));
}

static void undone(void *arg, const struct fault *fault, json_t *value)
{
    struct creation *op = arg;
    if (!fault)
        introduction_forget(op->who->agent, op->gadget->id, clock_now());
    op_end(op, op_note(op, NULL));
}

static void merged(void *arg, const struct fault *fault, struct access *access)
{
    struct creation *op = arg;
    if (op_note(op, fault))
        gadget_delete(op->who, op->gadget->id, undone, op);
    else
        creation_finish(op, NULL);
}

static void stored(void *arg, const struct fault *fault, json_t *value)
{
    struct creation *op = arg;
    permit_free(op->permit);
    if (!fault && op->gadget->unmerged)
        gadget_view(op->who, span_of(op->gadget->id), merged, op);
    else
        creation_finish(op, fault);
}

static void compiled(void *arg, const struct fault *fault, json_t *outcome)
{
    struct creation *op = arg;
    struct event event = { .name = "gadget.create", .gadget = op->gadget->id };
    op->gadget->created = op->gadget->updated = clock_now();
    store_create_gadget(op->gadget, op->files, json_object_get(outcome, "compiled"),
                        audit_entry(op->pool, op->who, event), op->may_exist, stored, op);
}

static void permitted(void *arg, const struct fault *fault, json_t *value)
{
    struct creation *op = arg;
    if (fault)
        stored(op, fault, NULL);
    else
        kernel.code_compile(op->who->user, op->files, compiled, op);
}

/* Its code may hold what the agent has read, so it cannot be shared until it has those sources. */
static void reserved(void *arg, const struct fault *fault, struct introduction *introduction)
{
    struct creation *op = arg;
    if (fault) {
        op_end(op, fault);
        return;
    }
    ARRAY_ADD(op->pool, op->gadget->agents, KEEP(op, introduction));
    op->gadget->sharing_prohibited = op->gadget->unmerged = true;
    op->permit = permit_ask(op->who->user, op->gadget->id, op->files, permitted, op);
}

/* Listing has dropped the reservations of gadgets that are gone. */
static void listed(void *arg, const struct fault *fault, struct access_page *page)
{
    struct creation *op = arg;
    if (fault)
        op_end(op, fault);
    else
        introduction_reserve(op->who, op->gadget->id, op->gadget->title, ROLE_BUILD, reserved, op);
}

void gadget_ensure_from(struct principal *who, const char *id, json_t *draft, value_cb *done,
                        void *arg)
{
    struct creation *op = value_op_new(sizeof *op, done, arg);
    op->who = principal_keep(op->pool, who);
    op->may_exist = *id != '\0';
    op->files = json_object_get(pool_share(op->pool, draft), "files");
    op->gadget = RECORD_NEW(
        op->pool, gadget, .id = *id ? pool_text(op->pool, id) : id_new(op->pool, ID_SIZE),
        .title = record_string(draft, "title"), .owner = who->user, .owner_name = who->name,
        .version = 1, .origin = pool_take(op->pool, draft_origin(draft)));
    if (who->kind != PRINCIPAL_AGENT)
        op->permit = permit_ask(who->user, op->gadget->id, op->files, permitted, op);
    else if (*id)
        op_end(op, FAULT(FAULT_DENIED, "An agent cannot open apps."));
    else
        introductions_list(who, listed, op);
}

void gadget_create_from(struct principal *who, json_t *draft, value_cb *done, void *arg)
{
    gadget_ensure_from(who, "", draft, done, arg);
}

void gadget_create(struct principal *who, struct span title, json_t *files, value_cb *done,
                   void *arg)
{
    struct fault fault;
    json_t *under =
        json_pack("{so}", "title", value_text(text_trim(title).len ? title : SPAN("Untitled")));
    json_t *draft = draft_make(files, under, NULL, &fault);
    if (draft)
        gadget_create_from(who, draft, done, arg);
    else
        value_refuse(done, arg, &fault);
    json_decref(draft);
    json_decref(under);
}
