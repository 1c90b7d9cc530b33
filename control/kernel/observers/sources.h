/*
 * The rules for what comes into a gadget and goes out of it. No I/O. They are rule_fns
 * (kernel/actions/queue.h) on a ledger whose book (store/gadgets/book.h) was read as `wanted` says.
 *
 * Those that bring in something new answer only {again: true} if the gadget has a link (links.h)
 * that is not among the input's `links`; spread_run() sees to that.
 *
 * A result may have these, on which aftermath_run() acts once it is durable:
 *
 *   spared      {ID: true}: everyone else must be verified again
 *   evicted     {ID: anything}: these must
 *   dismissed   [{source, observer}]: calls to removeObserver()
 *   unbound     bindings that were removed, with `names`: those that are left
 */
#ifndef COS_KERNEL_OBSERVERS_SOURCES_H
#define COS_KERNEL_OBSERVERS_SOURCES_H

#include <stdbool.h>

#include "kernel/actions/queue.h"

enum { SOURCES_MAX = 256, TRACKED_MAX = 200, TRACKED_BYTES_MAX = 256 * 1024 };

/* A new `wanted` for these rules: all sources and observers, and what `source` tracks, if given. */
json_t *sources_wanted(const char *source);

/* Whether, by the gadget's record, no source is on anyone else's account. */
bool sources_all_of(const json_t *record, const char *user);

/* As queue_bind, queue_unbind and queue_submit, which they wrap. */
rule_fn sources_bind, sources_unbind;
rule_fn sources_submit; /* needs no book if the source is known to be marked */

/* {binding}: marks its source as read. */
rule_fn sources_mark;

/*
 * {binding, observation, carried?: the binding is another member's}: marks and tracks. If admitted
 * observers must not see it, the result is only {blockers: {ID: name}}. An observer who is merely
 * pending is dropped instead.
 */
rule_fn sources_observe;

/* The same, but it writes nothing. The result is empty if the read would go through. */
rule_fn sources_rehearse;

/*
 * {lost: {ID: anything}} or {kept: the same}: removes the records of those who have left and, with
 * `unbind`, their bindings and their agents.
 */
rule_fn sources_evict;

/* For an agent: forgets all that it has read. */
rule_fn sources_clear;

/* {scope, names}: those readers of that resource no longer count as verified against it. */
rule_fn sources_lapse;

/*
 * Whether a binding may carry the gadget's data out: its user is an observer of every other source
 * that has been read. `book` has the sources and that user.
 */
bool sources_let_out(const json_t *book, const json_t *binding, struct fault *fault);

/* Whether it may read, which after prohibitAllSharing depends on its gatekeeper. */
bool sources_let_read(const json_t *record, const json_t *binding, struct fault *fault);

/* ---- For the rules that carry sources between books. A `scope` is a source or a binding. ---- */

/* Whether they are one resource on one account. */
bool sources_are_same(const json_t *a, const json_t *b);

/* Each is borrowed; or NULL. A new source takes the id of its `scope`. */
json_t *sources_find(const json_t *book, const json_t *scope);
json_t *sources_add(struct ledger *ledger, const json_t *scope, struct fault *fault);
json_t *sources_tracked(const json_t *book, const json_t *source);

/* A new array of both lists' strings; NULL if they are past the cap. */
json_t *sources_join_tracked(const json_t *old, const json_t *added);

/* Returns false if this takes the source past the cap. */
bool sources_track(struct ledger *ledger, json_t *source, const json_t *added);

/* Whether `item`, {strings, overflowed?}, has more than the source, which may be NULL, tracks. */
bool sources_would_grow(const json_t *book, const json_t *source, const json_t *item);

/* A new {ID: true} of those who need no verifying against it, or have had it. */
json_t *sources_cleared_for(const struct ledger *ledger, const json_t *source);

#endif
