/* What the rules in this folder share: questions about sources and observers, and edits. No I/O. */
#ifndef COS_KERNEL_OBSERVERS_OBSERVER_H
#define COS_KERNEL_OBSERVERS_OBSERVER_H

#include "kernel/manifests/registry.h"
#include "store/records/ledger.h"

/* OBSERVERS_NONE if its gatekeeper has been removed. */
enum observer_policy scope_policy(const struct scope *scope);

/* Whether its user may name readers at all; and whether that is in place of a service's answer. */
bool scope_is_nameable(const struct scope *scope);
bool scope_is_vouchable(const struct scope *scope);

/* A sentence, after a space, on who can name somebody as its reader; empty if nobody can. */
const char *naming_advice(struct pool *pool, const struct scope *scope);

/* Its gatekeeper's title, which tells nothing about the resource. */
const char *scope_vendor(const struct scope *scope);

/* Either may be NULL, and so may the answer. */
struct clearance *clearance_of(const struct observer *observer, const struct source *source);

/* Whether some tracked read has yet to be checked for them. */
bool clearance_has_gap(const struct clearance *clearance);

/* Admitted, and not shut out since, however long ago that was. NULL is not. */
bool clearance_is_current(const struct clearance *clearance);

/* Current, and found so no earlier than `since`. */
bool clearance_is_fresh(const struct clearance *clearance, int64_t since);

/* The time from which a verdict still stands. */
int64_t verdicts_since(void);

/* Whether it is the gadget's owner's verdict on a source that she was given. That does not age. */
bool verdict_is_kept(const struct ledger *ledger, const struct source *source, const char *user);

/* Whether they need a clearance to see the gadget. Its owner needs none until the source is read.
 */
bool source_is_required(const struct ledger *ledger, const struct source *source, const char *user);

/* Whether it is somebody else's, no binding here has read it, and the owner has not passed since
 * then. */
bool source_is_held(struct ledger *ledger, const struct source *source, int64_t since);

/* New reads are no longer checked for them. So far, there are at least `count` that are tracked. */
void clearance_fall_behind(struct clearance *clearance, int64_t count);

/* The source's user has named them, which does instead of every check. */
void clearance_vouch(struct clearance *clearance, const struct source *source);

/* They see nothing more until they pass. A verdict that is kept only ceases to be fresh. */
void observer_shut_out(struct ledger *ledger, const struct observer *observer,
                       struct clearance *clearance);

/* Has the gatekeeper told that they are no observer. */
void observer_announce_leaving(struct ledger *ledger, const struct observer *observer,
                               const struct source *source);

/* Removes a clearance, does that too, and forgets the observer if nothing is left. */
void observer_dismiss(struct ledger *ledger, struct observer *observer,
                      const struct clearance *clearance);

void observer_forget_if_empty(struct ledger *ledger, const struct observer *observer);

/* An audit event about an observer, and a source unless that is NULL. */
struct event *observer_log(struct ledger *ledger, const char *event,
                           const struct observer *observer, const struct source *source);

/* Whoever needs a clearance for it, and has none, must be verified again. */
void source_narrow(struct ledger *ledger, const struct source *source);

#endif
