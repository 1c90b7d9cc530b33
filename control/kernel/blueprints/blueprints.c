#include "kernel/blueprints/blueprints.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/buf.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/gadgets/permit.h"
#include "loop/loop.h"
#include "store/gadgets/claims.h"
#include "store/users/blueprints.h"
#include "store/users/featured.h"

enum { SLUG_MAX = 64, INSTALLED_MAX = 256, INSTALLED_BYTES_MAX = 256 * 1024 * 1024 };

static const struct fault is_installed = {
    .code = FAULT_DENIED,
    .message = "An installed blueprint is changed or removed in the folder COS_BLUEPRINTS."
};

/* By id. Each is both a record and its one version. */
static json_t *installed;
static size_t installed_bytes;

/* "My App (2)" gives "my-app-2". */
static void put_slug(struct buf *slug, struct span name)
{
    bool gap = false;
    for (size_t i = 0; i < name.len; i++) {
        int byte = (unsigned char)name.data[i];
        bool kept = isalnum(byte) || (slug->len && (byte == '.' || byte == '_'));
        if (kept && gap && slug->len)
            buf_put_char(slug, '-');
        if (kept)
            buf_put_char(slug, (char)tolower(byte));
        gap = !kept;
    }
}

bool blueprint_install(struct span name, json_t *draft, struct fault *fault)
{
    size_t bytes = installed_bytes;
    const char *path;
    const json_t *file;
    json_object_foreach (json_object_get(draft, "files"), path, file)
        bytes += strlen(path) + json_string_length(file);
    struct buf slug = { 0 };
    put_slug(&slug, name);
    const char *id = buf_cstring(&slug);
    bool ok = false;
    if (!slug.len || slug.len > SLUG_MAX || id_valid(buf_span(&slug)))
        fault_set(fault, FAULT_INVALID,
                  "Its name must give an id of 1 to %d ASCII letters, digits and the like, and not "
                  "one of 32 hex digits.",
                  SLUG_MAX);
    else if (json_object_get(installed, id))
        fault_set(fault, FAULT_INVALID, "There is a blueprint with the id %s already.", id);
    else if (json_object_size(installed) == INSTALLED_MAX || bytes > INSTALLED_BYTES_MAX)
        fault_set(fault, FAULT_LIMIT, "At most %d blueprints, of 256 MiB in all, can be installed.",
                  INSTALLED_MAX);
    else
        ok = true;
    if (ok) {
        json_int_t now = clock_now();
        json_t *record = json_pack("{sssis[{si}]sIsI}", "id", id, "version", 1, "versions",
                                   "version", 1, "created", now, "updated", now);
        json_object_update(record, draft);
        installed = installed ? installed : json_object();
        json_object_set_new(installed, id, record);
        installed_bytes = bytes;
    }
    buf_free(&slug);
    return ok;
}

struct lookup {
    OP_HEADER;
    struct fault missing;
};

static struct lookup *lookup_new(const struct fault *missing, value_cb *done, void *arg)
{
    struct lookup *op = value_op_new(sizeof *op, done, arg);
    op->missing = *missing;
    return op;
}

static void lookup_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct lookup *op = arg;
    value_op_finish(op, fault || value ? fault : &op->missing, pool_share(op->pool, value));
}

void blueprint_open(const struct principal *who, struct span id, value_cb *done, void *arg)
{
    struct lookup *lookup = lookup_new(&fault_no_blueprint, done, arg);
    if (id_valid(id))
        store_get_blueprint(id, lookup_finish, lookup);
    else
        lookup_finish(lookup, NULL, json_object_getn(installed, id.data, id.len));
}

struct listing {
    OP_HEADER;
    const struct principal *who;
    json_t *by_id; /* in the order of the list */
};

static void listing_finish(void *arg, const struct fault *fault, json_t *own)
{
    struct listing *listing = arg;
    json_t *records = pool_take(listing->pool, json_array()), *record;
    size_t i;
    json_array_foreach (own, i, record)
        if (!json_object_get(listing->by_id, record_string(record, "id")))
            json_object_set(listing->by_id, record_string(record, "id"), record);
    json_object_update_missing(listing->by_id, installed);
    const char *id;
    json_object_foreach (listing->by_id, id, record)
        json_array_append(records, record);
    value_op_finish(listing, fault, records);
}

