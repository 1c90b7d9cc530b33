#include "kernel/gadgets/gadgets.h"

#include <stdlib.h>

#include "kernel/agents/introductions.h"
#include "kernel/code/code.h"
#include "kernel/code/draft.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/core/text.h"
#include "kernel/gadgets/permit.h"
#include "kernel/gadgets/search.h"
#include "kernel/sharing/access.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/gadgets/gadgets.h"
#include "store/nodes/recall.h"
#include "store/users/standings.h"

struct operation {
    struct principal *who;
    char id[ID_SIZE];
    value_cb *done;
    void *arg;
};

static struct operation *operation_new(struct principal *who, const char *id, value_cb *done,
                                       void *arg)
{
    struct operation *op = xmalloc(sizeof *op);
    *op = (struct operation){ .who = principal_ref(who), .done = done, .arg = arg };
    id_copy(op->id, id);
    return op;
}

static void operation_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    op->done(op->arg, fault, fault ? NULL : value);
    principal_unref(op->who);
    free(op);
}

void gadget_open(struct principal *who, struct span id, value_cb *done, void *arg)
{
    if (!id_valid(id)) {
        done(arg, &fault_no_gadget, NULL);
        return;
    }
    char gadget[ID_SIZE] = "";
    memcpy(gadget, id.data, id.len);
    access_open(who, gadget, done, arg);
}

/* A search reads this many pages at most before it answers with what it has. */
enum { PAGES_PER_CALL = 100 };

struct listing {
    struct operation *op;
    struct search search;
    json_t *groups;
    unsigned pages_read;
    json_t *page;
    size_t unchecked; /* the records from here on have their roles */
};

static void list_next(struct listing *listing, const struct fault *fault);

static void list_checked(void *arg, const struct fault *fault, json_t *record)
{
    struct listing *listing = arg;
    json_t *records = json_object_get(listing->page, "gadgets");
    if (fault)
        json_array_remove(records, listing->unchecked);
    else
        json_array_set(records, listing->unchecked, record);
    list_next(listing, fault_is(fault, CAUSE_NO_GADGET) ? NULL : fault);
}

static void list_next(struct listing *listing, const struct fault *fault)
{
    if (!fault && listing->unchecked--) {
        const json_t *records = json_object_get(listing->page, "gadgets");
        access_peek(listing->op->who, json_array_get(records, listing->unchecked), list_checked,
                    listing);
        return;
    }
    operation_finish(listing->op, fault, listing->page);
    json_decref(listing->page);
    json_decref(listing->groups);
    search_free(&listing->search);
    free(listing);
}

static void list_read(struct listing *listing);

static void list_got_page(void *arg, const struct fault *fault, json_t *page)
{
    struct listing *listing = arg;
    json_t *found = json_object_get(listing->page, "gadgets"), *record;
    json_object_set(listing->page, "cursor", json_object_get(page, "cursor"));
    size_t i;
    json_array_foreach (json_object_get(page, "gadgets"), i, record) {
        if (!search_matches(&listing->search, listing->op->who->user, record))
            continue;
        if (json_array_size(found) == GADGETS_PER_PAGE) {
            json_object_set_new(listing->page, "cursor",
                                list_cursor_after(json_array_get(found, GADGETS_PER_PAGE - 1)));
            break;
        }
        json_array_append(found, record);
    }
    listing->unchecked = json_array_size(found);
    if (!fault && listing->unchecked < GADGETS_PER_PAGE &&
        *record_string(listing->page, "cursor") && ++listing->pages_read < PAGES_PER_CALL)
        list_read(listing);
    else
        list_next(listing, fault);
}

static void list_read(struct listing *listing)
{
    const struct principal *who = listing->op->who;
    store_list_gadgets(who->kind == PRINCIPAL_OPERATOR ? NULL : who->user, listing->groups,
                       value_span(json_object_get(listing->page, "cursor")), list_got_page,
                       listing);
}

static void list_got_groups(void *arg, const struct fault *fault, json_t *groups)
{
    struct listing *listing = arg;
    listing->groups = json_incref(json_object_get(groups, "groups"));
    if (fault)
        list_next(listing, fault);
    else
        list_read(listing);
}

/* An agent's gadgets are few enough for one page. */
static void list_got_introduced(void *arg, const struct fault *fault, json_t *page)
{
    struct listing *listing = arg;
    size_t i;
    json_t *record;
    json_array_foreach (json_object_get(page, "gadgets"), i, record)
        if (search_matches(&listing->search, listing->op->who->user, record))
            json_array_append(json_object_get(listing->page, "gadgets"), record);
    json_object_set(listing->page, "cursor", json_null());
    list_next(listing, fault);
}

