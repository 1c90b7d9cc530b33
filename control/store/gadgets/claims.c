#include "store/gadgets/claims.h"

#include <stdio.h>

#include "store/redis/keys.h"
#include "store/redis/room.h"

enum {
    CAPACITY_PARTS = 4,
    MARGIN_PARTS = 8,
    CAP_MIN = 1024 * 1024,
    GRACE_BYTES = 256 * 1024,
    GRACE_CHARGE_MAX = GRACE_BYTES / 4, /* so that a large file can be mended more than once */
    GRACE_MS = 24 * 60 * 60 * 1000,
};

static int64_t most;
static bool follows_capacity;

void claims_open(uint64_t cap, bool follows)
{
    most = (int64_t)cap;
    follows_capacity = follows;
}

int64_t claims_cap(void)
{
    int64_t part = (int64_t)room_capacity() / CAPACITY_PARTS;
    return !follows_capacity || part > most ? most : part > CAP_MIN ? part : CAP_MIN;
}

int64_t claims_left(const struct usage *usage, int64_t slack)
{
    int64_t used = usage_now(usage).bytes;
    int64_t under_cap = claims_cap() - used, in_redis = room_for(used) + slack;
    return under_cap < in_redis ? under_cap : in_redis;
}

bool claims_meet_cap(const struct usage *usage, int64_t bytes)
{
    return usage_now(usage).bytes + bytes > claims_cap() && !room_is_exhausted();
}

const char *claims_refusal(const struct usage *usage, int64_t bytes)
{
    static char message[400];
    struct size used = usage_now(usage);
    if (!claims_meet_cap(usage, bytes))
        return room_refusal();
    (void)snprintf(message, sizeof message,
                   "This does not fit in the %jd bytes (%s) that one user may store "
                   "(COS_USER_STORAGE). The owner uses %s, with code, versions, logs and "
                   "blueprints. To make room, they can delete data, gadgets or blueprints; the "
                   "Workshop's home page and cosctl storage show the largest. The operator can "
                   "raise the limit.",
                   (intmax_t)claims_cap(), SIZE_TEXT((uint64_t)claims_cap()),
                   SIZE_TEXT((uint64_t)used.bytes));
    return message;
}

struct claiming {
    OP_HEADER;
    struct pool *keeper;
    struct usage *usage;
    const char *user, *grace;
    int64_t bytes;
    bool flushed;
    json_t *outcome; /* of a deletion */
};

static const struct fault *claim_fault(const struct claiming *op, struct fault *fault)
{
    fault_set(fault, FAULT_LIMIT, "%s", claims_refusal(op->usage, op->bytes));
    fault->cause = claims_meet_cap(op->usage, op->bytes) ? CAUSE_OVER_CAP : CAUSE_NO_ROOM;
    return fault;
}

static void claim_finish(struct claiming *op, bool granted)
{
    if (granted) {
        usage_promise(op->usage, op->keeper, op->bytes);
        room_note(op->bytes);
    }
    op_end(op, granted ? NULL : claim_fault(op, &(struct fault){ 0 }));
}

static int64_t grace_charge(const struct claiming *op)
{
    return op->bytes < GRACE_CHARGE_MAX ? op->bytes : GRACE_CHARGE_MAX;
}

static void claim_got_grace(void *arg, const struct fault *fault, redisReply **replies)
{
    struct claiming *op = arg;
    claim_finish(op, !fault && replies[1]->integer - grace_charge(op) < GRACE_BYTES);
}

static void claim_decide(void *arg, const struct fault *fault, json_t *value)
{
    struct claiming *op = arg;
    if (fault) {
        op_end(op, fault);
    } else if (op->bytes <= claims_left(op->usage, 0)) {
        claim_finish(op, true);
    } else if (!op->flushed) {
        /* What is promised may have been measured too, and what was deleted may not have been. */
        op->flushed = true;
        usage_flush(op->usage, claim_decide, op);
    } else if (op->grace && !room_take((uint64_t)op->bytes)) {
        struct query query = { 0 };
        query_add(&query, "SET " KEY_SIZES_GRACE " 0 NX PX %d", op->user, op->grace,
                  (int64_t)GRACE_MS);
        query_add(&query, "INCRBY " KEY_SIZES_GRACE " %d", op->user, op->grace, grace_charge(op));
        store_send(&query, claim_got_grace, op);
    } else {
        claim_finish(op, false);
    }
}

void claim_room(struct pool *pool, const char *user, size_t bytes, const char *grace,
                value_cb *done, void *arg)
{
    struct claiming *op = value_op_new(sizeof *op, done, arg);
    op->keeper = pool;
    op->usage = usage_hold(op->pool, user);
    op->user = pool_text(op->pool, user);
    op->grace = grace;
    op->bytes = (int64_t)bytes;
    usage_read(op->usage, claim_decide, op);
}

static void margin_decide(void *arg, const struct fault *fault, json_t *value)
{
    struct claiming *op = arg;
    bool over = usage_now(op->usage).bytes > claims_cap() + claims_cap() / MARGIN_PARTS;
    op_end(op, fault ? fault : over || room_take(0) ? claim_fault(op, &(struct fault){ 0 }) : NULL);
}

void claim_margin(const char *user, value_cb *done, void *arg)
{
    struct claiming *op = value_op_new(sizeof *op, done, arg);
    op->usage = usage_hold(op->pool, user);
    usage_read(op->usage, margin_decide, op);
}

void *giving_back(const char *user, value_cb *done, void *arg)
{
    struct claiming *op = value_op_new(sizeof *op, done, arg);
    op->usage = usage_hold(op->pool, user);
    return op;
}

/* The deletion stands, whether or not it could be measured. */
static void giving_measured(void *arg, const struct fault *fault, json_t *value)
{
    struct claiming *op = arg;
    value_op_finish(op, NULL, op->outcome);
}

void room_given_back(void *arg, const struct fault *fault, json_t *value)
{
    struct claiming *op = arg;
    op->outcome = pool_share(op->pool, value);
    if (fault)
        op_end(op, fault);
    else
        usage_flush(op->usage, giving_measured, op);
}
