/* The requests that an actor waits for: reads, and the blocks that it has no memory for. */
#include "base/cost.h"
#include "store/redis/keys.h"
#include "store/storage/parts.h"

enum {
    BLOCK_COST = STORE_BLOCK_SIZE + PAGE_OVERHEAD,
    BLOCK_NAME_MAX = 10,
    SMALL_GADGET_BYTES = 64 * 1024,
    ANSWER_BYTES = 4 * 1024 * 1024, /* unless it is one value */
};

struct range {
    struct span start, end;
    uint32_t limit, reverse;
};

static bool range_parse(struct span in, struct range *range)
{
    return span_take_item(&in, &range->start) && span_take_item(&in, &range->end) &&
           span_take_u32(&in, &range->limit) && span_take_u32(&in, &range->reverse) && !in.len &&
           range->limit <= STORE_BATCH_MAX;
}

static void reader_answer(struct storage *storage, const redisReply *values)
{
    struct reader *reader = &storage->reader;
    struct buf items = { 0 };
    for (size_t i = 0; i < values->elements; i++)
        buf_put_item(&items, reply_span(values->element[i]));
    reader->type = 0;
    reader->last_size = items.len / (values->elements ? values->elements : 1);
    buf_free(&reader->request);
    storage->events->answer(storage->arg, buf_span(&items));
    buf_free(&items);
}

static void read_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct storage *storage = arg;
    turn_end(&storage->reader.turn);
    if (storage_answered(storage, fault, replies, 1))
        reader_answer(storage, replies[0]);
}

static void fetch_send(struct storage *storage, const char *command)
{
    struct query query = { 0 };
    query_add(&query, command, storage->lease.gadget, storage->lease.epoch);
    struct span in = buf_span(&storage->reader.request), field;
    for (size_t i = 0; i < storage->reader.count && span_take_item(&in, &field); i++)
        query_extend(&query, "%b", field);
    storage_send(storage, &query, read_answered);
}

static void get_measured(void *arg, const struct fault *fault, redisReply **replies)
{
    struct storage *storage = arg;
    struct reader *reader = &storage->reader;
    turn_end(&reader->turn);
    if (!storage_answered(storage, fault, replies, reader->count))
        return;
    size_t count = 0;
    for (reader->weight = 0; count < reader->count; count++) {
        size_t size = sizeof(uint32_t) + (size_t)replies[count]->integer;
        if (count && reader->weight + size > ANSWER_BYTES)
            break;
        reader->weight += size;
    }
    reader->count = count;
    reader->measured = true;
}

/* Asking for the sizes first keeps one small request from making Redis send gigabytes. */
static void get_measure(struct storage *storage)
{
    struct query query = { 0 };
    for (struct span in = buf_span(&storage->reader.request), field; span_take_item(&in, &field);)
        query_add(&query, "HSTRLEN " KEY_DATA " %b", storage->lease.gadget, storage->lease.epoch,
                  field);
    storage_send(storage, &query, get_measured);
}

static void list_send(struct storage *storage)
{
    struct range range = { 0 };
    range_parse(buf_span(&storage->reader.request), &range);
    const char *id = storage->lease.gadget, *epoch = storage->lease.epoch;
    const char *end_mark = range.end.len ? "(" : "+";
    struct query query = { 0 };
    if (range.reverse)
        query_add(&query, "ZREVRANGEBYLEX " KEY_INDEX " %s%b [%b", id, epoch, end_mark, range.end,
                  range.start);
    else
        query_add(&query, "ZRANGEBYLEX " KEY_INDEX " [%b %s%b", id, epoch, range.start, end_mark,
                  range.end);
    query_extend(&query, "LIMIT 0 %d", (int64_t)range.limit);
    storage_send(storage, &query, read_answered);
}

static void spill_answered(void *arg, const struct fault *fault, redisReply **replies)
{
    struct storage *storage = arg;
    turn_end(&storage->reader.turn);
    if (!storage_answered(storage, fault, replies, 2))
        return;
    const char *refusal =
        storage_hold(storage, &storage->reader.spilled, replies[1]->integer * BLOCK_COST);
    if (refusal)
        storage_fail(storage, refusal);
    else
        reader_answer(storage, replies[1]);
}

/* Whether its blocks are stored or dropped, the first one says. */
static void spill_send(struct storage *storage)
{
    const char *id = storage->lease.gadget, *epoch = storage->lease.epoch;
    struct query query = { 0 };
    struct span in = buf_span(&storage->reader.request), name, block;
    for (bool drops = false; span_take_item(&in, &name) && span_take_item(&in, &block);) {
        if (!query.commands) {
            drops = !block.len;
            query_add(&query, "%s " KEY_SPILLED, drops ? "HDEL" : "HSET", id, epoch);
        }
        query_extend(&query, drops ? "%b" : "%b %b", name, block);
    }
    query_add(&query, "HLEN " KEY_SPILLED, id, epoch);
    storage_send(storage, &query, spill_answered);
}

/* One field is fetched unmeasured, which saves a round trip, unless many large ones could come at
 * once. */
static bool could_add_up(const struct storage *storage)
{
    return storage->lease.used > SMALL_GADGET_BYTES && turn_has_company(&storage->reader.turn);
}

static void reader_start(void *arg)
{
    struct storage *storage = arg;
    const struct reader *reader = &storage->reader;
    if (reader->type == FRAME_LIST)
        list_send(storage);
    else if (reader->type == FRAME_SPILL)
        spill_send(storage);
    else if (reader->type == FRAME_UNSPILL)
        fetch_send(storage, "HMGET " KEY_SPILLED);
    else if (!reader->measured && (reader->count > 1 || could_add_up(storage)))
        get_measure(storage);
    else
        fetch_send(storage, "HMGET " KEY_DATA);
}

/* It follows the commits before it on one connection, and so sees them. */
void reader_advance(struct storage *storage)
{
    struct reader *reader = &storage->reader;
    if (reader->type && !reader->turn.share && !storage->writer.waiting)
        turn_ask(&reader->turn, storage->share, WEIGHT_OF_FIELD + reader->weight, reader_start,
                 storage);
}

static bool spill_valid(struct span in)
{
    for (struct span name, block; in.len;)
        if (!span_take_item(&in, &name) || !span_take_item(&in, &block) ||
            name.len > BLOCK_NAME_MAX || block.len > STORE_BLOCK_SIZE)
            return false;
    return true;
}

const char *reader_request(struct storage *storage, const struct frame *frame)
{
    struct reader *reader = &storage->reader;
    struct span in = frame->payload, item;
    struct range range = { 0 };
    size_t count = 0;
    while (frame->type != FRAME_LIST && span_take_item(&in, &item))
        count++;
    if (frame->type == FRAME_LIST ? !range_parse(in, &range)
                                  : in.len || !count || count > STORE_BATCH_MAX)
        return MALFORMED;
    if (frame->type == FRAME_SPILL && !spill_valid(frame->payload))
        return MALFORMED;
    /* What has not been measured is taken to be like the last answer. */
    size_t expected = frame->type == FRAME_UNSPILL ? count * STORE_BLOCK_SIZE
                      : count > 1                  ? count * FIELD_OVERHEAD
                      : range.limit                ? range.limit * FIELD_OVERHEAD
                                                   : reader->last_size;
    reader->type = frame->type;
    reader->count = count;
    reader->weight = frame->payload.len + expected;
    reader->measured = false;
    buf_put_span(&reader->request, frame->payload);
    storage_wake(storage);
    return NULL;
}
