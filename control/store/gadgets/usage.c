#include "store/gadgets/usage.h"

#include <search.h>
#include <stdlib.h>

#include "store/nodes/bus.h"
#include "store/nodes/nodes.h"
#include "store/redis/keys.h"
#include "store/redis/room.h"

#define TOPIC "usage"

enum {
    BATCH_MAX = 32,
    BATCHES_AT_ONCE = 2, /* of each lane. Each takes one of the connections for transactions. */
    NOTABLE_BYTES = 256 * 1024,
    NOTABLE_MS = 50, /* how long until that much is measured; then any write, and any commit */
    WRITE_MS = 500,
    COMMIT_MS = 5000,
    FRESH_MS = 1000,
    RETRY_MS = 100,
};

/* A place in a user's queue: a tab to measure, or something that waits for those ahead of it. */
struct turn {
    struct list link;
    struct tab *tab;
    struct op *flush;
    int64_t promised;
};

struct usage {
    char user[ID_SIZE]; /* the key in `usages` */
    unsigned refs;      /* one is its queue's, until that is empty and its last batch has ended */
    struct size sum;
    int64_t ahead; /* of the sum: promises, and what its tabs know better */
    uint64_t read_at;
    unsigned batches; /* that have ended, by which a reading knows that it is out of date */
    struct list turns, ready;
    size_t length;
    bool active, settling, urgent; /* the last while somebody waits */
    struct lane *lane;             /* where it is ready, or NULL */
    struct timer timer;
    uint64_t deadline;
    bool failing; /* its last batch did, so the next waits however many are queued */
};

struct tab {
    struct key_subject subject; /* begins with the key in `tabs` */
    unsigned refs;
    struct usage *owner;                   /* NULL until it is known */
    int64_t data, counted, promised;       /* the second is the first as the owner's sum has it */
    enum { AWAY, RUNNING, STOPPED } place; /* the last until its measuring has begun */
    struct turn turn;
    bool due;              /* it is being looked up, or has its turn in some queue */
    char hint[EPOCH_SIZE]; /* empty if it has none */
};

/* Users who are ready for a batch. The urgent have their own, so that neither holds up the other.
 */
static struct lane {
    struct list ready;
    size_t batches;
} lanes[] = { { LIST_OF(lanes[false].ready), 0 }, { LIST_OF(lanes[true].ready), 0 } };

struct batch {
    struct lane *lane;
    struct usage *usage;
    struct list others; /* the turns that are not tabs */
    size_t count;
    struct sizing sizings[BATCH_MAX];
    struct tab taken[BATCH_MAX]; /* each as it was, with `turn.tab` the tab itself */
    struct size sum;
};

static void *usages, *tabs;
static struct list unplaced = LIST_OF(unplaced);
static size_t backlog, placings;
static struct task starter;
static struct timer replacer;

/* ---- Users ---- */

static struct usage *usage_ref(const char *user)
{
    struct usage **found = tfind(user, &usages, id_compare);
    struct usage *usage = found ? *found : xcalloc(1, sizeof *usage);
    if (!usage->refs++) {
        id_copy(usage->user, user);
        list_init(&usage->turns);
        list_init(&usage->ready);
        tsearch(usage, &usages, id_compare);
    }
    return usage;
}

static void usage_unref(void *arg)
{
    struct usage *usage = arg;
    if (!usage || --usage->refs)
        return;
    tdelete(usage, &usages, id_compare);
    free(usage);
}

struct usage *usage_hold(struct pool *pool, const char *user)
{
    struct usage *usage = usage_ref(user);
    pool_on_free(pool, usage_unref, usage);
    return usage;
}

struct size usage_now(const struct usage *usage)
{
    struct size now = usage->sum;
    now.bytes += usage->ahead;
    return now;
}

static void batches_start(void *arg);

