/* What the libFuzzer targets share. Each aborts on a wrong result, as the sanitizers do. */
#ifndef COS_FUZZ_H
#define COS_FUZZ_H

#include <stdio.h>
#include <stdlib.h>

#include "base/buf.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

static inline struct span fuzz_input(const uint8_t *data, size_t size)
{
    return (struct span){ (const char *)data, size };
}

/* Takes up to the next `separator`, or the end. False if nothing is left. */
static inline bool fuzz_take_part(struct span *in, char separator, struct span *part)
{
    const char *end = in->len ? memchr(in->data, separator, in->len) : NULL;
    struct span skipped;
    bool any = in->len && span_take(in, end ? (size_t)(end - in->data) : in->len, part);
    span_take(in, end != NULL, &skipped);
    return any;
}

#endif
