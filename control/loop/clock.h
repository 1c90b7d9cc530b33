/*
 * How far the time of day, clock_now(), can be believed. cosd also counts the time that it has run.
 * If the two part by over a minute the clock is in doubt, until they meet again or cosd has run for
 * a day. Time for which it did not run looks the same, so that too is believed a day later.
 */
#ifndef COS_LOOP_CLOCK_H
#define COS_LOOP_CLOCK_H

#include <stdint.h>

enum { CLOCK_SLACK_MS = 60 * 1000 };

/* What outlasts the process. */
struct clock_count {
    int64_t time;
    int64_t gap;        /* the least by which the clock has been ahead, or behind; 0 if believed */
    int64_t doubted_ms; /* for how long */
};

void clock_resume(struct clock_count stored);
struct clock_count clock_count(void); /* all zeros until then */

/* A time that has surely passed. Whatever is deleted for its age is judged by this. */
int64_t clock_sure(void);

/* For dating things: not behind the count, so that they do not look old once the clock is right. */
int64_t clock_latest(void);

/* For what can neither be undone nor wait a day: it follows a jump forwards after five minutes. */
int64_t clock_settled(void);

#endif