static void usage_ready(void *arg)
{
    struct usage *usage = arg;
    timer_stop(&usage->timer);
    if (usage->lane == &lanes[usage->urgent])
        return;
    usage->lane = &lanes[usage->urgent];
    list_remove(&usage->ready);
    list_append(&usage->lane->ready, &usage->ready);
    task_defer(&starter, batches_start, NULL);
}

static void usage_settle_within(struct usage *usage, uint64_t ms)
{
    ms = usage->failing ? RETRY_MS : ms;
    uint64_t deadline = clock_steady() + ms;
    if (!usage->failing && (usage->urgent || usage->length >= BATCH_MAX)) {
        usage_ready(usage);
    } else if (!usage->lane && (!usage->timer.handle || deadline < usage->deadline)) {
        usage->deadline = deadline;
        timer_start(&usage->timer, ms, usage_ready, usage);
    }
}

static void usage_queue(struct usage *usage, struct turn *turn, uint64_t ms)
{
    usage->refs += !usage->active;
    usage->active = true;
    usage->length++;
    list_append(&usage->turns, &turn->link);
    usage_settle_within(usage, ms);
}

/* ---- Tabs ---- */

static struct tab *tab_ref(const struct key_subject *subject)
{
    struct tab **found = tfind(subject, &tabs, id_compare);
    struct tab *tab = found ? *found : xcalloc(1, sizeof *tab);
    if (!tab->refs++) {
        tab->subject = *subject;
        tab->turn.tab = tab;
        tsearch(tab, &tabs, id_compare);
    }
    return tab;
}

/* Every change of a tab's figures, or of its owner, is between these two: with -1, and then 1. */
static void tab_weigh(const struct tab *tab, int sign)
{
    if (tab->owner)
        tab->owner->ahead += sign * (tab->data - tab->counted + tab->promised);
}

static void tab_unref(void *arg)
{
    struct tab *tab = arg;
    if (--tab->refs)
        return;
    tab_weigh(tab, -1);
    usage_unref(tab->owner);
    tdelete(tab, &tabs, id_compare);
    free(tab);
}

static void tab_update(struct tab *tab, const char *owner, int64_t counted)
{
    struct usage *former = tab->owner;
    tab_weigh(tab, -1);
    tab->owner = *owner ? usage_ref(owner) : former ? usage_ref(former->user) : NULL;
    if (!*owner || !former || tab->place == AWAY)
        tab->data = counted;
    tab->counted = counted;
    tab_weigh(tab, 1);
    usage_unref(former);
}

static void add_for_hint(struct query *query, const char *command, const struct tab *tab)
{
    const char *id = tab->subject.id;
    query_add(query, "%s " KEY_SIZES_DUE " {%s:%s}:meta%s", command, (struct span){ id, 1 },
              tab->subject.is_user ? "u" : "g", id, tab->hint);
}

/* With no `redis`, on the shared connection. */
static void tab_hint(struct tab *tab, struct redis *redis)
{
    if (*tab->hint)
        return;
    id_generate(tab->hint, sizeof tab->hint);
    struct query query = { 0 };
    add_for_hint(&query, "SADD", tab);
    if (redis)
        redis_send(redis, &query, NULL, NULL);
    else
        store_send(&query, NULL, NULL);
}

static void tab_queue(struct tab *tab, const char *user, uint64_t ms)
{
    struct usage *usage = usage_ref(user);
    usage_queue(usage, &tab->turn, ms);
    usage_unref(usage);
}

struct placing {
    struct sizing sizing;
    struct tab *tab;
};

static void tab_place(struct tab *tab);

static void replace_some(void *arg)
{
    for (size_t i = 0; i < (size_t)BATCH_MAX * BATCH_MAX && !list_empty(&unplaced); i++)
        tab_place(CONTAINER_OF(list_shift(&unplaced), struct tab, turn.link));
    if (!list_empty(&unplaced))
        timer_start(&replacer, WRITE_MS, replace_some, NULL);
}

