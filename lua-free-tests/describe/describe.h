/* The kernel API's tables (kernel/api/interfaces.h) as text. Each function appends to `out`. */
#ifndef COS_DESCRIBE_DESCRIBE_H
#define COS_DESCRIBE_DESCRIBE_H

#include "base/buf.h"
#include "kernel/api/interfaces.h"

/* Every interface of the API, and then NULL. */
extern const struct interface *const interfaces[];

/* ---- typescript.c ---- */

struct style {
    const char *export;  /* before each declaration */
    const char *extends; /* after each interface's name */
    /* The text that is being replaced. A declaration keeps the comment that is above it there. */
    const char *previous;
};

void put_interface(struct buf *out, const struct interface *interface, const struct style *style);

/* Declares each type that has a name, and that some method takes. */
void put_named_types(struct buf *out, const struct style *style);

/* ---- permissions.c: Markdown ---- */

void put_gadget_permissions(struct buf *out);
void put_agents_methods(struct buf *out);
void put_unverified_methods(struct buf *out);

#endif
