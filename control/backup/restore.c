#include "backup/restore.h"

#include <stdlib.h>

#include "backup/job.h"
#include "backup/names.h"
#include "backup/target.h"
#include "store/admin/audit.h"
#include "store/redis/room.h"
#include "store/storage/commit.h"

static struct {
    struct restoration common;
    json_t *header;              /* once the file has been checked */
    const struct target *target; /* once it is being applied */
    json_t *gadgets;             /* an object of those that it will restore */
    uint64_t unit_bytes, largest;
    bool finished;
} restore;

void restore_cleanup(void)
{
    if (restore.target)
        restore.target->cleanup();
    reader_free(&restore.common.reader);
    revival_free(&restore.common.revival);
    json_decref(restore.common.tally);
    json_decref(restore.common.entry);
    json_decref(restore.header);
    json_decref(restore.gadgets);
    memset(&restore, 0, sizeof restore);
}

void restore_start(const char *gadget, bool force)
{
    id_copy(restore.common.gadget, gadget ? gadget : "");
    restore.common.force = force;
    restore.gadgets = json_object();
    job_answer(NULL);
}

void restore_add_values(struct query *query, const struct record_reader *reader, const char *name)
{
    struct span items = reader->values, first, second;
    query_add(query, "%s %P%s", reader->type->write, name);
    while (span_take_item(&items, &first)) {
        if (!reader->type->paired || !span_take_item(&items, &second))
            query_extend(query, "%b", first);
        else if (strcmp(reader->type->name, "zset") == 0)
            query_extend(query, "%b %b", second, first);
        else
            query_extend(query, "%b %b", first, second);
    }
}

/* A store's values can be empty, so its writes say whether they delete. All its fields are keys. */
void restore_add_changes(struct query *query, const struct record_reader *reader, const char *data,
                         const char *index)
{
    bool of_store = !tag_gadget(reader->tag);
    struct span writes = reader->values;
    for (struct write write; write_take(&writes, &write);) {
        if (!of_store && !write.field.len) {
            query_add(query, "UNLINK %P%s %P%s", data, index);
            continue;
        }
        bool deletes = of_store ? write.old_len : !write.value.len;
        query_add(query, deletes ? "HDEL %P%s %b" : "HSET %P%s %b %b", data, write.field,
                  write.value);
        if (of_store || *write.field.data == 'k')
            query_add(query, deletes ? "ZREM %P%s %b" : "ZADD %P%s 0 %b", index, write.field);
    }
}

void restore_add_removal(struct query *query, json_t *names, const char *epoch)
{
    const char *name;
    const json_t *each;
    if (json_object_size(names))
        query_add(query, "UNLINK");
    json_object_foreach (names, name, each) {
        char *key = name_resolve(name, epoch);
        query_extend(query, "%P%s", key);
        free(key);
    }
}

static void weigh_record(const struct record_reader *reader)
{
    enum { ITEM_OVERHEAD = 40 };
    struct span items = reader->values, item;
    while (reader->last == RECORD_VALUES && span_take_item(&items, &item))
        restore.unit_bytes += item.len + item.len / 4 + ITEM_OVERHEAD;
    /* Redis holds a command twice for a moment. */
    if (reader->last == RECORD_VALUES && reader->values.len > restore.largest) {
        restore.common.bytes += (reader->values.len - restore.largest) * 5 / 4;
        restore.largest = reader->values.len;
    }
    if (reader->last == RECORD_UNIT)
        restore.unit_bytes = 0;
    if (reader->last == RECORD_COMMIT)
        restore.common.bytes += restore.unit_bytes;
}

