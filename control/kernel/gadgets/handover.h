/*
 * The rules by which a gadget's stores, such as kv namespaces, go with it to a new owner. No I/O.
 * They need the sources.
 */
#ifndef COS_KERNEL_GADGETS_HANDOVER_H
#define COS_KERNEL_GADGETS_HANDOVER_H

#include "store/records/ledger.h"

/* A store of the old owner's, and the new owner's to which it is copied. */
struct move {
    const struct scope *from, *to; /* the second is NULL until it has been chosen */
    const char *begun;             /* the URL that an earlier transfer chose; or NULL */
};
ARRAY(moves, struct move);

/* Whether it is on that user's own store, which no service knows of. */
bool source_is_movable(const struct source *source, const char *user);

struct move *move_of(const struct moves *moves, const struct source *source); /* or NULL */

/* Their bindings refuse every call from now on, so that the copy misses nothing. */
void handover_begin(struct ledger *ledger, const struct moves *moves);

/* The sources, their bindings, rules and open actions become the new owner's. */
void handover_finish(struct ledger *ledger, const struct moves *moves);

#endif
