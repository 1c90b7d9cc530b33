#include "store/redis/query.h"

#include <stdlib.h>

#include "rpc/json.h"

const char *query_prefix = "";
struct write_watcher write_watcher;

enum { WORD_PIECES_MAX = 12 };

static void put_header(struct buf *out, char type, size_t count)
{
    buf_put_char(out, type);
    buf_put_decimal(out, (int64_t)count);
    buf_put_text(out, "\r\n");
}

static void end_command(struct query *query)
{
    if (!query->word_count)
        return;
    put_header(&query->text, '*', query->word_count);
    buf_put_span(&query->text, buf_span(&query->words));
    query->words.len = query->word_count = 0;
}

/* Takes literal text or one conversion from the front of `format`. A word has one %d at most. */
static struct span take_piece(const char **format, va_list *args, struct buf *number)
{
    struct span literal = { *format, strcspn(*format, "% ") };
    *format += literal.len ? literal.len : 2;
    if (literal.len)
        return literal;
    switch (literal.data[1]) {
    case 'P':
        return span_of(query_prefix);
    case 's':
        return span_of(va_arg(*args, const char *));
    case 'b':
        return va_arg(*args, struct span);
    case 'd':
        number->len = 0;
        buf_put_decimal(number, va_arg(*args, int64_t));
        return buf_span(number);
    default:
        abort();
    }
}

static void watch_key(struct query *query, struct span key)
{
    if (write_watcher.matches && !*query->written.id && span_take_prefix(&key, query_prefix))
        write_watcher.matches(key, &query->written);
}

static void put_words(struct query *query, const char *format, va_list *args)
{
    struct buf number = { 0 };
    for (; *format; format += *format == ' ') {
        struct span pieces[WORD_PIECES_MAX];
        size_t count = 0, len = 0;
        for (; *format && *format != ' ' && count < COUNT_OF(pieces); count++) {
            pieces[count] = take_piece(&format, args, &number);
            len += pieces[count].len;
        }
        put_header(&query->words, '$', len);
        for (size_t i = 0; i < count; i++)
            buf_put_span(&query->words, pieces[i]);
        if (query->word_count == 1 && query->last_writes)
            watch_key(query, (struct span){ query->words.data + query->words.len - len, len });
        buf_put_text(&query->words, "\r\n");
        query->word_count++;
    }
    buf_free(&number);
}

/* One that is missing here only makes its query wait for the replicas without need. */
static bool is_read(const char *format)
{
    static const char reads[] = " GET HEXISTS HMGET HSTRLEN HGET HGETALL HKEYS HVALS HLEN MGET"
                                " EXISTS LRANGE LLEN LINDEX SMEMBERS SISMEMBER SCARD ZRANGE ZCARD"
                                " ZSCORE ZRANGEBYLEX ZREVRANGEBYLEX ZRANGEBYSCORE ZREVRANGE SCAN"
                                " HSCAN SSCAN ZSCAN TYPE PTTL MULTI EXEC WATCH UNWATCH PING INFO"
                                " PUBLISH SUBSCRIBE XRANGE XREVRANGE STRLEN ZLEXCOUNT MEMORY"
                                " ZCOUNT ZREVRANGEBYSCORE ";
    size_t len = strcspn(format, " ");
    for (const char *at = reads + 1; *at; at = strchr(at, ' ') + 1)
        if (strncmp(at, format, len) == 0 && at[len] == ' ')
            return true;
    return false;
}

void query_add(struct query *query, const char *format, ...)
{
    end_command(query);
    query->commands++;
    query->last_writes = !is_read(format);
    query->writes |= query->last_writes;
    va_list args;
    va_start(args, format);
    put_words(query, format, &args);
    va_end(args);
}

void query_extend(struct query *query, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    put_words(query, format, &args);
    va_end(args);
}

void query_begin_transaction(struct query *query)
{
    query->transaction = true;
    query->before_multi = query->commands;
    query_add(query, "MULTI");
    query->multi_at = query->text.len;
}

void query_drop_transaction(struct query *query)
{
    const size_t len = strlen("*1\r\n$5\r\nMULTI\r\n");
    if (!query->transaction || query->writes)
        return;
    end_command(query);
    char *multi = query->text.data + query->multi_at;
    query->text.len -= len;
    memmove(multi, multi + len, query->text.len - query->multi_at);
    query->transaction = false;
    query->commands--;
}

void query_seal(struct query *query)
{
    if (query->transaction)
        query_add(query, "EXEC");
    end_command(query);
    buf_free(&query->words);
}

struct span reply_span(const redisReply *reply)
{
    return reply->type == REDIS_REPLY_STRING ? (struct span){ reply->str, reply->len } : SPAN("");
}

json_t *reply_record(const redisReply *reply)
{
    json_t *record = value_parse(reply_span(reply));
    if (json_is_object(record))
        return record;
    json_decref(record);
    return NULL;
}

json_t *replies_record(redisReply **replies)
{
    return reply_record(replies[0]);
}

json_t *reply_sorted_records(const redisReply *reply, const char *member, bool descending)
{
    json_t *records = json_array();
    int sign = descending ? -1 : 1;
    for (size_t i = 0; i < reply->elements; i++) {
        json_t *record = reply_record(reply->element[i]);
        size_t at = json_array_size(records);
        while (at && sign * record_integer(json_array_get(records, at - 1), member) >
                         sign * record_integer(record, member))
            at--;
        json_array_insert_new(records, at, record);
    }
    return records;
}

json_t *reply_hash(const redisReply *reply)
{
    json_t *hash = json_object();
    for (size_t i = 0; i + 1 < reply->elements; i += 2) {
        struct span value = reply_span(reply->element[i + 1]);
        json_object_set_new(hash, reply_span(reply->element[i]).data,
                            json_stringn_nocheck(value.data, value.len));
    }
    return hash;
}

json_t *reply_strings(const redisReply *reply)
{
    json_t *strings = json_array();
    for (size_t i = 0; i < reply->elements; i++) {
        struct span text = reply_span(reply->element[i]);
        json_array_append_new(strings, json_stringn_nocheck(text.data, text.len));
    }
    return strings;
}

json_t *replies_strings(redisReply **replies)
{
    return reply_strings(replies[0]);
}

char *record_text(const json_t *record)
{
    struct buf text = { 0 };
    value_print(&text, record);
    buf_put_char(&text, '\0');
    return text.data;
}

const char *record_string(const json_t *record, const char *name)
{
    const char *text = json_string_value(json_object_get(record, name));
    return text ? text : "";
}

int64_t record_integer(const json_t *record, const char *name)
{
    return json_integer_value(json_object_get(record, name));
}
