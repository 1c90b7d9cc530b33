/* What the rules need from the program around them. */
#ifndef COS_KERNEL_CORE_KERNEL_H
#define COS_KERNEL_CORE_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

#include "base/span.h"
#include "data/fault.h"

struct actor;
struct binding;
struct cap;
struct inquiry;
struct principal;
struct texts;

enum gatekeeper_choice { BY_BINDING, BY_GADGET, BY_GATEKEEPER, BY_ACCOUNT };

struct kernel {
    const char *public_url; /* with no trailing slash */
    const char *admins;     /* names, separated by commas */
    uint64_t login_lifetime_ms, session_lifetime_ms, group_lifetime_ms, idle_timeout_ms,
        verify_timeout_ms, verify_lifetime_ms, token_lifetime_ms;
    uint64_t blueprint_quota; /* bytes, for each user */
    uint64_t user_gadgets;

    /* Each is called once the change is durable, and before its caller hears of it. */
    void (*code_changed)(const char *gadget);
    void (*gadget_deleted)(const char *gadget);
    void (*user_suspended)(const char *user); /* NULL for all who are suspended */
    void (*tokens_revoked)(void); /* ends what each principal that is now `revoked` has open */

    /*
     * These `users` had a role and now have none, and their passes have ended. An
     * owner is among them after a transfer, but not on being suspended. They were `removed` if the
     * graph was edited, and not by a suspension or a change of groups. A crash can lose the call,
     * so nothing may rest on it but tidying up: sharing_roster() is the truth. May be NULL.
     */
    void (*access_lost)(const char *gadget, const struct texts *users, bool removed);

    /* An actor that reads or writes an archive, and a reference to its main interface; or NULL and
     * a fault. It counts as `user`'s, as does the next.
     */
    struct actor *(*decoder_start)(const char *user, struct cap **main, struct fault *fault);
    void (*decoder_stop)(struct actor *decoder);

    /*
     * Tries to load `files`, which have passed code_check(). Gives {server?, client?}: for each
     * half that does not load, a {file, line, message}; and what they were `compiled` to, if
     * anything.
     */
    void (*code_try)(const char *user, json_t *files, value_cb *done, void *arg);

    /* Runs none of them, and gives only what they were `compiled` to. It gives no fault. */
    void (*code_compile)(const char *user, json_t *files, value_cb *done, void *arg);

    /* Starts the gadget if need be, and gives its formats (kernel/code/formats.h). */
    void (*export_formats)(const char *gadget, value_cb *done, void *arg);

    /* The same, and calls a method of its control entry (actor/js/lib/gadget.ts), taking `args`. */
    void (*gadget_call)(const char *gadget, const char *method, json_t *args, value_cb *done,
                        void *arg);

    /*
     * Runs an agent's code, and gives the API's Execution. `env` has, for each name, a gadget's id
     * or, for a binding of the agent's own, null.
     */
    void (*snippet_run)(struct principal *agent, struct span code, json_t *env, value_cb *done,
                        void *arg);
    void (*snippets_stop)(const char *agent, const char *reason);

    /* `names`, an array, is what the gadget's `env` now holds. */
    void (*bindings_changed)(const char *gadget, json_t *names);

    /*
     * Calls a binding's gatekeeper, starting it if need be, as remote_call() does. If `binding` has
     * no `id`, it is started for this call alone, and may be given an `inquiry`.
     */
    void (*gatekeeper_call)(const struct binding *binding, struct inquiry *inquiry,
                            const char *method, json_t *args, uint64_t timeout_ms, value_cb *done,
                            void *arg);

    /*
     * Stops the running gatekeepers that have this `id`. Every stub from them breaks with `reason`.
     */
    void (*gatekeepers_stop)(enum gatekeeper_choice by, const char *id, const char *reason);
};

/* Filled in by the program, before anything else here is used. */
extern struct kernel kernel;

#endif
