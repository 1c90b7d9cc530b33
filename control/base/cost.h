/*
 * What a gadget's field (docs/protocol.md) counts as in its quota: about the memory that it takes
 * in Redis. The actor and cosd keep the same sum.
 */
#ifndef COS_BASE_COST_H
#define COS_BASE_COST_H

#include <stdint.h>

#include "base/span.h"

enum {
    FIELD_OVERHEAD = 64,  /* its place in the hash */
    KEY_OVERHEAD = 176,   /* a key is in the index too, with its name once more */
    PAGE_OVERHEAD = 1088, /* with its header, a page of 4 KiB is given 5 */
};

/* `name` is not empty. A field with no value does not exist. */
static inline uint64_t field_cost(struct span name, uint64_t value_len)
{
    uint64_t overhead = *name.data == 'k'   ? KEY_OVERHEAD + name.len
                        : *name.data == 'p' ? PAGE_OVERHEAD
                                            : FIELD_OVERHEAD;
    return value_len ? name.len + value_len + overhead : 0;
}

#endif
