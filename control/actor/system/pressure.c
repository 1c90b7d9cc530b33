/*
 * JavaScriptCore collects more often as memory fills. It would read how full that is from /proc,
 * and for the whole machine. This answers for the actor.
 */
#include "actor/process/memory.h"

struct memory_status {
    size_t footprint;
    double part_in_use;
};

struct memory_status memory_status(void) __asm__("_ZN7bmalloc12memoryStatusEv");

struct memory_status memory_status(void)
{
    struct memory_status status;
    status.part_in_use = memory_pressure(&status.footprint);
    return status;
}
