#include "cosd/channels/port_end.h"

#include "op/aside.h"

/* One batch can hold a million messages, and other clients must not wait for them all. */
enum { STEPS_PER_TURN = 256 };

struct port_end {
    struct end end;
    struct port *port;
    struct task work, chore;
    void (*closed)(void *arg);
    void *arg;
};

static void port_end_work(void *arg);

static void port_end_wake(void *arg)
{
    struct port_end *self = arg;
    if (self->port && !self->chore.run)
        task_defer(&self->work, port_end_work, self);
}

static void port_end_free(struct port_end *self)
{
    struct port *port = self->port;
    self->port = NULL;
    port_free(port);
    task_cancel(&self->work);
    task_cancel(&self->chore);
    if (self->closed)
        self->closed(self->arg);
    loop_free_later(self);
}

static void port_end_chore(void *arg);

/* A large message is evaluated only in a chore, so that those of many sessions do not add up. */
static void port_end_advance(struct port_end *self, bool in_chore)
{
    uint64_t began = in_chore ? clock_steady() : 0;
    for (size_t steps = 0;; steps++) {
        if (steps == STEPS_PER_TURN || (in_chore ? clock_steady() - began > CHORE_MS
                                                 : port_unevaluated(self->port) >= ASIDE_BYTES)) {
            task_cancel(&self->work);
            chore_defer(&self->chore, port_end_chore, self);
            break;
        }
        if (!port_step(self->port))
            break;
        cap_run();
    }

    struct buf out = { 0 };
    bool closed = port_flush(self->port, &out);
    /* Sending may have let the port take more steps. */
    if (out.len)
        port_end_wake(self);
    for (struct frame frame; frame_take(&out, ACTOR_FRAME_MAX, &frame) == FRAME_OK;)
        end_send(&self->end, &frame);
    buf_free(&out);
    if (closed)
        port_end_free(self);
}

static void port_end_work(void *arg)
{
    port_end_advance(arg, false);
}

static void port_end_chore(void *arg)
{
    port_end_advance(arg, true);
}

static void port_end_receive(struct end *end, const struct frame *frame)
{
    struct port_end *self = CONTAINER_OF(end, struct port_end, end);
    port_input(self->port, frame);
    port_end_wake(self);
}

struct end *port_end_new(const struct port_end_config *config, struct cap **remote)
{
    struct port_end *self = xmalloc(sizeof *self);
    *self = (struct port_end){ .end.receive = port_end_receive,
                               .closed = config->closed,
                               .arg = config->arg };
    self->port = port_new(&(struct port_config){ .main = config->main,
                                                 .limits = config->limits,
                                                 .batch = config->batch,
                                                 .hears_callers = config->hears_callers,
                                                 .wake = port_end_wake,
                                                 .arg = self });
    if (remote)
        *remote = port_remote(self->port);
    return &self->end;
}

void port_end_close(struct end *end)
{
    struct port_end *self = CONTAINER_OF(end, struct port_end, end);
    self->closed = NULL;
    port_abort(self->port, CLOSE_NORMAL, "The session is over.");
}
