/* cos-actor: started once by cosd; each child that it forks runs one gadget. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "actor/bridge/sessions.h"
#include "actor/engine/collector.h"
#include "actor/engine/events.h"
#include "actor/engine/jobs.h"
#include "actor/engine/modules.h"
#include "actor/process/host.h"
#include "actor/process/limit_met.h"
#include "actor/process/memory.h"
#include "actor/process/spawner.h"
#include "actor/sql/blocks.h"
#include "actor/sql/database.h"
#include "actor/start.h"
#include "actor/storage/alarm.h"
#include "actor/storage/store.h"
#include "actor/system/system.h"

/* However busy it is, an actor commits, answers and looks for new calls this often. */
static const double BATCH_MS = 2;

static size_t memory; /* each actor's limit */

static const char *warm(void)
{
    const char *failed = system_pool_blocks(memory);
    if (failed || (failed = engine_start(memory)) || (failed = engine_rehearse()))
        return failed;
    return system_check_alone();
}

static uint64_t number(struct span fields, const char *name)
{
    uint64_t value;
    if (!field_find_number(fields, name, &value))
        host_fatal("cosd started the actor without \"%s\".", name);
    return value;
}

static void tell(const char *library, const char *function, struct span text)
{
    js_check(library_call(library, function, ARGUMENTS(js_new_string(text))));
}

static void start(struct span fields)
{
    struct rpc_limits limits = {
        .message = number(fields, "max-message"),
        .depth = number(fields, "max-depth"),
        .exports = number(fields, "max-exports"),
        .calls = number(fields, "max-calls"),
        .map_work = SIZE_MAX, /* the CPU limit covers it */
        .met = limit_met,
    };
    limits.memory = memory / 2 > 2 * limits.message ? memory / 2 : 2 * limits.message;
    sessions_start(&limits);
    collector_start(limits.exports, memory);
    events_start();
    store_start(number(fields, "quota"), number(fields, "used"));
    blocks_start(memory);

    struct span value;
    if (field_find(fields, "snippet", &value)) {
        sessions_set_gadgets(value);
    }
    if (field_find(fields, "gatekeeper", &value))
        tell("lib:gatekeeper", "start", value);
    else if (field_find(fields, "trial", &value))
        tell("lib:trial", "start", value);
    else if (field_find(fields, "snippet", &value))
        tell("lib:snippet", "start", value);
    else if (field_find(fields, "gadget", &value))
        tell("lib:gadget", "start", value);
}

static void receive(const struct frame *frame)
{
    struct span payload = frame->payload, name, text;
    if (frame->type == FRAME_START)
        start(payload);
    else if (frame->type == FRAME_ALARM)
        alarm_wake(sessions_caller(payload));
    else if (frame->type == FRAME_BINDINGS)
        tell("lib:bindings", "update", payload);
    else if (frame->type != FRAME_FILE)
        sessions_input(frame);
    else if (span_take_item(&payload, &name) && span_take_item(&payload, &text))
        modules_add(name, text);
}

/* True if it stopped for time, with work left. */
static bool work(void)
{
    double until = events_now() + BATCH_MS;
    for (;;) {
        bool busy = sessions_step();
        busy |= cap_run();
        busy |= events_run_one();
        busy |= cap_run();
        if (!busy || events_now() > until)
            return busy;
    }
}

static _Noreturn void serve(void)
{
    uint64_t trim_at = events_turn() + 2;
    for (int timeout = -1;;) {
        struct frame frame;
        bool started = false;
        if (!timeout)
            host_poll();
        for (; host_receive(timeout, &frame); timeout = 0) {
            receive(&frame);
            if (frame.type == FRAME_START)
                started = true;
        }
        if (started) /* the code arrived here, and is about to be compiled into the same pages */
            host_trim();
        events_expire();
        bool busy = work();
        collector_tend(database_shrink);
        /* This order is the output gate: cosd holds back whatever follows a commit. */
        store_commit();
        busy |= sessions_flush();
        host_flush();
        if (!busy && events_turn() >= trim_at) { /* what its start left, after its first reply */
            trim_at = UINT64_MAX;
            memory_trim();
        }
        timeout = busy ? 0 : collector_shorten(events_expire());
    }
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return puts("cos-actor " COS_VERSION) < 0;
    int type = 0;
    getsockopt(SPAWN_FD, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type });
    if (type != SOCK_SEQPACKET || argc != 2) {
        fputs("cos-actor is started by cosd, not by hand.\n", stderr);
        return 2;
    }
    memory = strtoull(argv[1], NULL, 10);
    spawner_run(warm, system_start_thread, memory);
    serve();
}
