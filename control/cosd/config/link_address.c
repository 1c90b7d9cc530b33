#include "cosd/config/link_address.h"

#include <stdlib.h>
#include <uv.h>

#include "base/span.h"

bool link_address_parse(const char *text, struct sockaddr_storage *address)
{
    const char *colon = strrchr(text, ':');
    uint64_t port;
    if (!colon || !span_to_u64(span_of(colon + 1), &port) || !port || port > UINT16_MAX)
        return false;
    size_t len = (size_t)(colon - text);
    bool ipv6 = len > 2 && text[0] == '[' && text[len - 1] == ']';
    char *host = span_dup(ipv6 ? (struct span){ text + 1, len - 2 } : (struct span){ text, len });
    int error = ipv6 ? uv_ip6_addr(host, (int)port, (struct sockaddr_in6 *)address)
                     : uv_ip4_addr(host, (int)port, (struct sockaddr_in *)address);
    free(host);
    return !error;
}

bool link_address_is_tcp(const char *text)
{
    return link_address_parse(text, &(struct sockaddr_storage){ 0 });
}

bool link_address_is_wildcard(const char *text)
{
    struct sockaddr_storage address = { 0 };
    if (!link_address_parse(text, &address))
        return false;
    if (address.ss_family == AF_INET6)
        return IN6_IS_ADDR_UNSPECIFIED(&((const struct sockaddr_in6 *)&address)->sin6_addr);
    return ((const struct sockaddr_in *)&address)->sin_addr.s_addr == htonl(INADDR_ANY);
}
