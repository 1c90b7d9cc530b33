/*
 * cosd's one event loop. A turn reads each ready peer once, runs the tasks that this gave rise to,
 * and then writes to each peer once.
 */
#ifndef COS_LOOP_LOOP_H
#define COS_LOOP_LOOP_H

#include <stdint.h>
#include <uv.h>

#include "base/list.h"

/* Work for later in this turn. All zeros is a task that is not queued. */
struct task {
    struct list link;
    void (*run)(void *arg);
    void *arg;
};

/* Queuing a queued task does nothing. Writes run once no other task is left. */
void task_defer(struct task *task, void (*run)(void *arg), void *arg);
void task_defer_write(struct task *task, void (*run)(void *arg), void *arg);
void task_cancel(struct task *task);

/* Fires once. All zeros is a stopped timer, and only a stopped one may be freed. */
struct timer {
    uv_timer_t *handle;
    void (*fire)(void *arg);
    void *arg;
};

void timer_start(struct timer *timer, uint64_t ms, void (*fire)(void *arg), void *arg);
void timer_stop(struct timer *timer);

/* For an object that has been closed, while callers further up the stack may still look at it. */
void loop_free_later(void *memory);

/* Closes a libuv handle that was allocated on its own, then frees it. */
void loop_free_handle(void *handle);

/* `run_jobs` is called between tasks until it returns false. Returns after loop_stop(). */
void loop_run(bool (*run_jobs)(void));
void loop_stop(void);

/* Milliseconds since 1970. */
int64_t clock_now(void);

/* Milliseconds that never go back, and go on while the process or the machine is suspended. */
uint64_t clock_steady(void);

#endif
