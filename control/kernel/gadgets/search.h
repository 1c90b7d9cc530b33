/* Which of a person's gadgets a listing asks for. No I/O. */
#ifndef COS_KERNEL_GADGETS_SEARCH_H
#define COS_KERNEL_GADGETS_SEARCH_H

#include "store/records/gadget.h"

/* All zeros asks for all of them. */
struct search {
    enum { SEARCH_ALL, SEARCH_MINE, SEARCH_SHARED } filter;
    struct span words; /* in lower case */
};

/* `options` is {query?, filter?}, or NULL. On failure it fills in `fault` and returns false. */
bool search_init(struct pool *pool, struct search *search, const json_t *options,
                 struct fault *fault);

/* Whether it asks for this gadget, when `user` asks. */
bool search_matches(const struct search *search, const char *user, const struct gadget *gadget);

#endif
