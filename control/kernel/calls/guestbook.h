/*
 * Who has had a session with a gadget on this node. Actors know each only as a number, which means
 * nothing in another gadget's book. A write can be submitted after its caller has left, and even
 * after the gadget has stopped, so a book lasts while the gadget or any of its gatekeepers runs.
 */
#ifndef COS_KERNEL_CALLS_GUESTBOOK_H
#define COS_KERNEL_CALLS_GUESTBOOK_H

#include "kernel/core/principal.h"
#include "rpc/callers.h"

/* A new {user, agent?}: a *guest*. The only other kind is {alarm: true}. */
json_t *guest_of(const struct principal *who);

/* The gadget's one book. It lasts until each who opened it has closed it. */
struct guestbook *guestbook_open(const char *gadget);
void guestbook_close(struct guestbook *book);

/* The guest's number, which is always the same; 0 for NULL, or if the book is full. */
uint16_t guestbook_sign(struct guestbook *book, json_t *guest);

/* A new array of guests; NULL if they are unknown, or if any is not in the gadget's book. */
json_t *guestbook_read(const char *gadget, const struct callers *callers);

#endif
