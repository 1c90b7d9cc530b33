/* The actor's two sockets to cosd (docs/protocol.md). Writes block; cosd never does. */
#ifndef COS_ACTOR_PROCESS_HOST_H
#define COS_ACTOR_PROCESS_HOST_H

#include "base/frame.h"

enum { HOST_MAIN_FD = 3, HOST_ANSWER_FD = 4 };

/* Frames for the main socket. The loop flushes it before it sleeps; flush sooner if it is large. */
extern struct buf host_out;
void host_flush(void);

/*
 * Takes the next frame from the main socket, waiting up to `timeout_ms` (-1: for ever; 0: only what
 * was already read). The frame is valid until the next call. Exits when cosd has gone.
 */
bool host_receive(int timeout_ms, struct frame *frame);

/* Reads what has arrived on the main socket, without waiting. */
void host_poll(void);

/* Gives back the buffers that are empty. */
void host_trim(void);

/* Flushes, then blocks for the ANSWER to the read just written. Valid until the next call. */
struct span host_answer(void);

/* `level` is "debug", "info", "log", "warn" or "error". Long text is cut. */
void host_log(const char *level, struct span text);

/* Ends the actor. What is not committed is dropped, and callers get the text as their error. */
PRINTF_LIKE(1, 2) _Noreturn void host_fatal(const char *format, ...);

/* The same, for signal handlers and failed allocations: it neither allocates nor flushes. */
_Noreturn void host_last_words(const char *text);

#endif
