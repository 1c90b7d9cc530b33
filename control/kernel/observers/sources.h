/*
 * The rules by which a gadget comes to have a source. No I/O.
 *
 * These and the other rules of this folder leave in the ledger's `aftermath` what must follow.
 */
#ifndef COS_KERNEL_OBSERVERS_SOURCES_H
#define COS_KERNEL_OBSERVERS_SOURCES_H

#include "kernel/observers/observer.h"

enum { SOURCES_MAX = 256 };

/* What most of them need of a ledger. */
enum { WANT_OBSERVED = WANT_SOURCES | WANT_OBSERVERS };

/* As queue_bind() and queue_unbind(), which they wrap. The second needs only the sources. */
struct binding *sources_bind(struct ledger *ledger, struct binding *binding, struct fault *fault);
struct binding *sources_unbind(struct ledger *ledger, const char *name, struct fault *fault);

/* NULL if there is none. */
struct source *sources_find(struct ledger *ledger, const struct scope *scope);

/* NULL, with `fault`, if there is no room. */
struct source *sources_add(struct ledger *ledger, const char *id, const struct scope *scope,
                           struct fault *fault);

/* From now on it has been read. */
void source_mark(struct ledger *ledger, struct source *source);

/* Removes the source unless it has been read, or some binding uses it. */
void sources_forget_if_idle(struct ledger *ledger, struct source *source);

/* Brings the summary in the gadget's record up to date, once a source has come or gone. */
void sources_sum_up(struct ledger *ledger);

#endif
