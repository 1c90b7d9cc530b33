/*
 * Operations that wait for the same subject, such as a gadget, in the order in which they came.
 * Each leaves when it has finished and called back. Their callers bound how many there are.
 */
#ifndef COS_OP_WAITERS_H
#define COS_OP_WAITERS_H

#include "op/op.h"

struct waiters {
    /* Is given each subject's operations in turn. If NULL, they only wait to be finished. */
    void (*start)(void *op);
    /* Those that are waiting when one starts do not run, but get its outcome. */
    bool share;
    size_t width; /* or how many of a subject's may run at once, if more than one */
    void *lines;
};

void waiters_join(struct waiters *waiters, const char *subject, void *operation);

/* The first of the subject's that has not finished or, with `after`, the next; or NULL. */
void *waiters_next(struct waiters *waiters, const char *subject, void *after);

#endif