static void tab_placed(void *arg, const struct fault *fault, json_t *value)
{
    struct placing *placing = arg;
    struct tab *tab = placing->tab;
    const char *user = *placing->sizing.payer ? placing->sizing.payer : placing->sizing.owner;
    placings--;
    if (fault) {
        list_append(&unplaced, &tab->turn.link);
        timer_start(&replacer, WRITE_MS, replace_some, NULL);
    } else if (*user) {
        tab_queue(tab, user, WRITE_MS);
    } else {
        struct query query = { 0 };
        add_for_hint(&query, "SREM", tab);
        store_send(&query, NULL, NULL);
        *tab->hint = '\0';
        tab->due = false;
        backlog--;
        tab_unref(tab);
    }
    free(placing);
}

/* Finds whose queue it belongs in. */
static void tab_place(struct tab *tab)
{
    struct placing *placing = xmalloc(sizeof *placing);
    *placing = (struct placing){ { .subject = tab->subject }, tab };
    placings++;
    sizes_look_up(&placing->sizing, tab_placed, placing);
}

/* `user`, whose queue it joins, is NULL if that is not known. */
static void tab_touch(struct tab *tab, const char *user, uint64_t ms)
{
    tab_hint(tab, NULL);
    if (tab->due) {
        if (tab->owner && tab->owner->length)
            usage_settle_within(tab->owner, ms);
        return;
    }
    tab->due = true;
    tab->refs++;
    backlog++;
    if (user)
        tab_queue(tab, user, ms);
    else
        tab_place(tab);
}

static void tab_touch_for_data(struct tab *tab)
{
    tab_touch(tab, tab->owner->user,
              llabs(tab->data - tab->counted) > NOTABLE_BYTES ? NOTABLE_MS : COMMIT_MS);
}

void usage_touch(const struct key_subject *subject)
{
    struct tab *tab = tab_ref(subject);
    tab_touch(tab, tab->owner ? tab->owner->user : NULL, WRITE_MS);
    tab_unref(tab);
}

bool usage_adopt(const struct key_subject *subject, const char *hint)
{
    usage_touch(subject);
    return strcmp((*(struct tab **)tfind(subject, &tabs, id_compare))->hint, hint) != 0;
}

size_t usage_backlog(void)
{
    return backlog;
}

struct tab *tab_find(const char *gadget)
{
    struct tab **found = tfind(gadget, &tabs, id_compare);
    return found && (*found)->owner ? *found : NULL;
}

struct usage *tab_usage(const struct tab *tab)
{
    return tab->owner;
}

void tab_set_data(struct tab *tab, int64_t bytes)
{
    tab->place = RUNNING;
    if (bytes == tab->data)
        return;
    tab->owner->ahead += bytes - tab->data;
    tab->data = bytes;
    tab_touch_for_data(tab);
}

/* A measurement that is under way may be from before its last commit. */
void tab_stop(struct tab *tab)
{
    bool unmeasured = tab->place != AWAY && (tab->data != tab->counted || tab->owner->settling);
    tab->place = unmeasured ? STOPPED : AWAY;
    if (unmeasured)
        tab_touch(tab, tab->owner->user, WRITE_MS);
}

void tab_promise(struct tab *tab, int64_t bytes)
{
    tab->promised += bytes;
    tab->owner->ahead += bytes;
    room_note(bytes > 0 ? bytes : 0);
}

/* ---- Reading a sum ---- */

struct reading {
    OP_HEADER;
    struct usage *usage;
    unsigned batches;
    struct tab *tab; /* or NULL */
};

static void reading_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct reading *op = arg;
    bool current = op->batches == op->usage->batches;
    if (!fault && current) {
        op->usage->sum = reply_size(replies[0]->element[0]);
        op->usage->read_at = clock_steady();
    }
    if (!fault && op->tab && (current || op->tab->owner != op->usage))
        tab_update(op->tab, op->usage->user, reply_size(replies[0]->element[1]).data);
    op_end(op, fault);
}

