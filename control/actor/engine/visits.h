/* Who has come by lately, for errands.c. Only as many are kept as could be named. */
#ifndef COS_ACTOR_ENGINE_VISITS_H
#define COS_ACTOR_ENGINE_VISITS_H

#include "rpc/callers.h"

/* Zeroed, it is empty. */
struct visits {
    struct visit {
        uint16_t number; /* 0 for an unknown caller */
        uint64_t time;
    } latest[CALLERS_MAX + 1]; /* newest first */
};

void visits_note(struct visits *visits, const struct callers *callers, uint64_t time);

/* Adds those who came after `time`. */
void visits_since(const struct visits *visits, uint64_t time, struct callers *callers);

#endif