/* False, with a fault, if the record cannot be right. */
static bool take_record(struct query *query, struct fault *fault)
{
    struct restoration *common = &restore.common;
    const struct record_reader *reader = &common->reader;
    if (reader->last == RECORD_PREAMBLE && restore.header &&
        !json_equal(reader->header, restore.header)) {
        fault_set(fault, FAULT_INVALID, "The backup is not the one that was checked.");
        return false;
    }
    if (reader->last == RECORD_PREAMBLE && !*common->gadget)
        id_copy(common->gadget, record_string(reader->header, "gadget"));
    if (reader->last == RECORD_PREAMBLE || reader->last == RECORD_END)
        return true;
    const char *gadget = tag_gadget(reader->tag);
    if (*common->gadget && (!gadget || strcmp(gadget, common->gadget) != 0))
        return true;

    if (!restore.header)
        weigh_record(reader);
    if (gadget && reader->last == RECORD_UNIT)
        revival_begin(&common->revival, gadget);
    if (gadget && reader->last == RECORD_DISCARD)
        revival_free(&common->revival);
    if (gadget && reader->last == RECORD_CHANGES)
        revival_see_changes(&common->revival, reader->values);
    if (gadget && reader->last == RECORD_VALUES && revival_take(&common->revival, reader))
        return true;
    if (gadget && reader->last == RECORD_COMMIT) {
        if (!revival_is_whole(&common->revival)) {
            fault_set(fault, FAULT_INVALID, "The backup has only a part of gadget %s.", gadget);
            return false;
        }
        json_object_set_new(restore.gadgets, gadget, json_true());
    }
    if (restore.target)
        restore.target->apply(query);
    return true;
}

static void write_answered(redisReply **replies)
{
    job_answer(NULL);
}

void restore_write(struct span bytes)
{
    struct record_reader *reader = &restore.common.reader;
    struct query query = { 0 };
    struct fault fault;
    enum reader_status status;
    /* The others go on meanwhile, and must not find Redis full. */
    const char *refusal = restore.target == &target_gadget ? room_take(bytes.len) : NULL;
    if (refusal) {
        job_fail(FAULT(FAULT_LIMIT, "%s", refusal));
        return;
    }
    buf_put_span(&reader->in, bytes);
    while ((status = reader_next(reader, &fault)) == READER_GOT && take_record(&query, &fault))
        continue;
    if (status == READER_MORE && query.commands) {
        job_send(&query, write_answered);
    } else if (status == READER_MORE) {
        job_answer(NULL);
    } else {
        buf_free(&query.text);
        buf_free(&query.words);
        job_fail(&fault);
    }
}

static bool is_in_turn(bool in_turn)
{
    if (!in_turn)
        job_fail(FAULT(FAULT_INVALID, "The steps of the restore are out of order."));
    return in_turn;
}

static bool is_whole(void)
{
    struct fault fault;
    const char *gadget = restore.common.gadget;
    if (!reader_is_whole(&restore.common.reader, &fault))
        job_fail(&fault);
    else if (*gadget && !json_object_size(restore.gadgets))
        job_fail(FAULT(FAULT_NOT_FOUND, "The backup has no gadget %s.", gadget));
    else
        return true;
    return false;
}

void restore_check(void)
{
    struct restoration *common = &restore.common;
    if (!is_in_turn(!restore.header) || !is_whole())
        return;
    const char *gadget = *common->gadget ? common->gadget : NULL;
    json_int_t created = record_integer(common->reader.header, "created");
    json_int_t count = (json_int_t)json_object_size(restore.gadgets);
    restore.header = json_incref(common->reader.header);
    reader_free(&common->reader);
    common->tally = json_pack("{sIsisi}", "gadgets", count, "actions", 0, "rules", 0);
    common->entry = json_pack("{sssbss*sI}", "event", "backup.restore", "operator", true, "gadget",
                              gadget, "made", created);
    job_answer(json_pack("{sIsIss*}", "created", created, "gadgets", count, "gadget", gadget));
}

void restore_prepare(void)
{
    if (!is_in_turn(restore.header && !restore.target && !restore.common.reader.digest))
        return;
    restore.target = *restore.common.gadget ? &target_gadget : &target_everything;
    restore.target->prepare(&restore.common);
}

void restore_finish(void)
{
    if (!is_in_turn(restore.target && !restore.finished) || !is_whole())
        return;
    restore.finished = true;
    restore.target->finish();
}
