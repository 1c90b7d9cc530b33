/*
 * The rules for what comes into a gadget and goes out of it. No I/O. They are rule_fns
 * (kernel/bindings/queue.h) on a ledger whose book (store/book.h) was read as `wanted` says.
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

#include "kernel/bindings/queue.h"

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
 * {binding, observation}: marks and tracks. If admitted observers must not see it, the result is
 * only {blockers: {ID: name}}. An observer who is merely pending is dropped instead.
 */
rule_fn sources_observe;

/*
 * {lost: {ID: anything}} or {kept: the same}: removes the records of those who have left and, with
 * `unbind`, their bindings.
 */
rule_fn sources_evict;

/* {scope, names}: those readers of that resource no longer count as verified against it. */
rule_fn sources_lapse;

/*
 * Whether a binding may carry the gadget's data out: its user is an observer of every other source
 * that has been read. `book` has the sources and that user.
 */
bool sources_let_out(const json_t *book, const json_t *binding, struct fault *fault);

/* Whether it may read, which after prohibitAllSharing depends on its gatekeeper. */
bool sources_let_read(const json_t *record, const json_t *binding, struct fault *fault);

#endif
