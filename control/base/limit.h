/*
 * The limits of which a gadget's users are told. An actor can only name one of these: the words are
 * the shell's (ngx_cos_module/browser/shell/limits.ts).
 */
#ifndef COS_BASE_LIMIT_H
#define COS_BASE_LIMIT_H

enum limit {
    LIMIT_KEY_SIZE,
    LIMIT_VALUE_SIZE,
    LIMIT_ROW_SIZE,
    LIMIT_COMMIT_SIZE,
    LIMIT_QUOTA, /* from an actor, it is whatever cosd's answer to QUOTA stood for */
    LIMIT_MESSAGE_SIZE,
    LIMIT_CALLS,
    LIMIT_EXPORTS,
    LIMIT_DEPTH,
    LIMIT_TIMERS,
    LIMIT_MEMORY,
    LIMIT_CPU,
    LIMIT_WAIT,
    LIMITS_OF_ACTORS,

    /* Only cosd can tell these. */
    LIMIT_OWNER_STORAGE = LIMITS_OF_ACTORS,
    LIMIT_SERVER_STORAGE,
    LIMIT_OWNER_MEMORY,
    LIMIT_SERVER_MEMORY,
    LIMIT_CONNECTIONS,
    LIMIT_GATEKEEPER, /* any that a binding's actor has met */
    LIMIT_OPEN_ACTIONS,
    LIMIT_ACTION_SIZE,
    LIMITS,
};

/* One limit is told no more often than this. */
enum { LIMIT_PAUSE_MS = 1000 };

#endif