static void reading_send(struct reading *op)
{
    op->batches = op->usage->batches;
    struct query query = { 0 };
    sizes_add_read(&query, op->usage->user);
    if (op->tab)
        query_extend(&query, "%s", op->tab->subject.id);
    store_send(&query, reading_answered, op);
}

void usage_read(struct usage *usage, value_cb *done, void *arg)
{
    bool fresh = usage->read_at && clock_steady() - usage->read_at < FRESH_MS;
    if (fresh && !done)
        return;
    struct reading *op = value_op_new(sizeof *op, done, arg);
    op->usage = usage_hold(op->pool, usage->user);
    if (fresh)
        op_end(op, NULL);
    else
        reading_send(op);
}

struct tab *tab_hold(struct pool *pool, const char *gadget, const char *owner, value_cb *done,
                     void *arg)
{
    struct key_subject subject = { 0 };
    id_copy(subject.id, gadget);
    struct reading *op = value_op_new(sizeof *op, done, arg);
    op->tab = tab_ref(&subject);
    pool_on_free(pool, tab_unref, op->tab);
    op->usage = usage_hold(op->pool, owner);
    reading_send(op);
    return op->tab;
}

/* ---- Measuring ---- */

static void batch_finish_tab(const struct batch *batch, size_t index, const struct fault *fault)
{
    const struct sizing *sizing = &batch->sizings[index];
    struct tab *tab = batch->taken[index].turn.tab;
    const char *user = batch->usage->user;
    bool elsewhere = *sizing->payer && strcmp(sizing->payer, user) != 0;
    const char *next = elsewhere ? sizing->payer : sizing->owner;
    if (fault || sizing->overtaken) {
        tab_touch(tab, user, WRITE_MS);
        return;
    }
    if (!elsewhere)
        tab_update(tab, sizing->owner, sizing->size.data);
    if (tab->owner)
        tab_promise(tab, -batch->taken[index].promised);
    if (!*sizing->owner)
        room_note(-sizing->before.bytes);
    if (*next && strcmp(next, user) != 0)
        tab_touch(tab, next, 0);
    else if (tab->place == RUNNING && tab->data != tab->counted)
        tab_touch_for_data(tab);
}

static void batch_finish(void *arg, const struct fault *fault, json_t *value)
{
    struct batch *batch = arg;
    struct usage *usage = batch->usage;
    usage->failing = fault && batch->count;
    if (!fault && batch->count) {
        if (llabs(batch->sum.bytes - usage->sum.bytes) > NOTABLE_BYTES / 4 && !nodes_alone())
            bus_publish(TOPIC, json_pack("{ssss}", "user", usage->user, "node", store_node()));
        usage->sum = batch->sum;
        usage->read_at = clock_steady();
        usage->batches++;
    }
    for (size_t i = 0; i < batch->count; i++) {
        batch_finish_tab(batch, i, fault);
        struct query query = { 0 };
        add_for_hint(&query, "SREM", &batch->taken[i]);
        store_send(&query, NULL, NULL);
        tab_unref(batch->taken[i].turn.tab);
    }
    for (struct list *link; (link = list_shift(&batch->others));) {
        struct turn *turn = CONTAINER_OF(link, struct turn, link);
        usage->ahead -= turn->promised;
        room_note(-turn->promised); /* whatever was really stored shows in the next reading */
        if (turn->flush)
            op_end(turn->flush, fault_is(fault, CAUSE_REDIS_REFUSED) ? NULL : fault);
        free(turn);
    }
    batch->lane->batches--;
    free(batch);
    usage->settling = false;
    task_defer(&starter, batches_start, NULL);
    if (usage->length) {
        usage_settle_within(usage, WRITE_MS);
    } else {
        usage->active = false;
        usage_unref(usage);
    }
}

