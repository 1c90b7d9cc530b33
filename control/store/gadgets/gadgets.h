/*
 * Gadgets' records, code and logs. Files are as in store/redis/files.h. Nothing here checks who is
 * asking.
 */
#ifndef COS_STORE_GADGETS_GADGETS_H
#define COS_STORE_GADGETS_GADGETS_H

#include "op/op.h"
#include "store/records/binding.h"
#include "store/records/gadget.h"
#include "store/redis/files.h"

enum { GADGETS_PER_PAGE = 100, LOG_ENTRIES_KEPT = 1000 };

OP_RESULT(gadget, struct gadget);

/*
 * Each change commits with `entry`, its audit entry, or not at all. `files` is not empty. If the id
 * `may_exist` and does, nothing changes and there is no fault. `compiled` may be NULL.
 */
void store_create_gadget(struct gadget *gadget, json_t *files, json_t *compiled, json_t *entry,
                         bool may_exist, value_cb *done, void *arg);

/* Stores an agent's record, unless it exists. */
void store_ensure_agent(const struct gadget *agent, value_cb *done, void *arg);

struct gadget_update {
    json_t *entry;
    const char *title; /* each of these two is NULL if it stays */
    json_t *origin;
    /*
     * Unless NULL, the next version. If the present one is not the base, it is a FAULT_CONFLICT.
     * Only files that stay the same may be unread.
     */
    json_t *files, *base_files;
    int64_t base_version;
    json_t *compiled; /* of `files`; or NULL */
};

void store_update_gadget(const char *id, const struct gadget_update *update, value_cb *done,
                         void *arg);
void store_delete_gadget(const char *id, json_t *entry, value_cb *done, void *arg);

/* Gives it, or NULL. */
void store_get_gadget(const char *id, gadget_cb *done, void *arg);

/* A gadget at one instant, with one version's files. */
struct snapshot {
    struct pool *pool;
    struct gadget *gadget;
    json_t *files;
    json_t *compiled; /* of the present version; or NULL */
    struct bindings bindings;
};
OP_RESULT(snapshot, struct snapshot);

/* All zeros asks for all the present files, and no bindings. */
struct snapshot_order {
    struct file_choice files;
    const json_t *version;
    bool bindings, compiled;
};

/* `order` is copied. It may give `fault_no_gadget`. */
void store_get_snapshot(const char *id, const struct snapshot_order *order, snapshot_cb *done,
                        void *arg);

struct gadget_page {
    struct pool *pool;
    struct gadgets gadgets;
    const struct fault *damage; /* why some were left out; or NULL */
    const char *cursor;         /* NULL at the end */
};
OP_RESULT(gadget_page, struct gadget_page);

/* Gives those that exist. */
void store_get_gadgets(const struct texts *ids, gadget_page_cb *done, void *arg);

/*
 * Gives a page, newest first, of those on the lists of `user` and of `groups` ({NAME: true}, or
 * NULL); or everyone's if `user` is NULL. The lists are only hints. An empty `cursor` is the start.
 */
void store_list_gadgets(const char *user, json_t *groups, struct span cursor, gadget_page_cb *done,
                        void *arg);

/* The cursor for the page that follows this gadget. It is in the gadget's pool. */
const char *list_cursor_after(const struct gadget *gadget);

/* A list is known by its hash tag. Each of these fills in `tag`, and returns it. */
enum { LIST_TAG_SIZE = 2 + HASH_SIZE };
const char *list_tag_of_user(char tag[LIST_TAG_SIZE], const char *user);
const char *list_tag_of_group(char tag[LIST_TAG_SIZE], const char *group);

/* `command` is "ZADD" or "ZREM". With no `tag` it is the list of all gadgets. */
void list_add_hint(struct query *query, const char *command, const char *tag,
                   const struct gadget *gadget);

/* Does nothing to a gadget that has been deleted. */
void store_append_log(const char *id, const json_t *entry);

/* Gives the entries, oldest first. */
void store_get_logs(const char *id, value_cb *done, void *arg);

#endif
