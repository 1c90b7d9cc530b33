/* The check for whatever shows a gadget's data, or anything that its code could have written. */
#ifndef COS_KERNEL_OBSERVERS_VIEW_H
#define COS_KERNEL_OBSERVERS_VIEW_H

#include "kernel/sharing/access.h"

/*
 * gadget_open(), for someone who also has a standing verdict from every source that is not on
 * their own account; otherwise a FAULT_UNVERIFIED. If there is none, it costs nothing more. As
 * there, whatever outlasts the callback takes a pass within it.
 *
 * An agent needs its user to pass. It then has the gadget open (kernel/sharing/openings.h) for as
 * long as the callback or a pass lasts, and their sources are merged first (propagate.h).
 */
void gadget_view(struct principal *who, struct span id, access_cb *done, void *arg);

/* The same, for a route that runs or shows it. An agent's record is not found. */
void gadget_visit(struct principal *who, struct span id, access_cb *done, void *arg);

/* The same, for a page that can wait by itself: after a second, it gives a CAUSE_TIMEOUT. */
void gadget_glimpse(struct principal *who, struct span id, access_cb *done, void *arg);

/* Whether the gadget's record is enough to tell that they need no verifying. */
bool view_is_free(const struct principal *who, const struct gadget *gadget);

/*
 * These people's verifications no longer count: their passes end with CLOSE_VERIFY_AGAIN, and their
 * checks under way start again. The operator is never offered.
 */
void views_end(const char *gadget, bool (*chosen)(const struct principal *who, const void *arg),
               const void *arg);

#endif
