#include "store/admin/config.h"

#include "store/admin/audit.h"
#include "store/redis/keys.h"

static json_t *to_config(redisReply **replies)
{
    return reply_hash(replies[0]);
}

void store_get_config(value_cb *done, void *arg)
{
    struct query query = { 0 };
    query_add(&query, "HGETALL " KEY_CONFIG);
    store_ask(&query, to_config, done, arg);
}

void store_update_config(json_t *changes, const json_t *entry, value_cb *done, void *arg)
{
    struct query query = { 0 };
    audit_begin_transaction(&query, "c", "admin", entry);
    const char *name;
    const json_t *value;
    json_object_foreach (changes, name, value) {
        struct span text = { json_string_value(value), json_string_length(value) };
        query_add(&query, text.len ? "HSET " KEY_CONFIG " %s %b" : "HDEL " KEY_CONFIG " %s", name,
                  text);
    }
    store_ask(&query, NULL, done, arg);
}
