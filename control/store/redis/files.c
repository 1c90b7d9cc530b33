#include "store/redis/files.h"

#include "op/aside.h"
#include "rpc/json.h"

#define KEY_STAGED_FILES "%P{%s}:staged:%s:0"

enum { STAGED_MS = 10 * 60 * 1000 };

static void extend_with_key(struct query *query, const struct files_key *key)
{
    query_extend(query, key->format, key->first, key->second, key->number);
}

static void add_command(struct query *query, const char *command, const struct files_key *key)
{
    query_add(query, command);
    extend_with_key(query, key);
}

bool file_is_chosen(const struct file_choice *choice, const char *name)
{
    return choice->wants ? choice->wants(name) || json_object_get(choice->names, name)
                         : !choice->names || json_object_get(choice->names, name);
}

size_t file_size(const json_t *file)
{
    return json_is_integer(file) ? (size_t)json_integer_value(file) : json_string_length(file);
}

json_t *files_take_piece(json_t *files, void **next)
{
    json_t *piece = json_object();
    for (size_t bytes = 0; *next; *next = json_object_iter_next(files, *next)) {
        json_t *file = json_object_iter_value(*next);
        bytes += file_size(file);
        if (bytes > BULK_BYTES && json_object_size(piece))
            break;
        json_object_set(piece, json_object_iter_key(*next), file);
    }
    return piece;
}

/* A reading, or a staging. */
struct transfer {
    OP_HEADER;
    struct files_key key;
    struct file_choice choice;
    json_t *files, *moving, *piece;
    void *next; /* in `moving` */
    const struct files_key *base;
};

static json_t *to_texts(redisReply **replies)
{
    json_t *texts = json_array();
    for (size_t i = 0; i < replies[0]->elements; i++) {
        const redisReply *text = replies[0]->element[i];
        json_array_append_new(texts, text->type == REDIS_REPLY_STRING
                                         ? json_stringn_nocheck(text->str, text->len)
                                         : json_null());
    }
    return texts;
}

static void read_next(void *arg, const struct fault *fault, json_t *texts)
{
    struct transfer *op = arg;
    const char *name;
    json_t *file;
    size_t i = 0, bytes = 0;
    json_object_foreach (fault ? NULL : op->piece, name, file) {
        json_t *text = json_array_get(texts, i++);
        if (json_is_string(text))
            json_object_set(op->files, name, text);
        else
            json_object_del(op->files, name);
    }
    if (fault || !op->next) {
        value_op_finish(op, fault, op->files);
        return;
    }
    struct query query = { 0 };
    op->piece = pool_take(op->pool, files_take_piece(op->moving, &op->next));
    add_command(&query, "HMGET", &op->key);
    json_object_foreach (op->piece, name, file) {
        query_extend(&query, "%s", name);
        bytes += file_size(file);
    }
    bulk_ask(&query, bytes, to_texts, read_next, op);
}

static void read_got_sizes(void *arg, const struct fault *fault, redisReply **replies)
{
    struct transfer *op = arg;
    const char *name;
    json_t *size;
    json_object_foreach (fault ? NULL : op->files, name, size) {
        json_integer_set(size, (*replies++)->integer);
        if (file_is_chosen(&op->choice, name))
            json_object_set(op->moving, name, size);
    }
    op->next = json_object_iter(op->moving);
    read_next(op, fault, NULL);
}

static void read_got_names(void *arg, const struct fault *fault, redisReply **replies)
{
    struct transfer *op = arg;
    struct query query = { 0 };
    for (size_t i = 0; !fault && i < replies[0]->elements; i++) {
        const char *name = reply_span(replies[0]->element[i]).data;
        if ((!op->choice.sizes && !file_is_chosen(&op->choice, name)) ||
            json_object_get(op->files, name) ||
            json_object_set_new(op->files, name, json_integer(0)) != 0)
            continue;
        add_command(&query, "HSTRLEN", &op->key);
        query_extend(&query, "%s", name);
    }
    if (query.commands)
        store_send(&query, read_got_sizes, op);
    else
        read_next(op, fault, NULL);
}

void files_read(const struct files_key *key, const struct file_choice *choice, value_cb *done,
                void *arg)
{
    struct transfer *op = value_op_new(sizeof *op, done, arg);
    op->key = *key;
    op->choice = *choice;
    op->files = pool_take(op->pool, json_object());
    op->moving = pool_take(op->pool, json_object());
    struct query query = { 0 };
    add_command(&query, "HKEYS", key);
    store_send(&query, read_got_names, op);
}

static void add_changes(struct query *query, json_t *changes, const struct files_key *key)
{
    const char *name;
    const json_t *file;
    json_object_foreach (changes, name, file) {
        add_command(query, json_is_null(file) ? "HDEL" : "HSET", key);
        query_extend(query, json_is_null(file) ? "%s" : "%s %b", name, value_span(file));
    }
}

static void stage_build(struct query *query, void *arg)
{
    const struct transfer *op = arg;
    query_begin_transaction(query);
    if (op->base) {
        add_command(query, "COPY", op->base);
        extend_with_key(query, &op->key);
    }
    add_changes(query, op->piece, &op->key);
    add_command(query, "PEXPIRE", &op->key);
    query_extend(query, "%d", (int64_t)STAGED_MS);
}

static void stage_next(void *arg, const struct fault *fault, json_t *value)
{
    struct transfer *op = arg;
    if (fault || !op->next) {
        op_end(op, fault);
        return;
    }
    op->base = op->piece ? NULL : op->base;
    op->piece =
        pool_take(op->pool, op->base ? json_object() : files_take_piece(op->moving, &op->next));
    bulk_write(NULL, value_size(op->piece), stage_build, stage_next, op);
}

void files_stage(struct pool *pool, struct files_change *change, const char *tag,
                 const struct files_key *base, value_cb *done, void *arg)
{
    struct transfer *op = value_op_new(sizeof *op, done, arg);
    if (value_size(change->changes) >= ASIDE_BYTES) {
        op->key = change->staged = (struct files_key){ KEY_STAGED_FILES, pool_text(pool, tag),
                                                       id_new(pool, EPOCH_SIZE), 0 };
        op->base = base ? pool_copy(op->pool, base, sizeof *base) : NULL;
        op->moving = change->changes;
        op->next = json_object_iter(op->moving);
    }
    stage_next(op, NULL, NULL);
}

void files_add_check(struct query *query, const struct files_change *change)
{
    if (!change->staged.format)
        return;
    add_command(query, "WATCH", &change->staged);
    add_command(query, "HLEN", &change->staged);
}

const struct fault *files_check(const struct files_change *change, redisReply **replies)
{
    static const struct fault lost = {
        .code = FAULT_UNAVAILABLE,
        .message = "Redis lost some of the files on their way in, so nothing was saved. Try again."
    };
    return change->staged.format && (size_t)replies[1]->integer != change->count ? &lost : NULL;
}

void files_add_commit(struct query *query, const struct files_change *change,
                      const struct files_key *key)
{
    if (!change->staged.format) {
        add_changes(query, change->changes, key);
        return;
    }
    add_command(query, "UNLINK", key);
    add_command(query, "RENAME", &change->staged);
    extend_with_key(query, key);
    add_command(query, "PERSIST", key);
}

void files_abandon(const struct files_change *change)
{
    if (!change->staged.format)
        return;
    struct query query = { 0 };
    add_command(&query, "UNLINK", &change->staged);
    store_send(&query, NULL, NULL);
}
