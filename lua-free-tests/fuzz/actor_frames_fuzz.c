/* Whatever an actor sends reaches Redis only as commands on its own keys. */
#include <unistd.h>

#include "cosd/actors/actor.h"
#include "fuzz.h"
#include "loop/loop.h"
#include "peer.h"
#include "store/storage/storage.h"

#define GADGET "0123456789abcdef"

uint32_t __wrap_spawner_fork(int main_fd, int answer_fd);
void __wrap_spawner_kill(uint32_t id);
void __wrap_store_send(struct query *query, query_cb *done, void *arg);

static int sockets[2];
static struct actor *actor;
static struct storage *storage;

uint32_t __wrap_spawner_fork(int main_fd, int answer_fd)
{
    sockets[0] = main_fd;
    sockets[1] = answer_fd;
    return 1;
}

void __wrap_spawner_kill(uint32_t id)
{
}

struct failure {
    struct task task;
    query_cb *done;
    void *arg;
};

static void fail_query(void *arg)
{
    static const struct fault down = { .code = FAULT_UNAVAILABLE, .message = "Redis is down." };
    struct failure *op = arg;
    if (op->done)
        op->done(op->arg, &down, NULL);
    free(op);
}

/* Reads the commands as Redis would, and fails them. */
void __wrap_store_send(struct query *query, query_cb *done, void *arg)
{
    query_seal(query);
    redisReader *reader = redisReaderCreate();
    redisReaderFeed(reader, query->text.data, query->text.len);
    size_t count = 0;
    for (redisReply *command; redisReaderGetReply(reader, (void **)&command) == REDIS_OK && command;
         count++) {
        const char *key = command->elements > 1 ? command->element[1]->str : GADGET;
        REQUIRE(strstr(key, GADGET) || strstr(key, "alarms"));
        freeReplyObject(command);
    }
    REQUIRE(count == query->commands);
    redisReaderFree(reader);
    buf_free(&query->text);
    *query = (struct query){ 0 };

    struct failure *op = xmalloc(sizeof *op);
    *op = (struct failure){ .done = done, .arg = arg };
    task_defer(&op->task, fail_query, op);
}

static const char *on_request(void *arg, const struct frame *frame)
{
    const char *problem = storage_request(storage, frame);
    if (!problem && frame->type == FRAME_COMMIT)
        actor_gate_close(actor);
    return problem;
}

static bool on_busy(void *arg)
{
    return storage_is_busy(storage);
}

static void on_connect(void *arg, struct span name, struct end *session)
{
    if (span_is(name, "BOUND"))
        session_join(session, peer_new_end(false, NULL));
    else
        session_turn_away(session, "No such binding.");
}

static void on_failed(void *arg, const char *reason)
{
    actor_gate_fail(actor, reason);
}

static void on_durable(void *arg, size_t count)
{
    actor_gate_open(actor, count);
}

static const char *on_resize(void *arg, uint64_t used)
{
    return NULL;
}

static const char *on_hold(void *arg, uint64_t sum, uint64_t growth)
{
    return NULL;
}

static void on_closed(void *arg)
{
    storage = NULL;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    peer_init();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct actor_events events = { .request = on_request,
                                                .busy = on_busy,
                                                .connect = on_connect };
    static const struct storage_events stored = { on_durable, .failed = on_failed,
                                                  .closed = on_closed, .resize = on_resize,
                                                  .hold = on_hold };
    struct fault fault;
    struct cap *gadget;
    actor = actor_spawn(&events, NULL, "", &fault);
    storage = storage_open(&(struct lease){ .gadget = GADGET, .epoch = "1" }, 1000, &stored, NULL);
    end_join(actor_open_session(actor, SESSION_SOCKET), peer_new_end(false, &gadget));
    struct cap *result = cap_call(gadget, SPAN("[\"ask\"]"), NULL);

    /* The first byte says on which of its sockets. */
    if (size)
        peer_send(sockets[data[0] == 1], fuzz_input(data + 1, size - 1));
    close(sockets[0]);
    close(sockets[1]);
    peer_settle();

    cap_unref(result);
    cap_unref(gadget);
    actor_stop(actor, CLOSE_NORMAL, "");
    storage_close(storage);
    peer_settle();
    actor_free(actor);
    peer_settle();
    REQUIRE(!storage && !peer_objects);
    return 0;
}
