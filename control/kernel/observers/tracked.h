/*
 * What has been read at a source, in its gatekeeper's own terms. No I/O.
 *
 * Each string has a *place*, in the order of reading. The first few are in one row, and the rest
 * are spread over others by their digests, so that a read loads and writes only a small part of
 * them. A list of strings is a JSON array, or NULL.
 */
#ifndef COS_KERNEL_OBSERVERS_TRACKED_H
#define COS_KERNEL_OBSERVERS_TRACKED_H

#include "store/records/ledger.h"

enum { TRACKED_MAX = 5000, TRACKED_BYTES_MAX = 1024 * 1024 };

/* Adds to `wanted` the rows that could have these strings or, with NULL, all of the source's. */
void tracked_want(struct pool *pool, struct wanted *wanted, const char *source,
                  const json_t *strings);

/* Whether something was read that could not be tracked. */
bool tracked_is_incomplete(const struct source *source);

/* These need the rows for their strings, or at least one. */
int64_t tracked_count(struct ledger *ledger, const struct source *source);
bool tracked_has(struct ledger *ledger, const struct source *source, const json_t *strings);

/* False if there was no room for some. */
bool tracked_add(struct ledger *ledger, struct source *source, const json_t *strings);

/* Notes that they have been read again, so that a sample prefers them. */
void tracked_repeat(struct ledger *ledger, struct source *source, const json_t *strings);

/* These need all the rows. Each list is in the ledger's pool. `source` may be NULL. */
json_t *tracked_all(struct ledger *ledger, const struct source *source);

/* A few places: the last that was read again, and others that change with each `round`. */
struct ids tracked_sample(struct ledger *ledger, const struct source *source, int64_t round);

void tracked_clear(struct ledger *ledger, struct source *source);

/* A new list of those of `strings` that are not among `others`, once each. */
json_t *strings_without(struct pool *pool, const json_t *strings, const json_t *others);

/* A new list of both lists' strings; NULL if they are past the cap. */
json_t *strings_join(struct pool *pool, json_t *old, const json_t *added);

#endif
