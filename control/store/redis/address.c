#include "store/redis/address.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/un.h>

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

/* Takes what precedes the first `separator`, and that too; or else everything. */
static struct span take_head(struct span *in, char separator)
{
    const char *at = memchr(in->data, separator, in->len);
    struct span head = { in->data, at ? (size_t)(at - in->data) : in->len };
    span_take(in, head.len + (at != NULL), &(struct span){ 0 });
    return head;
}

bool address_parse_server(struct span server, struct span port, struct dial_target *target)
{
    uint64_t number;
    if (server.len && server.data[server.len - 1] != ']')
        take_tail(&server, ':', &port);
    if (span_take_prefix(&server, "[") && server.len && server.data[--server.len] != ']')
        return false;
    if (!server.len || memchr(server.data, ',', server.len) || !span_to_u64(port, &number) ||
        number == 0 || number > UINT16_MAX)
        return false;
    target->host = span_dup(server);
    target->port = span_dup(port);
    return true;
}

static bool parse_sentinels(struct span servers, struct redis_address *address)
{
    address->sentinels = xcalloc(SENTINELS_MAX, sizeof *address->sentinels);
    while (servers.len && address->sentinel_count < SENTINELS_MAX) {
        struct redis_address *sentinel = &address->sentinels[address->sentinel_count++];
        sentinel->is_sentinel = true;
        if (!address_parse_server(take_head(&servers, ','), SPAN("26379"), &sentinel->target))
            return false;
    }
    return address->sentinel_count && !servers.len;
}

static bool parse_path(struct span path, struct redis_address *address)
{
    address->target.path = span_dup(path);
    return path.len && path.len < sizeof((struct sockaddr_un){ 0 }.sun_path);
}

bool redis_parse_credentials(struct span text, struct redis_address *address)
{
    if (!memchr(text.data, ':', text.len))
        return false;
    address->user = percent_decode(take_head(&text, ':'));
    address->password = percent_decode(text);
    return true;
}

static bool parse_unix(struct span rest, struct redis_address *address)
{
    struct span url = rest;
    if (!span_take_prefix(&url, "//") || *url.data == '/')
        return parse_path(rest, address);
    return redis_parse_credentials(take_head(&url, '@'), address) && parse_path(url, address);
}

bool redis_parse_address(const char *text, struct redis_address *address)
{
    struct span rest = span_of(text), place;
    *address = (struct redis_address){ 0 };
    if (span_take_prefix(&rest, "unix:"))
        return parse_unix(rest, address);
    if (!span_take_prefix(&rest, "redis"))
        return false;
    address->wants_tls = span_take_prefix(&rest, "s");
    bool watched = span_take_prefix(&rest, "+sentinel");
    if (!span_take_prefix(&rest, "://"))
        return false;
    if (!take_tail(&rest, '@', &place))
        place = rest;
    else if (!redis_parse_credentials(rest, address))
        return false;
    struct span servers = take_head(&place, '/');
    if (watched && !(address->primary_name = percent_decode(take_head(&place, '/'))))
        return false;
    if (place.len && !span_to_u64(place, &(uint64_t){ 0 }))
        return false;
    address->database = percent_decode(place);
    return watched ? parse_sentinels(servers, address)
                   : address_parse_server(servers, SPAN("6379"), &address->target);
}
