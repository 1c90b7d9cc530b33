/*
 * Turns, timers and the input gate.
 *
 * A turn is one event and all the promise jobs that follow from it. Storage reads block, so nothing
 * else can run while a gadget awaits one. What is left of the gate is *sections*
 * (blockConcurrencyWhile, transactions): each event carries the stamp of the section in which its
 * cause arose, and while a section is open only events with its stamp, or a later one, run.
 */
#ifndef COS_ACTOR_ENGINE_EVENTS_H
#define COS_ACTOR_ENGINE_EVENTS_H

#include "actor/engine/errands.h"
#include "actor/engine/library.h"
#include "base/list.h"

struct event {
    struct list link;
    uint64_t stamp;
    struct errand *errand;            /* a hold, until it runs; release that of one that will not */
    void (*run)(struct event *event); /* may free the event */
};

extern const struct native events_native;

/* Starts the clock, and seeds Math.random(). */
void events_start(void);
double events_now(void); /* in milliseconds */

/* Stamps an event now, as its cause arises; then post it when it is due. */
void event_init(struct event *event, void (*run)(struct event *event));
void event_detach(struct event *event); /* it begins an errand of its own, for `callers_now` */
void event_ungate(struct event *event); /* for one that runs no gadget code: no section bars it */
void event_post(struct event *event);

/* Runs the first event that the gate admits, and any sections it asks for. False if none. */
bool events_run_one(void);

/* The same, having put `event`, which is posted, at the front. */
bool events_run_ahead(struct event *event);

/* Counts the turns so far. */
uint64_t events_turn(void);

/* Posts the timers that are due. Returns how long to sleep, in milliseconds; -1 is for ever. */
int events_expire(void);

#endif
