#include <ctype.h>
#include <stdlib.h>
#include <sys/un.h>

#include "store/redis.h"

/* Takes what follows the last `separator` from the back of `in`. */
static bool take_tail(struct span *in, char separator, struct span *tail)
{
    const char *at = memrchr(in->data, separator, in->len);
    if (!at)
        return false;
    *tail = (struct span){ at + 1, (size_t)(in->data + in->len - at - 1) };
    in->len = (size_t)(at - in->data);
    return true;
}

/* NULL for empty text. */
static char *percent_decode(struct span text)
{
    char *decoded = text.len ? span_dup(text) : NULL, *to = decoded;
    for (const char *at = decoded; at && *at; at++) {
        if (at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *to++ = (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
            at += 2;
        } else {
            *to++ = *at;
        }
    }
    if (to)
        *to = '\0';
    return decoded;
}

static bool parse_server(struct span server, struct redis_address *address)
{
    struct span database = SPAN(""), port = SPAN("6379");
    uint64_t number;
    if (take_tail(&server, '/', &database) && database.len && !span_to_u64(database, &number))
        return false;
    if (server.len && server.data[server.len - 1] != ']')
        take_tail(&server, ':', &port);
    if (span_take_prefix(&server, "[") && server.len && server.data[--server.len] != ']')
        return false;
    if (!server.len || !span_to_u64(port, &number) || number == 0 || number > UINT16_MAX)
        return false;
    address->host = span_dup(server);
    address->port = span_dup(port);
    address->database = percent_decode(database);
    return true;
}

bool redis_parse_address(const char *text, struct redis_address *address)
{
    struct span rest = span_of(text), server;
    *address = (struct redis_address){ 0 };
    if (span_take_prefix(&rest, "unix:")) {
        if (!rest.len || rest.len >= sizeof((struct sockaddr_un){ 0 }.sun_path))
            return false;
        address->path = span_dup(rest);
        return true;
    }
    if (!span_take_prefix(&rest, "redis://"))
        return false;
    if (!take_tail(&rest, '@', &server))
        return parse_server(rest, address);
    const char *colon = memchr(rest.data, ':', rest.len);
    if (!colon || !parse_server(server, address))
        return false;
    size_t user_len = (size_t)(colon - rest.data);
    address->user = percent_decode((struct span){ rest.data, user_len });
    address->password = percent_decode((struct span){ colon + 1, rest.len - user_len - 1 });
    return true;
}
