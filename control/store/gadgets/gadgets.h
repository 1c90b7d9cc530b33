/*
 * Gadgets' records, code and logs. A record is {id, title, owner, ownerName, version, created,
 * updated, origin}, and what store/gadgets/shares.h adds; files are an object of strings. Nothing
 * here checks who is asking.
 */
#ifndef COS_STORE_GADGETS_GADGETS_H
#define COS_STORE_GADGETS_GADGETS_H

#include "store/redis/store.h"

enum { GADGETS_PER_PAGE = 100, LOG_ENTRIES_KEPT = 1000 };

/* Each change commits with `entry`, its audit entry, or not at all. `files` is not empty. */
void store_create_gadget(json_t *record, json_t *files, json_t *entry, value_cb *done, void *arg);

/* The same for an id that may be in use, in which case nothing changes and there is no fault. */
void store_ensure_gadget(json_t *record, json_t *files, json_t *entry, value_cb *done, void *arg);

struct gadget_update {
    json_t *members; /* replace those of the record */
    json_t *entry;

    /* Unless NULL, the next version. If the present one is not the base, it is a FAULT_CONFLICT. */
    json_t *files, *base_files;
    int64_t base_version;
};

void store_update_gadget(const char *id, const struct gadget_update *update, value_cb *done,
                         void *arg);

void store_delete_gadget(const char *id, json_t *entry, value_cb *done, void *arg);

/* Gives the record, or NULL. */
void store_get_gadget(const char *id, value_cb *done, void *arg);

/* For each of `rows`, which have an `id` and are at least one, gives the record or null. */
void store_get_gadgets(const json_t *rows, value_cb *done, void *arg);

/* Gives the record with `code`, that version's client.js or null, and any `gadget.json`; or NULL.
 */
void store_get_client(const char *id, value_cb *done, void *arg);

void store_get_files(const char *id, value_cb *done, void *arg);

/*
 * Gives {gadgets: [record], cursor}, newest first: those on the lists of `user` and of `groups`
 * ({NAME: true}, or NULL); or everyone's if `user` is NULL. The lists are only hints. An empty
 * `cursor` asks for the first page.
 */
void store_list_gadgets(const char *user, json_t *groups, struct span cursor, value_cb *done,
                        void *arg);

/* A new cursor, for the page that follows this record. */
json_t *list_cursor_after(const json_t *record);

/* A list is known by its hash tag. Each of these fills in `tag`, and returns it. */
enum { LIST_TAG_SIZE = 2 + HASH_SIZE };
const char *list_tag_of_user(char tag[LIST_TAG_SIZE], const char *user);
const char *list_tag_of_group(char tag[LIST_TAG_SIZE], const char *group);

/* `command` is "ZADD" or "ZREM". With no `tag` it is the list of all gadgets. */
void list_add_hint(struct query *query, const char *command, const char *tag, const json_t *record);

/* Does nothing to a gadget that has been deleted. */
void store_append_log(const char *id, const json_t *entry);

/* Gives the entries, oldest first. */
void store_get_logs(const char *id, value_cb *done, void *arg);

#endif
