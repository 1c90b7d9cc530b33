#include "cosd/actors/decoder.h"

#include "base/embed.h"
#include "cosd/channels/port_end.h"
#include "cosd/config/settings.h"

EMBED(decoder_code, "build/gen/archive/server.js");

struct actor *decoder_start(const char *user, struct cap **main, struct fault *fault)
{
    /* With no `request` handler, any use of storage kills it. */
    static const struct actor_events events;
    struct actor *actor = actor_spawn(&events, NULL, user, fault);
    if (!actor)
        return NULL;
    actor_add_installed(actor, "/archive",
                        (struct span){ decoder_code, EMBEDDED_SIZE(decoder_code) });
    actor_start(actor, "archive", 0, 0);

    /* It only ever answers, with plain values, one call at a time. */
    struct rpc_limits limits = { .message = settings.max_message,
                                 .depth = 8,
                                 .exports = 64,
                                 .calls = 1,
                                 .syntax = SYNTAX_MAX,
                                 .memory = 2 * settings.max_message };
    end_join(actor_open_session(actor, SESSION_SOCKET),
             port_end_new(&(struct port_end_config){ .limits = &limits }, main));
    return actor;
}
