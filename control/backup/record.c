#include "backup/record.h"

#include <openssl/evp.h>
#include <stdlib.h>

#include "backup/names.h"
#include "store/redis/keys.h"
#include "store/redis/query.h"
#include "store/storage/commit.h"

#define MAGIC "ngx_cos backup\n"

enum { RECORD_MAX = 256 * 1024 * 1024, DIGEST_SIZE = 32, RECORD_HEAD_SIZE = 5 };

const struct key_type *key_type_find(struct span name)
{
    static const struct key_type types[] = {
        { "string", NULL, "SET", false },  { "list", NULL, "RPUSH", false },
        { "set", "SSCAN", "SADD", false }, { "hash", "HSCAN", "HSET", true },
        { "zset", "ZSCAN", "ZADD", true },
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (span_is(name, types[i].name))
            return &types[i];
    return NULL;
}

static EVP_MD_CTX *digest_new(void)
{
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    if (!digest || !EVP_DigestInit_ex(digest, EVP_sha256(), NULL))
        abort();
    return digest;
}

static void digest_add(EVP_MD_CTX *digest, const char *bytes, size_t len)
{
    if (!EVP_DigestUpdate(digest, bytes, len))
        abort();
}

static struct span digest_finish(EVP_MD_CTX *digest, char out[DIGEST_SIZE])
{
    if (!EVP_DigestFinal_ex(digest, (unsigned char *)out, NULL))
        abort();
    return (struct span){ out, DIGEST_SIZE };
}

void writer_put(struct record_writer *writer, enum record_kind kind, struct span payload)
{
    size_t start = writer->out.len;
    buf_put_char(&writer->out, (char)kind);
    buf_put_item(&writer->out, payload);
    if (kind != RECORD_END)
        digest_add(writer->digest, writer->out.data + start, writer->out.len - start);
}

void writer_begin(struct record_writer *writer, json_t *header)
{
    writer->digest = digest_new();
    buf_put_text(&writer->out, MAGIC);
    json_object_set_new(header, "format", json_integer(STORE_FORMAT));
    char *text = record_text(header);
    writer_put(writer, RECORD_PREAMBLE, span_of(text));
    free(text);
    json_decref(header);
}

void writer_put_key(struct record_writer *writer, const char *name, const struct key_type *type,
                    int64_t expires)
{
    struct buf payload = { 0 }, time = { 0 };
    buf_put_decimal(&time, expires);
    buf_put_item(&payload, span_of(name));
    buf_put_item(&payload, span_of(type->name));
    buf_put_item(&payload, buf_span(&time));
    writer_put(writer, RECORD_KEY, buf_span(&payload));
    buf_free(&payload);
    buf_free(&time);
}

void writer_put_changes(struct record_writer *writer, const char *name, struct span writes)
{
    struct buf payload = { 0 };
    buf_put_item(&payload, span_of(name));
    buf_put_span(&payload, writes);
    writer_put(writer, RECORD_CHANGES, buf_span(&payload));
    buf_free(&payload);
}

void writer_end(struct record_writer *writer)
{
    writer_put(writer, RECORD_END, digest_finish(writer->digest, (char[DIGEST_SIZE]){ 0 }));
}

void writer_free(struct record_writer *writer)
{
    buf_free(&writer->out);
    EVP_MD_CTX_free(writer->digest);
    writer->digest = NULL;
}

static bool may_follow(enum record_kind last, uint8_t kind)
{
    bool in_key = last == RECORD_KEY || last == RECORD_VALUES || last == RECORD_CHANGES;
    switch (kind) {
    case RECORD_PREAMBLE:
        return !last;
    case RECORD_UNIT:
    case RECORD_END:
        return last == RECORD_PREAMBLE || last == RECORD_COMMIT || last == RECORD_DISCARD;
    case RECORD_KEY:
    case RECORD_CHANGES:
    case RECORD_COMMIT:
    case RECORD_DISCARD:
        return in_key || last == RECORD_UNIT;
    default:
        return kind == RECORD_VALUES && in_key;
    }
}

static bool take_text(char **place, struct span text)
{
    free(*place);
    *place = span_dup(text);
    return strlen(*place) == text.len;
}

static bool take_key(struct record_reader *reader, struct span payload)
{
    struct span name, type, time;
    uint64_t expires;
    if (!span_take_item(&payload, &name) || !span_take_item(&payload, &type) ||
        !span_take_item(&payload, &time) || !span_to_u64(time, &expires) || expires > INT64_MAX ||
        !take_text(&reader->key, name))
        return false;
    reader->expires = (int64_t)expires;
    reader->type = key_type_find(type);
    return reader->type && span_is(name_tag(name), reader->tag) && !name_is_transient(name);
}

static bool take_values(struct record_reader *reader, struct span payload)
{
    size_t count = 0;
    reader->values = payload;
    for (struct span item; span_take_item(&payload, &item);)
        count++;
    if (strcmp(reader->type->name, "string") == 0)
        return !payload.len && count == 1 && reader->last == RECORD_KEY;
    return !payload.len && count && !(reader->type->paired && count % 2);
}

static bool take_changes(struct record_reader *reader, struct span payload)
{
    struct span name;
    if (!span_take_item(&payload, &name) || !take_text(&reader->changed, name))
        return false;
    reader->values = payload;
    for (struct write write; payload.len;)
        if (!write_take(&payload, &write))
            return false;
    return name_is_data(reader->changed) && span_is(name_tag(name), reader->tag);
}

static bool take_payload(struct record_reader *reader, uint8_t kind, struct span payload)
{
    switch (kind) {
    case RECORD_PREAMBLE:
        reader->header = json_loadb(payload.data, payload.len, 0, NULL);
        return record_integer(reader->header, "format") > 0;
    case RECORD_UNIT:
        reader->type = NULL;
        return take_text(&reader->tag, payload);
    case RECORD_KEY:
        return take_key(reader, payload);
    case RECORD_VALUES:
        return reader->type && take_values(reader, payload);
    case RECORD_CHANGES:
        return take_changes(reader, payload);
    case RECORD_END:
        return span_equal(payload, digest_finish(reader->digest, (char[DIGEST_SIZE]){ 0 }));
    default:
        return !payload.len;
    }
}

static enum reader_status refuse(struct fault *fault, const char *message)
{
    fault_set(fault, FAULT_INVALID, "%s", message);
    return READER_BAD;
}

enum reader_status reader_next(struct record_reader *reader, struct fault *fault)
{
    struct span in = buf_span(&reader->in), payload;
    if (!reader->digest) {
        if (in.len < strlen(MAGIC))
            return READER_MORE;
        if (!span_take_prefix(&in, MAGIC))
            return refuse(fault, "The file is not a backup of ngx_cos.");
        buf_consume(&reader->in, strlen(MAGIC));
        reader->digest = digest_new();
    }
    uint8_t kind;
    uint32_t len;
    if (!span_take_u8(&in, &kind) || !span_take_u32(&in, &len))
        return READER_MORE;
    if (len > RECORD_MAX || !may_follow(reader->last, kind))
        return refuse(fault, "The backup is damaged: a record is out of place.");
    if (!span_take(&in, len, &payload))
        return READER_MORE;
    if (kind != RECORD_END)
        digest_add(reader->digest, reader->in.data, RECORD_HEAD_SIZE + len);
    if (!take_payload(reader, kind, payload))
        return refuse(fault, kind == RECORD_END ? "The backup is damaged: its checksum is wrong."
                                                : "The backup is damaged: a record is malformed.");
    buf_consume(&reader->in, RECORD_HEAD_SIZE + len);
    reader->last = kind;
    long long format = record_integer(reader->header, "format");
    if (format == STORE_FORMAT)
        return READER_GOT;
    fault_set(fault, FAULT_INVALID,
              "The backup has format %lld, and this version knows only format %d. Upgrade cosd.",
              format, STORE_FORMAT);
    return READER_BAD;
}

bool reader_is_whole(const struct record_reader *reader, struct fault *fault)
{
    if (!reader->digest)
        refuse(fault, "The file is not a backup of ngx_cos.");
    else if (reader->last != RECORD_END)
        refuse(fault, "The backup is truncated.");
    else if (reader->in.len)
        refuse(fault, "The backup is damaged: it goes on after its end.");
    return reader->last == RECORD_END && !reader->in.len;
}

void reader_free(struct record_reader *reader)
{
    buf_free(&reader->in);
    EVP_MD_CTX_free(reader->digest);
    json_decref(reader->header);
    free(reader->tag);
    free(reader->key);
    free(reader->changed);
    *reader = (struct record_reader){ 0 };
}
