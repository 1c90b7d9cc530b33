#include "store/storage/lease.h"

#include <stdlib.h>

#include "base/cost.h"
#include "store/redis/keys.h"
#include "store/redis/trail.h"
#include "store/redis/transaction.h"

const struct fault fault_elsewhere = { .code = FAULT_UNAVAILABLE,
                                       .cause = CAUSE_ELSEWHERE,
                                       .message = "The gadget is running on another node." };

void lease_add_creation(struct query *query, const char *gadget)
{
    char epoch[EPOCH_SIZE];
    id_generate(epoch, sizeof epoch);
    query_add(query, "SET " KEY_LEASE " %s", gadget, epoch);
    query_add(query, "HSET " KEY_STATE " sentinel 1 used 0", gadget, epoch);
}

void lease_add_removal(struct query *query, const char *gadget, const char *epoch)
{
    query_add(query, "UNLINK " KEY_STATE " " KEY_SPILLED, gadget, epoch, gadget, epoch);
    query_extend(query, KEY_DATA " " KEY_INDEX, gadget, epoch, gadget, epoch);
}

/* With its sign, `used` is no number to a version that could not finish the commit, and it stays
 * away. */
void lease_add_state(struct query *query, const struct lease *lease, uint64_t used)
{
    query_add(query, "HSET " KEY_STATE " used %s%d real 1", lease->gadget, lease->epoch,
              lease->applying ? "+" : "", (int64_t)used);
    if (lease->applying)
        query_extend(query, "applied %d", (int64_t)lease->applied);
    if (lease->misstated)
        query_extend(query, "misstated 1");
}

void lease_add_check(struct query *query, const struct lease *lease)
{
    query_add(query, "HEXISTS " KEY_STATE " sentinel", lease->gadget, lease->epoch);
}

const struct fault *lease_check(const redisReply *reply)
{
    static const struct fault lost = {
        .code = FAULT_UNAVAILABLE,
        .message = "The gadget has moved to another node, or was deleted."
    };
    return reply->integer == 1 ? NULL : &lost;
}

static void setup_add_read(struct query *query, const char *gadget)
{
    query_add(query, "GET " KEY_META, gadget);
    query_add(query, "HKEYS " KEY_BINDINGS, gadget);
}

static json_t *setup_from(redisReply **replies)
{
    return json_pack("{so*so}", "record", reply_record(replies[0]), "bindings",
                     reply_strings(replies[1]));
}

static json_t *setup_with_epoch(redisReply **replies)
{
    json_t *setup = setup_from(replies);
    json_object_set_new(setup, "epoch", json_string(reply_span(replies[2]).data));
    return setup;
}

void lease_get_setup(const char *gadget, value_cb *done, void *arg)
{
    struct query query = { 0 };
    setup_add_read(&query, gadget);
    query_add(&query, "GET " KEY_LEASE, gadget);
    store_ask(&query, setup_with_epoch, done, arg);
}

struct takeover {
    struct lease *lease;
    char *old_epoch, *holder_run;
    size_t counts_at; /* among the replies */
    value_cb *done;
    void *arg;
};

static void takeover_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct takeover *takeover = arg;
    takeover->done(takeover->arg, fault, value);
    free(takeover->old_epoch);
    free(takeover->holder_run);
    free(takeover);
}

static void remember(char **place, const redisReply *reply)
{
    free(*place);
    *place = span_dup(reply_span(reply));
}

