/*
 * One confined process, the sessions on it, and its output gate. This layer knows nothing of
 * gadgets or storage: its owner supplies the code and answers the requests. Every byte from the
 * process is treated as hostile.
 *
 *     actor = actor_spawn(&events, arg, user, &fault);
 *     actor_add_file(actor, "server.js", text);
 *     actor_start(actor, "name", 0, 0);
 *     end_join(actor_open_session(actor, SESSION_SOCKET), port_end_new(&config, &remote));
 *     ...
 *     actor_free(actor);
 */
#ifndef COS_COSD_ACTORS_ACTOR_H
#define COS_COSD_ACTORS_ACTOR_H

#include "base/limit.h"
#include "cosd/actors/sessions.h"
#include "cosd/actors/slots.h"
#include "data/fault.h"

/* Each may be NULL. */
struct actor_events {
    /* Any frame that is not a session's or a LOG. Returns NULL, or a reason to kill the actor. */
    const char *(*request)(void *arg, const struct frame *frame);
    /* While this is true no frame is taken. An answer or an opened gate has it asked again. */
    bool (*busy)(void *arg);
    /* `level` has been checked; `text` may hold any bytes. */
    void (*log)(void *arg, struct span level, struct span text);
    /* The last session that was opened on it has ended. */
    void (*idle)(void *arg);
    /* The last event: it has died (CLOSE_FAILED), or actor_stop() has been called. */
    void (*stopped)(void *arg, uint16_t code, const char *reason);
    /* It has opened a session to `name`, which may be any bytes. See session_join(). */
    void (*connect)(void *arg, struct span name, struct end *session);
    /* It has met a limit. */
    void (*limit)(void *arg, enum limit limit);
    /* The memory that its owner holds for it. */
    size_t (*buffered)(void *arg);
    /* It has had to compile its files, and has run none of them yet. The text is UTF-8. */
    void (*compiled)(void *arg, struct span compiled);
};

/*
 * Starts the fork. It counts as `user`'s, who is "" for the server itself. Returns NULL, having
 * filled in `fault`, with no slot or descriptors for it.
 */
struct actor *actor_spawn(const struct actor_events *events, void *arg, const char *user,
                          struct fault *fault);

/* Its owner says when it is idle. A session or an alarm makes it busy again. */
struct actor_slot *actor_slot(struct actor *actor);

/* The memory that it takes in cosd, with messages on their way. */
size_t actor_buffered(const struct actor *actor);

/* These three are for an actor that has not stopped, in this order. */
void actor_add_file(struct actor *actor, const char *name, struct span text);
void actor_start(struct actor *actor, const char *gadget, uint64_t quota, uint64_t used);
/* The end is to be joined or discarded at once. NULL if the actor has too many. */
struct end *actor_open_session(struct actor *actor, enum session_kind kind);

/* The same, for one who has this number in a guestbook (kernel/calls/guestbook.h). */
struct end *actor_open_session_for(struct actor *actor, enum session_kind kind, uint16_t caller);

/* Before it starts: what `compiled` was told of the same files. If empty, it compiles them. */
void actor_add_compiled(struct actor *actor, struct span compiled);

/* Instead of any files: a server.js that is compiled only once. `name` is kept, and names it. */
void actor_add_installed(struct actor *actor, const char *name, struct span code);

/* A new object: {sessions, memory, cpu}, in bytes and milliseconds. It has not stopped. */
json_t *actor_describe(struct actor *actor);

/* Sends an ALARM. */
void actor_alarm(struct actor *actor, uint16_t caller);

/* Instead of actor_start(). `config` is as control/gatekeepers/host/gatekeeper.ts describes it. */
void actor_start_gatekeeper(struct actor *actor, const json_t *config);

/* Instead of actor_start(). Its main interface is that of control/actor/js/lib/trial.ts. */
void actor_start_trial(struct actor *actor);

/*
 * Instead of actor_start(), for an agent's code (control/actor/js/lib/snippet.ts). `gadgets` has a
 * field for each binding that is one.
 */
void actor_start_snippet(struct actor *actor, struct span gadgets);

/* Sets what is in `env`, before actor_start() or at any time after. `names` is an array. */
void actor_set_bindings(struct actor *actor, const json_t *names);

/* Sends an ANSWER. */
void actor_answer(struct actor *actor, struct span items);

/*
 * The output gate. What the actor sends on its sessions after each actor_gate_close() is held until
 * actor_gate_open() has counted that one. actor_gate_fail() drops all that is held, for good.
 */
void actor_gate_close(struct actor *actor);
void actor_gate_open(struct actor *actor, size_t count);
void actor_gate_fail(struct actor *actor, const char *reason);

/* Has its users told. For a limit that stops it, call this first. */
void actor_meet_limit(struct actor *actor, enum limit limit);

/* Kills it, unless it has stopped. Sessions end with this reason, once the gate is open. */
void actor_stop(struct actor *actor, uint16_t code, const char *reason);

/* Kills it if need be, with no further event, and ends its sessions. May be called from an event.
 */
void actor_free(struct actor *actor);

pid_t actor_pid(const struct actor *actor); /* 0 if it is not known */

#endif
