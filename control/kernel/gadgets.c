#include "kernel/gadgets.h"

#include <stdlib.h>

#include "kernel/audit.h"
#include "kernel/blueprints/draft.h"
#include "kernel/code.h"
#include "kernel/kernel.h"
#include "kernel/sharing/access.h"
#include "kernel/text.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/gadgets.h"
#include "store/standings.h"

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

static void operation_finish(struct operation *op, const struct fault *fault, json_t *value)
{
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

struct listing {
    struct operation *op;
    char *cursor;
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
    list_next(listing, fault == &fault_no_gadget ? NULL : fault);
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
    free(listing->cursor);
    free(listing);
}

static void list_got_page(void *arg, const struct fault *fault, json_t *page)
{
    struct listing *listing = arg;
    listing->page = json_incref(page);
    listing->unchecked = json_array_size(json_object_get(page, "gadgets"));
    list_next(listing, fault);
}

static void list_got_groups(void *arg, const struct fault *fault, json_t *groups)
{
    struct listing *listing = arg;
    const struct principal *who = listing->op->who;
    /* An agent gets the list of nobody, since even a cursor names a gadget. */
    const char *user = who->kind == PRINCIPAL_USER ? who->user : "";
    if (fault)
        list_next(listing, fault);
    else
        store_list_gadgets(who->kind == PRINCIPAL_OPERATOR ? NULL : user,
                           json_object_get(groups, "groups"), span_of(listing->cursor),
                           list_got_page, listing);
}

void gadget_list(struct principal *who, struct span cursor, value_cb *done, void *arg)
{
    struct listing *listing = xmalloc(sizeof *listing);
    *listing =
        (struct listing){ .op = operation_new(who, "", done, arg), .cursor = span_dup(cursor) };
    if (who->kind == PRINCIPAL_USER)
        store_get_groups(who->name, list_got_groups, listing);
    else
        list_got_groups(listing, NULL, NULL);
}

static void create_stored(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    json_t *id = json_string(op->id);
    operation_finish(op, fault, id);
    json_decref(id);
}

void gadget_ensure_from(struct principal *who, const char *id, json_t *draft, value_cb *done,
                        void *arg)
{
    if (who->kind == PRINCIPAL_AGENT) {
        done(arg, FAULT(FAULT_DENIED, "An agent cannot create gadgets."), NULL);
        return;
    }
    struct operation *op = operation_new(who, id, done, arg);
    if (!*id)
        id_generate(op->id, sizeof op->id);
    json_int_t now = clock_now();
    json_t *record = json_pack("{sssOsssssisIsI}", "id", op->id, "title",
                               json_object_get(draft, "title"), "owner", who->user, "ownerName",
                               who->name, "version", 1, "created", now, "updated", now);
    json_object_set_new(record, "origin", draft_origin(draft));
    json_t *entry = audit_entry(who, "gadget.create", op->id);
    json_t *files = json_object_get(draft, "files");
    if (*id)
        store_ensure_gadget(record, files, entry, create_stored, op);
    else
        store_create_gadget(record, files, entry, create_stored, op);
    json_decref(entry);
    json_decref(record);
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

/* After a fault the change may still have been made, and no session may go on as if it had not. */
static void files_stored(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    kernel.code_changed(op->id);
    operation_finish(op, fault, NULL);
}

/* Takes `origin`, which may be NULL. */
static void replace_files(struct principal *who, const char *id, json_t *files, json_t *origin,
                          value_cb *done, void *arg)
{
    struct fault fault;
    json_t *title;
    if (!code_check(files, &title, &fault)) {
        json_decref(origin);
        done(arg, &fault, NULL);
        return;
    }
    json_t *entry = audit_entry(who, "gadget.update", id);
    json_t *members = json_pack("{so*so*}", "title", title, "origin", origin);
    store_update_gadget(id, files, members, entry, files_stored,
                        operation_new(NULL, id, done, arg));
    json_decref(entry);
    json_decref(members);
}

void gadget_set_files(struct principal *who, const char *id, json_t *files, value_cb *done,
                      void *arg)
{
    replace_files(who, id, files, NULL, done, arg);
}

void gadget_replace_from(struct principal *who, const char *id, json_t *draft, value_cb *done,
                         void *arg)
{
    replace_files(who, id, json_object_get(draft, "files"), draft_origin(draft), done, arg);
}

static void deleted(void *arg, const struct fault *fault, json_t *value)
{
    struct operation *op = arg;
    if (fault) {
        files_stored(op, fault, NULL);
        return;
    }
    kernel.gadget_deleted(op->id);
    operation_finish(op, NULL, NULL);
}

void gadget_delete(struct principal *who, const char *id, value_cb *done, void *arg)
{
    json_t *entry = audit_entry(who, "gadget.delete", id);
    store_delete_gadget(id, entry, deleted, operation_new(NULL, id, done, arg));
    json_decref(entry);
}