/* False if it is damaged. `counts` are those of its fields and of its keys. */
static bool take_state(struct lease *lease, redisReply **state, redisReply **counts)
{
    enum { USED, MISSTATED, REAL, PIECES, APPLIED, USUAL_NAME = 16 };
    struct span used = reply_span(state[USED]);
    lease->misstated = reply_span(state[MISSTATED]).len != 0;
    lease->applying = span_take_prefix(&used, "+");
    lease->pieces = strtoull(reply_span(state[PIECES]).data, NULL, 10);
    lease->applied = strtoull(reply_span(state[APPLIED]).data, NULL, 10);
    if (!span_to_u64(used, &lease->used))
        return false;
    uint64_t stated = lease->used, fields = (uint64_t)counts[0]->integer,
             keys = (uint64_t)counts[1]->integer;
    /* Format 1 began by counting FIELD_OVERHEAD for every field. */
    if (!reply_span(state[REAL]).len && keys <= fields)
        lease->used += keys * (KEY_OVERHEAD + USUAL_NAME) + (fields - keys) * PAGE_OVERHEAD -
                       fields * FIELD_OVERHEAD;
    /* That is an estimate, and an actor takes 0 to mean that there is nothing to read. */
    if (!lease->applying && (!fields || !lease->used))
        lease->used = fields * FIELD_OVERHEAD;
    if (lease->used != stated) {
        struct query query = { 0 };
        lease_add_state(&query, lease, lease->used);
        store_send(&query, NULL, NULL);
    }
    return true;
}

static void take_renamed(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct takeover *takeover = arg;
    if (!take_state(takeover->lease, replies[0]->element, replies + takeover->counts_at)) {
        transaction_finish(transaction, FAULT(FAULT_UNAVAILABLE, "The storage is damaged."), NULL);
        return;
    }
    takeover->lease->followed = replies[takeover->counts_at - 1]->integer != 0;
    transaction_finish(transaction, NULL, setup_from(replies + 1));
}

static void take_rename(struct transaction *transaction, struct takeover *takeover)
{
    /* Epochs are random, so that none comes round again even if Redis loses its latest writes. */
    id_generate(takeover->lease->epoch, EPOCH_SIZE);
    const char *id = takeover->lease->gadget, *old = takeover->old_epoch;
    const char *new = takeover->lease->epoch;
    struct query query = { 0 };
    query_begin_transaction(&query);
    query_add(&query, "HMGET " KEY_STATE " used misstated real pieces applied", id, old);
    setup_add_read(&query, id);
    query_add(&query, "SET " KEY_LEASE " %s", id, new);
    query_add(&query, "RENAME " KEY_STATE " " KEY_STATE, id, old, id, new);
    query_add(&query, "HSET " KEY_STATE " node %s run %s link %s trails %s", id, new, store_node(),
              store_run(), store_link(), new);
    /* Redis has no empty keys, and renaming a missing one is an error. */
    query_add(&query, "HSET " KEY_DATA " - -", id, old);
    query_add(&query, "RENAME " KEY_DATA " " KEY_DATA, id, old, id, new);
    query_add(&query, "HDEL " KEY_DATA " -", id, new);
    query_add(&query, "ZADD " KEY_INDEX " 0 -", id, old);
    query_add(&query, "RENAME " KEY_INDEX " " KEY_INDEX, id, old, id, new);
    query_add(&query, "ZREM " KEY_INDEX " -", id, new);
    query_add(&query, "UNLINK " KEY_SPILLED, id, old);
    trail_add(&query, "g", id, old, "lease", span_of(new));
    takeover->counts_at = query.commands - 1;
    query_add(&query, "HLEN " KEY_DATA, id, new);
    query_add(&query, "ZCARD " KEY_INDEX, id, new);
    transaction_send(transaction, &query, take_renamed);
}

static void take_got_run(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct takeover *takeover = arg;
    if (span_is(reply_span(replies[0]), takeover->holder_run))
        transaction_finish(transaction, &fault_elsewhere, NULL);
    else
        take_rename(transaction, takeover);
}

static void take_got_holder(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct takeover *takeover = arg;
    redisReply **state = replies[0]->element;
    struct span node = reply_span(state[1]);
    if (!span_is(reply_span(replies[1]), takeover->old_epoch)) {
        transaction_retry(transaction);
    } else if (!reply_span(state[0]).len) {
        transaction_finish(transaction,
                           FAULT(FAULT_UNAVAILABLE, "The gadget's storage is missing from Redis."),
                           NULL);
    } else if (!node.len || span_is(node, store_node())) {
        take_rename(transaction, takeover);
    } else {
        remember(&takeover->holder_run, state[2]);
        struct query query = { 0 };
        query_add(&query, "GET " KEY_NODE, node.data);
        transaction_send(transaction, &query, take_got_run);
    }
}

