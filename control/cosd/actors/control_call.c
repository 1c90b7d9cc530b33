#include "cosd/actors/control_call.h"

#include <stdlib.h>

#include "cosd/channels/port_end.h"
#include "cosd/config/settings.h"
#include "kernel/calls/remote.h"

struct control {
    struct end *port; /* NULL once it has closed */
    value_cb *done;
    void *arg;
};

struct rpc_limits control_limits(void)
{
    size_t message = settings.max_message;
    return (struct rpc_limits){ .message = message,
                                .depth = settings.max_depth,
                                .exports = settings.max_exports,
                                .calls = settings.max_calls,
                                .memory = 4 * message,
                                .map_work = message };
}

static void control_closed(void *arg)
{
    struct control *control = arg;
    control->port = NULL;
}

static void control_answered(void *arg, const struct fault *fault, json_t *value)
{
    struct control *control = arg;
    if (control->port)
        port_end_close(control->port);
    control->done(control->arg, fault, value);
    free(control);
}

void control_call(struct end *session, const char *method, json_t *args, uint64_t timeout_ms,
                  value_cb *done, void *arg)
{
    struct control *control = xmalloc(sizeof *control);
    struct rpc_limits limits = control_limits();
    struct port_end_config config = { .limits = &limits, .closed = control_closed, .arg = control };
    struct cap *main;
    *control = (struct control){ port_end_new(&config, &main), done, arg };
    end_join(session, control->port);
    remote_call(main, method, args, timeout_ms, control_answered, control);
    cap_unref(main);
}