static void batch_start(struct usage *usage)
{
    static const struct fault full = { .code = FAULT_UNAVAILABLE, .cause = CAUSE_REDIS_REFUSED };
    struct batch *batch = xcalloc(1, sizeof *batch);
    batch->usage = usage;
    list_init(&batch->others);
    for (; usage->length && batch->count < BATCH_MAX; usage->length--) {
        struct turn *turn = CONTAINER_OF(list_shift(&usage->turns), struct turn, link);
        struct tab *tab = turn->tab;
        if (!tab) {
            list_append(&batch->others, &turn->link);
            continue;
        }
        batch->sizings[batch->count].subject = tab->subject;
        batch->taken[batch->count++] = *tab;
        *tab->hint = '\0';
        tab->due = false;
        tab->place = tab->place == STOPPED ? AWAY : tab->place;
        backlog--;
    }
    timer_stop(&usage->timer);
    list_remove(&usage->ready);
    usage->urgent = usage->urgent && usage->length;
    usage->settling = true;
    batch->lane = usage->lane;
    batch->lane->batches++;
    usage->lane = NULL;
    if (!batch->count) {
        usage->read_at = 0;
        usage_read(usage, batch_finish, batch);
    } else if (room_is_exhausted()) {
        value_refuse(batch_finish, batch, &full);
    } else {
        sizes_settle(usage->user, batch->sizings, batch->count, &batch->sum, batch_finish, batch);
    }
}

static void batches_start(void *arg)
{
    for (struct lane *lane = lanes; lane < lanes + COUNT_OF(lanes); lane++) {
        struct list *link = lane->ready.next;
        while (link != &lane->ready && lane->batches < BATCHES_AT_ONCE) {
            struct usage *usage = CONTAINER_OF(link, struct usage, ready);
            link = link->next;
            if (!usage->settling)
                batch_start(usage);
        }
    }
}

struct wait {
    struct usage *usage;
    struct turn *turn;
};

static void wait_join(void *arg, const struct fault *fault, json_t *value)
{
    struct wait *wait = arg;
    wait->usage->urgent |= wait->turn->flush != NULL;
    usage_queue(wait->usage, wait->turn,
                wait->turn->promised > NOTABLE_BYTES ? NOTABLE_MS : WRITE_MS);
    usage_unref(wait->usage);
    free(wait);
}

/* Redis answers in order, so the tabs that are being looked up join the queue first. */
static void wait_begin(void *wait)
{
    if (placings)
        store_ping(wait_join, wait);
    else
        wait_join(wait, NULL, NULL);
}

static struct wait *wait_new(struct usage *usage, struct turn turn)
{
    struct wait *wait = xmalloc(sizeof *wait);
    *wait = (struct wait){ usage_ref(usage->user), xmalloc(sizeof turn) };
    *wait->turn = turn;
    return wait;
}

void usage_flush(struct usage *usage, value_cb *done, void *arg)
{
    struct op *flush = value_op_new(sizeof *flush, done, arg);
    wait_begin(wait_new(usage, (struct turn){ .flush = flush }));
}

void usage_promise(struct usage *usage, struct pool *pool, int64_t bytes)
{
    usage->ahead += bytes;
    pool_on_free(pool, wait_begin, wait_new(usage, (struct turn){ .promised = bytes }));
}

/* ---- Noticing ---- */

static void *write_begins(struct redis *redis, const struct key_subject *subject)
{
    struct tab *tab = tab_ref(subject);
    tab_hint(tab, redis);
    return tab;
}

static void write_ended(void *arg)
{
    struct tab *tab = arg;
    usage_touch(&tab->subject);
    tab_unref(tab);
}

static void sum_changed(void *arg, const json_t *notice)
{
    struct usage **found = tfind(record_string(notice, "user"), &usages, id_compare);
    if (!found || strcmp(record_string(notice, "node"), store_node()) == 0)
        return;
    (*found)->read_at = 0;
    usage_read(*found, NULL, NULL);
}

void usages_open(void)
{
    static struct bus_listener listener;
    bus_listen(&listener, TOPIC, sum_changed, NULL);
    write_watcher = (struct write_watcher){ subject_of_key, write_begins, write_ended };
}
