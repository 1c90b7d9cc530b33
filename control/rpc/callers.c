#include "rpc/callers.h"

#include <stddef.h>

struct callers callers_now;

bool callers_known(const struct callers *callers)
{
    return callers->numbers[0] != 0;
}

static bool add_one(struct callers *callers, uint16_t number)
{
    for (size_t i = 0; i < CALLERS_MAX; i++) {
        if (!callers->numbers[i] || callers->numbers[i] == number) {
            callers->numbers[i] = number;
            return true;
        }
    }
    return false;
}

void callers_add(struct callers *callers, const struct callers *more)
{
    bool known = callers_known(callers) && callers_known(more);
    for (size_t i = 0; known && i < CALLERS_MAX && more->numbers[i]; i++)
        known = add_one(callers, more->numbers[i]);
    if (!known)
        *callers = (struct callers){ 0 };
}
