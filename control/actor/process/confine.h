/* The walls around an actor. Each returns NULL, or the step that failed, with errno set. */
#ifndef COS_ACTOR_PROCESS_CONFINE_H
#define COS_ACTOR_PROCESS_CONFINE_H

/*
 * Enters new user, mount, network, IPC and UTS namespaces; the next child is process 1 of a new PID
 * namespace. Many hosts refuse this, and it is a second wall: carry on without it.
 */
const char *confine_unshare(void);

/* After confine_unshare(): leaves an empty, read-only root. */
const char *confine_empty_root(void);

const char *confine_drop_privileges(void);

/* Compiles the seccomp allowlist, once, so that each child has only to load it. */
const char *confine_prepare_filter(void);
const char *confine_load_filter(void);

#endif
