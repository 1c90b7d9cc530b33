#include "actor/engine/visits.h"

#include <stddef.h>

void visits_note(struct visits *visits, const struct callers *callers, uint64_t time)
{
    for (size_t i = 0; i < CALLERS_MAX && (!i || callers->numbers[i]); i++) {
        size_t at = 0;
        while (at < CALLERS_MAX && visits->latest[at].number != callers->numbers[i])
            at++;
        for (; at; at--)
            visits->latest[at] = visits->latest[at - 1];
        visits->latest[0] = (struct visit){ callers->numbers[i], time };
    }
}

void visits_since(const struct visits *visits, uint64_t time, struct callers *callers)
{
    for (size_t i = 0; i <= CALLERS_MAX && visits->latest[i].time > time; i++)
        callers_add(callers, &(struct callers){ { visits->latest[i].number } });
}
