#include "cosd/actors/usage.h"

#include "cosd/actors/runner.h"
#include "kernel/api/running.h"
#include "op/op.h"
#include "store/nodes/bus.h"
#include "store/nodes/census.h"
#include "store/records/gadget.h"

static void survey(value_cb *done, void *arg)
{
    struct op *op = value_op_new(sizeof *op, done, arg);
    value_op_finish(op, NULL, pool_take(op->pool, json_pack("{so}", "gadgets", runners_list())));
}

static void stop_heard(void *arg, const json_t *notice)
{
    const char *gadget = record_string(notice, "gadget");
    const char *admin = record_string(notice, "pausedBy");
    if (id_valid(span_of(gadget)))
        runner_stop(gadget, CLOSE_FAILED,
                    *admin ? fault_paused(&(struct fault){ 0 }, admin)->message
                           : "An admin stopped the gadget.");
}

void usage_open(void)
{
    static struct bus_listener listener;
    census_open(survey);
    bus_listen(&listener, TOPIC_STOP, stop_heard, NULL);
}
