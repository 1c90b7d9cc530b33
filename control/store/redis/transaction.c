#include "store/redis/transaction.h"

#include <stdlib.h>

#include "op/waiters.h"
#include "store/redis/room.h"

enum { CONNECTIONS = 8, CONNECTIONS_EACH = 3, ATTEMPTS_PATIENT = 8, ATTEMPTS_MAX = 16 };

struct lane {
    struct redis *redis;
    bool busy;
};

struct transaction {
    struct list link;
    struct lane *lane;
    struct op *turn; /* among its user's, whose `arg` it is */
    unsigned attempts;
    bool wrote; /* in its last query */
    json_t *value;
    step_cb *first, *next;
    value_cb *done;
    void *arg;
};

static struct lane lanes[CONNECTIONS];
static bool replicated;

/*
 * How many have lost ATTEMPTS_PATIENT times. No other starts until they end, since a stream of
 * changes to one key can win every time.
 */
static unsigned starving;

/* Bounded by the callers: a client's API calls run one at a time, and a gadget starts once. */
static struct list waiting = LIST_OF(waiting);

static void transaction_attempt(struct transaction *transaction)
{
    struct query query = { 0 };
    query_add(&query, "UNWATCH");
    redis_send(transaction->lane->redis, &query, NULL, NULL);
    starving += ++transaction->attempts == ATTEMPTS_PATIENT + 1;
    transaction->first(transaction, transaction->arg, NULL);
}

static void start_waiting(void)
{
    for (size_t i = 0; i < CONNECTIONS && !starving && !list_empty(&waiting); i++) {
        if (lanes[i].busy)
            continue;
        struct transaction *next = CONTAINER_OF(list_shift(&waiting), struct transaction, link);
        next->lane = &lanes[i];
        lanes[i].busy = true;
        transaction_attempt(next);
    }
}

static void transaction_end(struct transaction *transaction, const struct fault *fault,
                            json_t *value)
{
    transaction->done(transaction->arg, fault, value);
    transaction->lane->busy = false;
    starving -= transaction->attempts > ATTEMPTS_PATIENT;
    json_decref(value);
    op_end(transaction->turn, NULL);
    free(transaction);
    start_waiting();
}

static void transaction_confirmed(void *arg, const struct fault *fault, redisReply **replies)
{
    struct transaction *transaction = arg;
    json_t *value = transaction->value;
    transaction_end(transaction, fault, fault ? NULL : json_incref(value));
    json_decref(value);
}

/* One that found its work done may have seen a write that no replica has yet. */
void transaction_finish(struct transaction *transaction, const struct fault *fault, json_t *value)
{
    if (fault || transaction->wrote || !replicated) {
        transaction_end(transaction, fault, value);
        return;
    }
    struct query query = { .writes = true };
    query_add(&query, "UNWATCH");
    transaction->value = value;
    redis_send(transaction->lane->redis, &query, transaction_confirmed, transaction);
}

void transaction_written(struct transaction *transaction, void *arg, redisReply **replies)
{
    transaction_finish(transaction, NULL, NULL);
}

void transaction_retry(struct transaction *transaction)
{
    if (transaction->attempts < ATTEMPTS_MAX)
        transaction_attempt(transaction);
    else
        transaction_finish(transaction, &redis_conflict, NULL);
}

static void transaction_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct transaction *transaction = arg;
    /* A MULTI that a full Redis refused has done nothing, and the next makes room first. */
    bool full = fault_is(fault, CAUSE_REDIS_REFUSED) && room_is_exhausted();
    if (fault_is(fault, CAUSE_CONTENDED) || (full && transaction->attempts == 1))
        transaction_retry(transaction);
    else if (fault)
        transaction_finish(transaction, fault, NULL);
    else
        transaction->next(transaction, transaction->arg, replies);
}

void transaction_send(struct transaction *transaction, struct query *query, step_cb *next)
{
    transaction->next = next;
    transaction->wrote = query->writes;
    redis_send(transaction->lane->redis, query, transaction_answered, transaction);
}

static void turn_start(void *turn)
{
    struct transaction *transaction = ((struct op *)turn)->arg;
    list_append(&waiting, &transaction->link);
    start_waiting();
}

void transaction_run(const char *user, step_cb *first, value_cb *done, void *arg)
{
    static struct waiters turns = { .start = turn_start, .width = CONNECTIONS_EACH };
    struct transaction *transaction = xmalloc(sizeof *transaction);
    *transaction = (struct transaction){ .first = first, .done = done, .arg = arg };
    transaction->turn = value_op_new(sizeof(struct op), NULL, transaction);
    waiters_join(&turns, user ? user : "", transaction->turn);
}

void transactions_open(struct redis_address *address)
{
    replicated = address->replicas != 0;
    for (size_t i = 0; i < CONNECTIONS; i++)
        lanes[i].redis = redis_new(address, NULL);
}