static void listing_got_featured(void *arg, const struct fault *fault, json_t *featured)
{
    struct listing *listing = arg;
    size_t i;
    json_t *item;
    json_array_foreach (featured, i, item) {
        const char *id = record_string(item, "id");
        json_t *record = json_copy(id_valid(span_of(id)) ? item : json_object_get(installed, id));
        json_object_set_new(record, "featured", json_true());
        json_object_set_new(listing->by_id, id, record);
    }
    if (fault || listing->who->kind == PRINCIPAL_AGENT) /* which has none of its user's */
        listing_finish(listing, fault, NULL);
    else
        store_list_blueprints(listing->who->user, listing_finish, listing);
}

void blueprint_list(const struct principal *who, value_cb *done, void *arg)
{
    struct listing *listing = value_op_new(sizeof *listing, done, arg);
    listing->who = who;
    listing->by_id = pool_take(listing->pool, json_object());
    store_list_featured(listing_got_featured, listing);
}

void blueprint_get_version(const json_t *record, const json_t *number, bool with_files,
                           value_cb *done, void *arg)
{
    json_int_t version = number ? json_integer_value(number) : record_integer(record, "version");
    struct lookup *lookup = lookup_new(
        FAULT(FAULT_NOT_FOUND, "The blueprint has no version %lld; its last %d at most are kept.",
              version, BLUEPRINT_VERSIONS_KEPT),
        done, arg);
    json_t *only = json_object_get(installed, record_string(record, "id"));
    if (only)
        lookup_finish(lookup, NULL, version == 1 ? only : NULL);
    else
        store_get_blueprint_version(record, version, with_files, lookup_finish, lookup);
}

const struct fault *blueprint_admit_publisher(const struct principal *who, const json_t *record)
{
    static const struct fault not_own = { .code = FAULT_DENIED,
                                          .message = "Only its publisher can change a blueprint." };
    const char *owner = record_string(record, "owner");
    if (!*owner)
        return &is_installed;
    return strcmp(owner, who->user) == 0 ? NULL : &not_own;
}

struct publishing {
    OP_HEADER;
    struct blueprint_change change;
};

static void publish_permitted(void *arg, const struct fault *fault, json_t *value)
{
    struct publishing *op = arg;
    if (fault)
        op_end(op, fault);
    else
        store_change_blueprint(&op->change, value_op_finish, op);
}

void blueprint_publish(const struct principal *who, const char *id, json_t *draft,
                       const char *gadget, value_cb *done, void *arg)
{
    struct publishing *op = value_op_new(sizeof *op, done, arg);
    op->change = (struct blueprint_change){
        .owner = pool_text(op->pool, who->user),
        .owner_name = pool_text(op->pool, who->name),
        .id = pool_text(op->pool, id),
        .draft = pool_share(op->pool, draft),
        .entry = audit_entry(op->pool, who,
                             (struct event){ .name = "blueprint.publish", .gadget = gadget }),
        .quota = kernel.blueprint_quota
    };
    permit_files(op->pool, who->user, NULL, json_object_get(draft, "files"), publish_permitted, op);
}

void blueprint_delete(const struct principal *who, const json_t *record, value_cb *done, void *arg)
{
    const struct fault *fault = blueprint_admit_publisher(who, record);
    bool removes_any = who->kind == PRINCIPAL_OPERATOR || principal_is_admin(who);
    if (fault && (!*record_string(record, "owner") || !removes_any)) {
        value_refuse(done, arg, fault);
        return;
    }
    struct op *op = value_op_new(sizeof *op, room_given_back,
                                 giving_back(record_string(record, "owner"), done, arg));
    struct blueprint_change change = {
        .owner = record_string(record, "owner"),
        .owner_name = record_string(record, "ownerName"),
        .id = record_string(record, "id"),
        .entry = audit_entry(op->pool, who, (struct event){ .name = "blueprint.delete" })
    };
    store_change_blueprint(&change, value_op_finish, op);
}
