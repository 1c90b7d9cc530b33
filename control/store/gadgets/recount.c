#include "store/gadgets/recount.h"

#include <stdlib.h>

#include "store/gadgets/usage.h"
#include "store/nodes/nodes.h"
#include "store/redis/keys.h"

enum { LOOK_MS = 1000, PAUSE_MS = 10, PAGE_KEYS = 500, BACKLOG_MAX = 256 };

/* A pass reads each set of hints, and then every key's name unless that has been done. */
static const char sets[] = "0123456789abcdef";

static struct {
    const char *set; /* its end stands for the keys */
    char *cursor;
    char run[EPOCH_SIZE];
    size_t nodes;
    unsigned pauses; /* it waits for the backlog, but a busy node always has one */
} pass;
static struct timer timer;

static void pass_step(void *arg);

/* A restore ends every node's run. */
static void pass_consider(void *arg)
{
    bool needed = strcmp(pass.run, store_run()) != 0 || nodes_count() < pass.nodes;
    pass.nodes = nodes_count();
    if (!needed) {
        timer_start(&timer, LOOK_MS, pass_consider, NULL);
        return;
    }
    memcpy(pass.run, store_run(), sizeof pass.run);
    pass.set = sets;
    free(pass.cursor);
    pass.cursor = xstrdup("0");
    pass_step(NULL);
}

static void pass_end(const struct fault *fault)
{
    if (fault)
        *pass.run = '\0';
    timer_start(&timer, LOOK_MS, pass_consider, NULL);
}

static void pass_marked(void *arg, const struct fault *fault, redisReply **replies)
{
    pass_end(fault);
}

/* Touching a subject writes a hint of this node's own, which goes ahead of whatever is sent here.
 */
static void pass_got_page(void *arg, const struct fault *fault, redisReply **replies)
{
    if (fault || (!*pass.set && replies[1]->integer)) {
        pass_end(fault);
        return;
    }
    struct query query = { 0 };
    const redisReply *page = replies[0]->element[1];
    for (size_t i = 0; i < page->elements; i++) {
        struct span key = reply_span(page->element[i]), hint = key;
        struct key_subject subject;
        key.len -= *pass.set && key.len >= EPOCH_SIZE ? EPOCH_SIZE - 1 : 0;
        if ((*pass.set || span_take_prefix(&key, query_prefix)) && subject_of_key(key, &subject) &&
            !usage_adopt(&subject, *pass.set ? key.data + key.len : ""))
            continue;
        if (*pass.set)
            query_add(&query, "SREM " KEY_SIZES_DUE " %b", (struct span){ pass.set, 1 }, hint);
    }
    if (query.commands)
        store_send(&query, NULL, NULL);
    free(pass.cursor);
    pass.cursor = span_dup(reply_span(replies[0]->element[0]));
    bool more = strcmp(pass.cursor, "0") != 0;
    if (more || *pass.set) {
        pass.set += !more;
        timer_start(&timer, page->elements ? PAUSE_MS : 0, pass_step, NULL);
    } else if (strcmp(pass.run, store_run()) == 0) {
        query_add(&query, "SET " KEY_SIZES_COUNTED " 1");
        store_send(&query, pass_marked, NULL);
    } else {
        pass_end(NULL);
    }
}

static void pass_step(void *arg)
{
    struct query query = { 0 };
    if (usage_backlog() > BACKLOG_MAX && pass.pauses++ < LOOK_MS / PAUSE_MS) {
        timer_start(&timer, PAUSE_MS, pass_step, NULL);
        return;
    }
    pass.pauses = 0;
    if (*pass.set) {
        query_add(&query, "SSCAN " KEY_SIZES_DUE " %s COUNT %d", (struct span){ pass.set, 1 },
                  pass.cursor, (int64_t)BACKLOG_MAX);
    } else {
        query_add(&query, "SCAN %s MATCH *}:meta COUNT %d", pass.cursor, (int64_t)PAGE_KEYS);
        query_add(&query, "EXISTS " KEY_SIZES_COUNTED);
    }
    store_send(&query, pass_got_page, NULL);
}

void recount_open(void)
{
    pass_consider(NULL);
}
