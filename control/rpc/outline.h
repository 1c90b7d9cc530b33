/*
 * What is learnt of a message while its pieces arrive, so that evaluating a very large one is only
 * copying: how far its long strings are known to be right, and how much else there is in it.
 */
#ifndef COS_RPC_OUTLINE_H
#define COS_RPC_OUTLINE_H

#include "base/buf.h"

/* All zeros is that of an empty message. */
struct outline {
    const char *text;
    size_t seen;    /* bytes */
    size_t string;  /* where the contents of the string that is open there begin; or 0 */
    size_t syntax;  /* bytes outside strings; in a batch, of the line that has most */
    size_t in_line; /* and of the last line */
    struct buf strings;
};

/* `message` is all that has come so far, and is borrowed until the next call. */
void outline_extend(struct outline *outline, struct span message, bool batch);

/* wire_take_string() for text in the message, from front to back. `outline` may be NULL. */
bool outline_take_string(struct outline *outline, struct span *in, struct span *raw);

void outline_free(struct outline *outline); /* leaves it empty */

#endif
