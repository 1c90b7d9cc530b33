/* What the rules in this folder share: questions about a book (store/gadgets/book.h), and edits. No
 * I/O. */
#ifndef COS_KERNEL_OBSERVERS_ROWS_H
#define COS_KERNEL_OBSERVERS_ROWS_H

#include "kernel/actions/head.h"
#include "kernel/manifests/registry.h"
#include "store/gadgets/book.h"

/* Whether two records have the same string for `member`. */
bool rows_agree(const json_t *a, const json_t *b, const char *member);

/* OBSERVERS_NONE if its gatekeeper has been removed. */
enum observer_policy source_policy(const json_t *source);

/* Its gatekeeper's title, which tells nothing about the resource. */
const char *source_vendor(const json_t *source);

/* Borrowed; or NULL. `observer` may be NULL. */
json_t *observer_entry(const json_t *observer, const char *source);

/* Admitted, and not refused since. */
bool entry_is_current(const json_t *entry);

/* Has the row written. */
void row_touch(struct ledger *ledger, const char *table, const char *key);

/*
 * Removes an entry, and adds to `dismissed` the {source, observer: id} whose removeObserver() is
 * now due. The caller then calls observer_store().
 */
void observer_drop(struct ledger *ledger, json_t *observer, const char *source, json_t *dismissed);

/* Has the record written or, if there is nothing left in it, removed. */
void observer_store(struct ledger *ledger, json_t *observer);

/* Adds an audit entry about an observer, and a source unless that is NULL, and returns it. */
json_t *observer_record(struct ledger *ledger, const char *event, const json_t *observer,
                        const json_t *source);

/* An object in the gadget's record, made if need be, which is about to change. */
json_t *record_table(struct ledger *ledger, const char *name);

#endif
