#include "peer.h"

#include <signal.h>
#include <sys/socket.h>

#include "cosd/config/settings.h"
#include "loop/loop.h"

enum { TURNS = 4 };

const struct rpc_limits peer_limits = { .message = 2000,
                                        .depth = 12,
                                        .exports = 20,
                                        .calls = 8,
                                        .memory = 40000,
                                        .map_work = 30000,
                                        .syntax = 1500 };

int peer_objects;

void peer_init(void)
{
    signal(SIGPIPE, SIG_IGN);
    settings.max_message = peer_limits.message;
    settings.node_actors = 1;
    settings.node_memory = settings.user_memory = UINT64_MAX;
    settings.resume_memory = 0; /* so that no session is parked beyond its input */
    loop_stop();
    loop_run(cap_run);
}

void peer_settle(void)
{
    for (int turn = 0; turn < TURNS; turn++)
        uv_run(uv_default_loop(), UV_RUN_NOWAIT);
}

void peer_send(int fd, struct span bytes)
{
    size_t half = bytes.len / 2;
    send(fd, bytes.data, half, MSG_DONTWAIT);
    peer_settle();
    send(fd, bytes.data + half, bytes.len - half, MSG_DONTWAIT);
    peer_settle();
}

static void deliver(void *self, struct span path, struct payload *args, struct cap *result)
{
    if (span_is(path, "[\"make\"]")) {
        cap_fulfill(result, payload_from_cap(peer_new_object()));
    } else if (span_is(path, "[\"echo\"]") && args) {
        cap_fulfill(result, payload_ref(args));
    } else if (span_is(path, "[\"call\"]") && args && args->slot_count) {
        cap_fulfill(result,
                    payload_from_cap(cap_call(args->slots[0].cap, SPAN("[\"echo\"]"), args)));
    } else {
        cap_reject(result, payload_error("TypeError", "no such method"));
    }
}

static void dispose(void *self)
{
    peer_objects--;
}

struct cap *peer_new_object(void)
{
    static const struct cap_ops ops = { .deliver = deliver, .dispose = dispose };
    peer_objects++;
    return cap_new(CAP_OBJECT, &ops, NULL);
}

struct end *peer_new_end(bool batch, struct cap **remote)
{
    struct port_end_config config = { peer_new_object(), &peer_limits, batch, NULL, NULL };
    struct end *end = port_end_new(&config, remote);
    cap_unref(config.main);
    return end;
}
