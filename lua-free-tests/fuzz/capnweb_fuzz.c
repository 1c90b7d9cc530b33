/* Any messages, a line each, are answered in JSON, and the session's end frees all that they made.
 */
#include "fuzz.h"
#include "peer.h"
#include "rpc/json.h"
#include "rpc/session.h"
#include "rpc/wire.h"

static void wake(void *arg)
{
}

/* The kernel reads its arguments as jansson values. */
static void convert(struct span message)
{
    const char *problem;
    struct payload *payload = payload_from_text(message);
    json_t *value = value_from_payload(payload, 100, &problem);
    if (value) {
        json_decref(value_plain(value));
        payload_unref(value_to_payload(value));
    }
    json_decref(value);
    payload_unref(payload);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct port_config config = { .main = peer_new_object(), .limits = &peer_limits, .wake = wake };
    struct rpc_session *session = rpc_session_new(&config);
    cap_unref(config.main);
    struct span in = fuzz_input(data, size), message, value;
    while (!session->ended && fuzz_take_part(&in, '\n', &message)) {
        convert(message);
        /* A Map that came from one of our own programs may be on its way to any peer. */
        session->scope.collections = true;
        rpc_session_receive(session, message);
        session->scope.collections = size % 2;
        if (message.len % 2) /* otherwise the next arrives before this one's calls have run */
            cap_run();
    }
    cap_run();
    for (struct span out = buf_span(&session->outbox); fuzz_take_part(&out, '\n', &message);) {
        REQUIRE(!memchr(message.data, WIRE_SLOT, message.len));
        REQUIRE(wire_take_value(&message, WIRE_DEPTH_MAX, &value) && !message.len);
    }
    rpc_session_end(session, payload_error("Error", "ended"));
    rpc_session_unref(session);
    cap_run();
    REQUIRE(!peer_objects);
    return 0;
}
