/* /api: a Cap'n Web session with the kernel, within limits that depend on who is asking. */
#include <search.h>
#include <stdlib.h>

#include "cosd/channels/port_end.h"
#include "cosd/config/settings.h"
#include "cosd/routes/resume_route.h"
#include "cosd/routes/routes.h"
#include "kernel/api/interfaces.h"

enum { SESSIONS_PER_USER = 1024, STRANGER_LIFETIME_MS = 30 * 1000, MEMORY_MIN = 64 * 1024 * 1024 };

/* All that a stranger can do is find out that they are one. */
static const struct rpc_limits stranger_limits = {
    .message = 16 * 1024,
    .depth = 16,
    .exports = 64,
    .calls = 64,
    .memory = 128 * 1024,
    .map_work = 64 * 1024,
};

/* One user's open sessions. Strangers share the empty id. */
struct tally {
    char user[ID_SIZE];
    size_t sessions;
    struct meter *meter;
};

static void *tallies;

static size_t session_memory(void)
{
    return 2 * settings.max_message > MEMORY_MIN ? 2 * settings.max_message : MEMORY_MIN;
}

static struct tally *tally_of(const char *user)
{
    struct tally **found = tfind(user, &tallies, id_compare);
    if (found)
        return *found;
    struct tally *tally = xcalloc(1, sizeof *tally);
    id_copy(tally->user, user);
    tally->meter = meter_new(&(struct rpc_limits){ .memory = 2 * session_memory() });
    tsearch(tally, &tallies, id_compare);
    return tally;
}

static void session_closed(void *arg)
{
    struct tally *tally = arg;
    if (--tally->sessions)
        return;
    tdelete(tally, &tallies, id_compare);
    meter_unref(tally->meter);
    free(tally);
}

static struct rpc_limits user_limits(const struct tally *tally)
{
    return (struct rpc_limits){ .message = settings.max_message,
                                .depth = settings.max_depth,
                                .exports = settings.max_exports,
                                .calls = settings.max_calls,
                                .memory = session_memory(),
                                .map_work = session_memory(),
                                .syntax = SYNTAX_MAX,
                                .user = tally->meter };
}

void serve_api(struct request *request)
{
    if (resume_serve(request))
        return;
    struct tally *tally = tally_of(request->who ? request->who->user : "");
    if (tally->sessions == SESSIONS_PER_USER) {
        request_fail(request, FAULT(FAULT_LIMIT, "A user is limited to %d open API sessions.",
                                    SESSIONS_PER_USER));
        return;
    }
    tally->sessions++;
    if (!request->who)
        request_expire(request, STRANGER_LIFETIME_MS);
    if (!request->upgrade)
        request_set(request, "header:content-type", SPAN(BATCH_CONTENT_TYPE));

    struct rpc_limits limits = request->who ? user_limits(tally) : stranger_limits;
    struct port_end_config config = { .main = interface_serve(&public_api, request->who),
                                      .limits = &limits,
                                      .batch = !request->upgrade,
                                      .closed = session_closed,
                                      .arg = tally };
    resume_join(request, port_end_new(&config, NULL), limits.message, 0);
    cap_unref(config.main);
}