void gadget_list(struct principal *who, const json_t *options, value_cb *done, void *arg)
{
    struct listing *listing = xmalloc(sizeof *listing);
    *listing = (struct listing){ .op = operation_new(who, "", done, arg),
                                 .page = json_pack("{s[]sO?}", "gadgets", "cursor",
                                                   json_object_get(options, "cursor")) };
    struct fault fault;
    if (!search_init(&listing->search, options, &fault))
        list_next(listing, &fault);
    else if (who->kind == PRINCIPAL_AGENT)
        introductions_list(who, list_got_introduced, listing);
    else if (who->kind == PRINCIPAL_USER)
        store_get_groups(who->name, list_got_groups, listing);
    else
        list_got_groups(listing, NULL, NULL);
}

struct creation {
    struct operation *op;
    struct permit *permit;
    json_t *record, *files, *entry;
    bool may_exist;
};

static void create_stored(void *arg, const struct fault *fault, json_t *value)
{
    struct creation *creation = arg;
    permit_free(creation->permit);
    operation_finish(creation->op, fault, json_object_get(creation->record, "id"));
    json_decref(creation->record);
    json_decref(creation->files);
    json_decref(creation->entry);
    free(creation);
}

static void create_permitted(void *arg, const struct fault *fault, json_t *value)
{
    struct creation *creation = arg;
    if (fault)
        create_stored(creation, fault, NULL);
    else
        (creation->may_exist ? store_ensure_gadget : store_create_gadget)(
            creation->record, creation->files, creation->entry, create_stored, creation);
}

void gadget_create_with(struct principal *who, const char *id, json_t *draft, json_t *members,
                        value_cb *done, void *arg)
{
    struct operation *op = operation_new(who, id, done, arg);
    if (!*id)
        id_generate(op->id, sizeof op->id);
    json_int_t now = clock_now();
    json_t *record = json_pack("{sssOsssssisIsI}", "id", op->id, "title",
                               json_object_get(draft, "title"), "owner", who->user, "ownerName",
                               who->name, "version", 1, "created", now, "updated", now);
    json_object_set_new(record, "origin", draft_origin(draft));
    json_object_update(record, members);
    struct creation *creation = xmalloc(sizeof *creation);
    *creation = (struct creation){ .op = op,
                                   .record = record,
                                   .files = json_incref(json_object_get(draft, "files")),
                                   .entry = audit_entry(who, "gadget.create", op->id),
                                   .may_exist = *id != '\0' };
    creation->permit =
        permit_ask(record_string(record, "owner"), op->id, create_permitted, creation);
}

void gadget_ensure_from(struct principal *who, const char *id, json_t *draft, value_cb *done,
                        void *arg)
{
    if (who->kind != PRINCIPAL_AGENT)
        gadget_create_with(who, id, draft, NULL, done, arg);
    else if (*id)
        done(arg, FAULT(FAULT_DENIED, "An agent cannot open apps."), NULL);
    else
        introduction_create(who, draft, done, arg);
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
        done(arg, &fault, NULL);
    json_decref(draft);
    json_decref(under);
}

void gadget_rename(struct principal *who, const char *id, struct span title, value_cb *done,
                   void *arg)
{
    struct fault fault;
    json_t *checked = code_title(title, "A title", &fault);
    if (!checked) {
        done(arg, &fault, NULL);
        return;
    }
    struct gadget_update update = { .members = json_pack("{so}", "title", checked),
                                    .entry = audit_entry(who, "gadget.rename", id) };
    store_update_gadget(id, &update, done, arg);
    json_decref(update.members);
    json_decref(update.entry);
}

/* After a fault it may still have been deleted, and no session may go on as if it had not. */
static void deleted(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    (fault ? kernel.code_changed : kernel.gadget_deleted)(op->id);
    recall(RECALL_GADGET, json_pack("{ss}", "gadget", op->id), fault, NULL, operation_finish, op);
}

void gadget_delete(struct principal *who, const char *id, value_cb *done, void *arg)
{
    json_t *entry = audit_entry(who, "gadget.delete", id);
    store_delete_gadget(id, entry, deleted, operation_new(NULL, id, done, arg));
    json_decref(entry);
}
