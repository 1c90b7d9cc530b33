#include "actor/engine/errands.h"

#include <stdlib.h>

#include "actor/engine/visits.h"
#include "base/buf.h"
#include "base/idmap.h"
#include "base/list.h"

struct errand {
    struct callers callers;
    unsigned holds;
    uint64_t began;        /* by `ticks` */
    uint32_t method_id;    /* a hash of the path that was called */
    struct method *method; /* from the end of its first turn until its call returns */
    struct list link;      /* in `stalled` */
    char *lost_write;      /* why, or NULL */
    bool is_call, open, used_binding, set_timer;
};

/* One that has calls under way. */
struct method {
    unsigned calls;
    struct visits visits;
};

static struct errand *running;
static bool at_once; /* no code but the running errand's own can have run in this turn */
static struct list stalled = LIST_OF(stalled);
static struct visits visits; /* to any method */
static struct idmap methods;
static uint64_t ticks;

/* Kept while it holds, since one turn may call thousands of subscribers. */
static struct callers suspects;
static bool suspects_hold;

static void method_enter(struct errand *errand)
{
    errand->method = idmap_get(&methods, errand->method_id);
    if (!errand->method) {
        errand->method = xcalloc(1, sizeof *errand->method);
        idmap_put(&methods, errand->method_id, errand->method);
    }
    errand->method->calls++;
}

static void method_leave(struct errand *errand)
{
    if (errand->method && !--errand->method->calls)
        free(idmap_remove(&methods, errand->method_id));
    errand->method = NULL;
}

static void note_visit(const struct errand *errand)
{
    struct method *method = idmap_get(&methods, errand->method_id);
    visits_note(&visits, &errand->callers, ++ticks);
    if (method)
        visits_note(&method->visits, &errand->callers, ticks);
    suspects_hold = false;
}

/* With a timer, it may yet use a binding itself. */
static bool has_dropped_by(const struct errand *errand)
{
    return errand->is_call && !errand->open && !errand->used_binding &&
           !(errand->set_timer && errand->holds);
}

struct errand *errand_new(void)
{
    struct errand *errand = xmalloc(sizeof *errand);
    *errand = (struct errand){ .callers = callers_now, .holds = 1, .began = ticks };
    list_init(&errand->link);
    return errand;
}

void errand_lose_write(const char *reason)
{
    if (running && !running->lost_write)
        running->lost_write = xstrdup(reason);
}

const char *errand_lost_write(const struct errand *errand)
{
    return errand ? errand->lost_write : NULL;
}

struct errand *errand_hold(void)
{
    if (running)
        running->holds++;
    return running;
}

void errand_release(struct errand *errand)
{
    if (!errand)
        return;
    errand->holds--;
    if (has_dropped_by(errand))
        note_visit(errand);
    if (errand->open && !errand->method)
        method_enter(errand);
    if (errand->holds)
        return;
    suspects_hold &= !errand->open;
    if (errand->open) {
        list_append(&stalled, &errand->link);
        return;
    }
    free(errand->lost_write);
    free(errand);
}

void errand_enter(struct errand *errand)
{
    errand_release(running);
    running = errand;
    suspects_hold = false;
    callers_now = errand_own_callers();
}

struct errand *errand_open(struct span path)
{
    for (size_t i = 0; i < path.len; i++) /* FNV-1a */
        running->method_id = (running->method_id ^ (uint8_t)path.data[i]) * 16777619;
    running->began = ticks;
    running->is_call = running->open = at_once = true;
    return running;
}

void errand_yield(void)
{
    at_once = false;
}

void errand_close(struct errand *errand)
{
    if (!errand)
        return;
    errand->open = suspects_hold = false;
    method_leave(errand);
    if (errand == running)
        return;
    list_remove(&errand->link);
    errand->holds++;
    errand_release(errand);
}

void errand_used_binding(void)
{
    if (running)
        running->used_binding = true;
}

void errand_set_timer(void)
{
    if (running)
        running->set_timer = true;
}

/* A timer that each call puts off does the work of them all. */
void errand_stopped_timer(const struct errand *other)
{
    if (running && other && other->began < running->began)
        running->began = other->began;
}

void errand_join(const struct callers *callers)
{
    if (running)
        callers_add(&running->callers, callers);
    callers_add(&suspects, callers);
}

struct callers errand_own_callers(void)
{
    return running ? running->callers : (struct callers){ 0 };
}

struct callers errand_callers(void)
{
    if (!running || at_once)
        return errand_own_callers();
    if (suspects_hold)
        return suspects;
    suspects = running->callers;
    suspects_hold = true;
    for (struct list *link = stalled.next; link != &stalled && callers_known(&suspects);
         link = link->next)
        callers_add(&suspects, &CONTAINER_OF(link, struct errand, link)->callers);
    if (!running->open)
        visits_since(&visits, running->began, &suspects);
    else if (running->method)
        visits_since(&running->method->visits, running->began, &suspects);
    return suspects;
}
