/* Which of a person's gadgets a listing asks for. No I/O. */
#ifndef COS_KERNEL_GADGETS_SEARCH_H
#define COS_KERNEL_GADGETS_SEARCH_H

#include "base/buf.h"
#include "data/fault.h"

/* All zeros asks for all of them. */
struct search {
    enum { SEARCH_ALL, SEARCH_MINE, SEARCH_SHARED } filter;
    struct buf words; /* in lower case */
};

/* `options` is {query?, filter?}, or NULL. On failure it fills in `fault` and returns false. */
bool search_init(struct search *search, const json_t *options, struct fault *fault);
void search_free(struct search *search);

/* Whether it asks for the gadget of this record, when `user` asks. */
bool search_matches(const struct search *search, const char *user, const json_t *record);

#endif
