#include "actor/engine/errands.h"

#include <stdlib.h>

#include "base/buf.h"
#include "base/list.h"

struct errand {
    struct callers callers;
    unsigned holds;
    uint64_t began;   /* how many visits there had been */
    struct list link; /* in `stalled` */
    bool is_call, open, used_binding, set_timer;
};

/* The last time that a caller, or 0 for an unknown one, dropped by. */
struct visit {
    uint16_t number;
    uint64_t count;
};

static struct errand *running;
static bool at_once; /* no code but the running errand's own can have run in this turn */
static struct list stalled = LIST_OF(stalled);
static struct visit latest[CALLERS_MAX + 1]; /* newest first; any more would be too many to name */
static uint64_t visits;

/* Kept while it holds, since one turn may call thousands of subscribers. */
static struct callers suspects;
static bool suspects_hold;

static void note_visit(uint16_t number)
{
    size_t at = 0;
    while (at < CALLERS_MAX && latest[at].number != number)
        at++;
    for (; at; at--)
        latest[at] = latest[at - 1];
    latest[0] = (struct visit){ number, ++visits };
}

static void note_visits(const struct callers *callers)
{
    for (size_t i = 0; i < CALLERS_MAX && (!i || callers->numbers[i]); i++)
        note_visit(callers->numbers[i]);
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
    *errand = (struct errand){ .callers = callers_now, .holds = 1, .began = visits };
    list_init(&errand->link);
    return errand;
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
        note_visits(&errand->callers);
    if (errand->holds)
        return;
    suspects_hold &= !errand->open;
    if (errand->open)
        list_append(&stalled, &errand->link);
    else
        free(errand);
}

void errand_enter(struct errand *errand)
{
    errand_release(running);
    running = errand;
    suspects_hold = false;
    callers_now = errand_own_callers();
}

struct errand *errand_open(void)
{
    running->began = visits;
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
    for (size_t i = 0; !running->open && i < COUNT_OF(latest); i++)
        if (latest[i].count > running->began)
            callers_add(&suspects, &(struct callers){ { latest[i].number } });
    return suspects;
}
