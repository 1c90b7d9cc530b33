/*
 * The audit log. An entry is an object with at least `event`; it gets its `id` and `time` here.
 *
 * The log cannot share a transaction with what it describes, which has another hash tag. So entries
 * commit in an outbox beside their subject, and are copied onward. Copying twice does no harm.
 */
#ifndef COS_STORE_ADMIN_AUDIT_H
#define COS_STORE_ADMIN_AUDIT_H

#include "store/admin/audit_trim.h"

/* There are many of these, so they have a cap of their own and cannot crowd out the rest. */
#define AUDIT_OBSERVATION "observation" /* as a gatekeeper describes it */
#define AUDIT_READ "read"               /* one request, as cosd saw it */

/* Starts copying, and dropping entries that are too old or too many. */
void audit_open(struct audit_bounds bounds);

/*
 * In place of query_begin_transaction(): the transaction also commits `entries`, one or an array.
 * Its hash tag is {KIND:ID}. Unless the array is empty this takes up two of the query's replies.
 */
void audit_begin_transaction(struct query *query, const char *kind, const char *id,
                             const json_t *entries);

/* For an entry that no write goes with. Gives nothing, once it is durable. */
void audit_append(const json_t *entry, value_cb *done, void *arg);

struct audit_search {
    struct span cursor; /* empty for the first page */
    bool newest_first;
    bool changes, reads;   /* which of the two logs */
    int64_t since, before; /* times */

    /* Each gets audit_list()'s `arg`. The first sees an entry as it is stored, and may be wrong
     * only by saying yes. */
    bool (*may_want)(void *arg, const char *stored);
    bool (*wants)(void *arg, json_t *entry);
};

/*
 * Gives {entries, cursor}: one page of all that has committed. It looks at a bounded number of
 * entries, a few at a time, so a page may be short.
 */
void audit_list(const struct audit_search *search, value_cb *done, void *arg);

#endif
