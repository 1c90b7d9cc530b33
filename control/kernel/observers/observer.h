/* What the rules in this folder share: questions about sources and observers, and edits. No I/O. */
#ifndef COS_KERNEL_OBSERVERS_OBSERVER_H
#define COS_KERNEL_OBSERVERS_OBSERVER_H

#include "kernel/manifests/registry.h"
#include "store/records/ledger.h"

/* OBSERVERS_NONE if its gatekeeper has been removed. */
enum observer_policy scope_policy(const struct scope *scope);

/* Its gatekeeper's title, which tells nothing about the resource. */
const char *scope_vendor(const struct scope *scope);

/* Either may be NULL, and so may the answer. */
struct clearance *clearance_of(const struct observer *observer, const struct source *source);

/* Admitted, and not refused since. NULL is not. */
bool clearance_is_current(const struct clearance *clearance);

/* Removes a clearance, has the gatekeeper told, and forgets the observer if nothing is left. */
void observer_dismiss(struct ledger *ledger, struct observer *observer,
                      const struct clearance *clearance);

void observer_forget_if_empty(struct ledger *ledger, const struct observer *observer);

/* An audit event about an observer, and a source unless that is NULL. */
struct event *observer_log(struct ledger *ledger, const char *event,
                           const struct observer *observer, const struct source *source);

/* Whoever is neither its user nor cleared for it must be verified again. */
void source_narrow(struct ledger *ledger, const struct source *source);

#endif