static void take_got_epoch(struct transaction *transaction, void *arg, redisReply **replies)
{
    struct takeover *takeover = arg;
    const char *id = takeover->lease->gadget;
    remember(&takeover->old_epoch, replies[1]);
    if (!*takeover->old_epoch) {
        transaction_finish(transaction, &fault_no_gadget, NULL);
        return;
    }
    struct query query = { 0 };
    query_add(&query, "HMGET " KEY_STATE " sentinel node run", id, takeover->old_epoch);
    query_add(&query, "GET " KEY_LEASE, id);
    transaction_send(transaction, &query, take_got_holder);
}

static void take_watch(struct transaction *transaction, void *arg, redisReply **replies)
{
    const struct takeover *takeover = arg;
    struct query query = { 0 };
    query_add(&query, "WATCH " KEY_LEASE, takeover->lease->gadget);
    query_add(&query, "GET " KEY_LEASE, takeover->lease->gadget);
    transaction_send(transaction, &query, take_got_epoch);
}

void lease_take(struct lease *lease, value_cb *done, void *arg)
{
    struct takeover *takeover = xmalloc(sizeof *takeover);
    *takeover = (struct takeover){ .lease = lease, .done = done, .arg = arg };
    transaction_run(lease->owner, take_watch, takeover_finish, takeover);
}

struct search {
    char gadget[ID_SIZE];
    json_t *holder;
    value_cb *done;
    void *arg;
};

static void search_finish(void *arg, const struct fault *fault, json_t *run)
{
    struct search *search = arg;
    bool alive = json_equal(run, json_object_get(search->holder, "run"));
    search->done(search->arg, fault, alive ? search->holder : NULL);
    json_decref(search->holder);
    free(search);
}

static void search_got_state(void *arg, const struct fault *fault, redisReply **replies)
{
    struct search *search = arg;
    redisReply **state = fault ? NULL : replies[0]->element;
    search->holder = fault
                         ? NULL
                         : json_pack("{ssssss}", "node", reply_span(state[0]).data, "run",
                                     reply_span(state[1]).data, "link", reply_span(state[2]).data);
    const char *node = record_string(search->holder, "node");
    if (*node && strcmp(node, store_node()) != 0)
        store_get_run(node, search_finish, search);
    else
        search_finish(search, fault, NULL);
}

static void search_got_epoch(void *arg, const struct fault *fault, redisReply **replies)
{
    struct search *search = arg;
    if (fault) {
        search_finish(search, fault, NULL);
        return;
    }
    struct query query = { 0 };
    query_add(&query, "HMGET " KEY_STATE " node run link", search->gadget,
              reply_span(replies[0]).data);
    store_send(&query, search_got_state, search);
}

void lease_find_holder(const char *gadget, value_cb *done, void *arg)
{
    struct search *search = xmalloc(sizeof *search);
    *search = (struct search){ .done = done, .arg = arg };
    id_copy(search->gadget, gadget);
    struct query query = { 0 };
    query_add(&query, "GET " KEY_LEASE, gadget);
    store_send(&query, search_got_epoch, search);
}

struct release {
    struct lease lease;
    value_cb *done;
    void *arg;
};

static void release_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct release *release = arg;
    if (!fault && lease_check(replies[2])) {
        struct query query = { 0 };
        lease_add_removal(&query, release->lease.gadget, release->lease.epoch);
        store_ask(&query, NULL, release->done, release->arg);
    } else {
        release->done(release->arg, fault, NULL);
    }
    free(release);
}

void lease_release(const struct lease *lease, value_cb *done, void *arg)
{
    struct release *release = xmalloc(sizeof *release);
    *release = (struct release){ *lease, done, arg };
    struct query query = { 0 };
    query_add(&query, "HDEL " KEY_STATE " node run link", lease->gadget, lease->epoch);
    query_add(&query, "UNLINK " KEY_SPILLED, lease->gadget, lease->epoch);
    lease_add_check(&query, lease);
    store_send(&query, release_answered, release);
}
