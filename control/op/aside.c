#include "op/aside.h"

#include "op/waiters.h"

static struct list chores = LIST_OF(chores);
static struct timer rest;
static struct task planning;
static uint64_t began; /* 0 unless chores have run in this turn */

static void chores_run(void *arg);

/* It comes after the tasks that the chores gave rise to, so that their time counts too. */
static void chores_plan(void *arg)
{
    uv_update_time(uv_default_loop());
    if (began || !rest.handle)
        timer_start(&rest, began ? clock_steady() - began : 0, chores_run, NULL);
    began = 0;
}

static void chores_run(void *arg)
{
    if (list_empty(&chores))
        return;
    began = clock_steady();
    do {
        struct task *chore = CONTAINER_OF(list_shift(&chores), struct task, link);
        void (*run)(void *) = chore->run;
        chore->run = NULL;
        run(chore->arg);
    } while (!list_empty(&chores) && clock_steady() - began < CHORE_MS);
    task_defer_write(&planning, chores_plan, NULL);
}

void chore_defer(struct task *chore, void (*run)(void *arg), void *arg)
{
    if (chore->run)
        return;
    *chore = (struct task){ .run = run, .arg = arg };
    list_append(&chores, &chore->link);
    task_defer_write(&planning, chores_plan, NULL);
}

struct job {
    OP_HEADER;
    uv_work_t request;
    struct task chore;
    void (*work)(void *arg), (*done)(void *arg);
    void *arg;
};

static void job_work(uv_work_t *request)
{
    const struct job *job = request->data;
    job->work(job->arg);
}

static void job_finish(void *arg)
{
    struct job *job = arg;
    job->done(job->arg);
    op_end(job, NULL);
}

static void job_worked(uv_work_t *request, int status)
{
    struct job *job = request->data;
    chore_defer(&job->chore, job_finish, job);
}

static void job_start(void *arg)
{
    struct job *job = arg;
    job->request.data = job;
    uv_queue_work(uv_default_loop(), &job->request, job_work, job_worked);
}

void aside_run(size_t bytes, void (*work)(void *arg), void (*done)(void *arg), void *arg)
{
    /* One thread leaves the other cores, and the rest of libuv's pool, to everybody else. */
    static struct waiters jobs = { .start = job_start };
    if (bytes < ASIDE_BYTES) {
        work(arg);
        done(arg);
        return;
    }
    struct job *job = value_op_new(sizeof *job, NULL, NULL);
    job->work = work;
    job->done = done;
    job->arg = arg;
    waiters_join(&jobs, "", job);
}
