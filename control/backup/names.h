/*
 * What a backup knows of keys' names, which here lack the prefix. In a backup the word EPOCH stands
 * for a gadget's epoch. No I/O.
 */
#ifndef COS_BACKUP_NAMES_H
#define COS_BACKUP_NAMES_H

#include <jansson.h>

#include "base/span.h"

#define TAG_AUDIT "audit"
#define EPOCH_WORD "EPOCH"
#define NAME_TRAIL "trail"

/* A temporary key, by a hash tag, a nonce and a number. */
#define NAME_STAGED "{%s}:staged:%s:%zu"
enum { STAGED_LIFETIME_MS = 60 * 60 * 1000 };

/* What is between its braces; empty if it has none. */
struct span name_tag(struct span name);

/* The id, if it is a gadget's tag; or NULL. */
const char *tag_gadget(const char *tag);

/* What follows `{TAG}:`; or all of the name. */
const char *name_kind(const char *name);

/* A gadget's or a store's hash of data; and the index of its keys, whose name the caller frees. */
bool name_is_data(const char *name);
bool name_is_index(const char *name);
char *name_of_index(const char *data);

/* It holds files, so it may be large, but changes only when somebody saves or publishes. */
bool name_is_code(const char *name);

/* It describes running nodes, or is good for one use. No backup holds it. */
bool name_is_transient(struct span name);

/* It belongs to the nodes or to the audit log. No restore removes it. */
bool name_outlasts_restore(const char *name);

/*
 * A new object, with the names that the gadget's keys may have in a backup: those among `found`, an
 * object of names in Redis that may be NULL, and those that it could gain at any moment.
 */
json_t *names_of_gadget(const char *id, json_t *found);

/* The name in Redis, which the caller frees. `epoch` is NULL except for a gadget's keys. */
char *name_resolve(const char *name, const char *epoch);

#endif
