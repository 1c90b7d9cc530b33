#include "actor/process/limit_met.h"

#include <time.h>
#include <unistd.h>

#include "actor/process/host.h"

/* On the answer socket, where no other frame is ever half written, and FATAL cannot overtake it. */
void limit_met(enum limit limit)
{
    static int64_t quiet_until[LIMITS];
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t now = (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
    const char frame[FRAME_HEADER_SIZE] = { 0, 0, 0, 0, FRAME_LIMIT, 0, 0, 0, (char)limit };
    if (now >= quiet_until[limit] && write(HOST_ANSWER_FD, frame, sizeof frame) > 0)
        quiet_until[limit] = now + LIMIT_PAUSE_MS / 4;
}
