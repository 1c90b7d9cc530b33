#include "loop/clock.h"

#include <stdlib.h>

#include "loop/loop.h"

enum { DOUBT_MS = 24 * 60 * 60 * 1000, SETTLE_MS = 5 * 60 * 1000 };

static struct clock_count count;
static uint64_t counted_at;

void clock_resume(struct clock_count stored)
{
    count = stored;
    counted_at = clock_steady();
}

/* Only the least gap is ever believed, so no one reading decides, not even the day's last. */
struct clock_count clock_count(void)
{
    if (!count.time)
        return count;
    int64_t passed = (int64_t)(clock_steady() - counted_at);
    counted_at += (uint64_t)passed;
    count.time += passed;
    count.doubted_ms += passed;
    int64_t gap = clock_now() - count.time;
    if (llabs(gap) <= CLOCK_SLACK_MS)
        count = (struct clock_count){ .time = count.time + gap };
    else if (!count.gap || (gap > 0) != (count.gap > 0))
        count = (struct clock_count){ .time = count.time, .gap = gap };
    else if (llabs(gap) < llabs(count.gap))
        count.gap = gap;
    if (count.doubted_ms >= DOUBT_MS)
        count = (struct clock_count){ .time = count.time + count.gap };
    return count;
}

int64_t clock_sure(void)
{
    int64_t counted = clock_count().time, now = clock_now();
    return now < counted ? now : counted;
}

int64_t clock_latest(void)
{
    int64_t counted = clock_count().time, now = clock_now();
    return now > counted ? now : counted;
}

int64_t clock_settled(void)
{
    static int64_t agreed, agreed_at; /* by the two clocks */
    int64_t now = clock_now(), steady = (int64_t)clock_steady();
    int64_t expected = agreed + steady - agreed_at;
    if (agreed && llabs(now - expected) > CLOCK_SLACK_MS && steady - agreed_at < SETTLE_MS &&
        clock_count().gap)
        return now < expected ? now : expected;
    agreed = now;
    agreed_at = steady;
    return now;
}
