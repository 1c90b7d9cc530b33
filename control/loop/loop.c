#include "loop/loop.h"

#include <stdlib.h>
#include <time.h>

#include "base/buf.h"

static struct list tasks = LIST_OF(tasks), writes = LIST_OF(writes);
static struct buf garbage; /* an array of pointers */
static bool (*jobs)(void);

static void task_queue(struct list *queue, struct task *task, void (*run)(void *), void *arg)
{
    if (task->run)
        return;
    task->run = run;
    task->arg = arg;
    list_append(queue, &task->link);
}

void task_defer(struct task *task, void (*run)(void *arg), void *arg)
{
    task_queue(&tasks, task, run, arg);
}

void task_defer_write(struct task *task, void (*run)(void *arg), void *arg)
{
    task_queue(&writes, task, run, arg);
}

void task_cancel(struct task *task)
{
    if (task->run)
        list_remove(&task->link);
    task->run = NULL;
}

static bool run_first(struct list *queue)
{
    struct list *link = list_shift(queue);
    if (!link)
        return false;
    struct task *task = CONTAINER_OF(link, struct task, link);
    void (*run)(void *) = task->run;
    task->run = NULL;
    run(task->arg);
    return true;
}

static void finish_turn(uv_prepare_t *prepare)
{
    while (jobs() || run_first(&tasks) || run_first(&writes))
        continue;
    for (void *memory; garbage.len; buf_consume(&garbage, sizeof memory)) {
        memcpy(&memory, garbage.data, sizeof memory);
        free(memory);
    }
}

void loop_free_later(void *memory)
{
    buf_put(&garbage, &memory, sizeof memory);
}

static void handle_closed(uv_handle_t *handle)
{
    free(handle);
}

void loop_free_handle(void *handle)
{
    uv_close(handle, handle_closed);
}

static void timer_fired(uv_timer_t *handle)
{
    struct timer *timer = handle->data;
    timer_stop(timer);
    timer->fire(timer->arg);
}

void timer_start(struct timer *timer, uint64_t ms, void (*fire)(void *arg), void *arg)
{
    if (!timer->handle) {
        timer->handle = xmalloc(sizeof *timer->handle);
        uv_timer_init(uv_default_loop(), timer->handle);
        timer->handle->data = timer;
    }
    timer->fire = fire;
    timer->arg = arg;
    uv_timer_start(timer->handle, timer_fired, ms, 0);
}

void timer_stop(struct timer *timer)
{
    if (timer->handle)
        loop_free_handle(timer->handle);
    timer->handle = NULL;
}

void loop_run(bool (*run_jobs)(void))
{
    static uv_prepare_t before_sleep;
    jobs = run_jobs;
    if (!before_sleep.loop)
        uv_prepare_init(uv_default_loop(), &before_sleep);
    uv_prepare_start(&before_sleep, finish_turn);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    finish_turn(&before_sleep);
}

void loop_stop(void)
{
    uv_stop(uv_default_loop());
}

int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

uint64_t clock_steady(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
