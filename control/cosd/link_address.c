#include "cosd/link_address.h"

#include <stdlib.h>
#include <sys/un.h>
#include <uv.h>

#include "base/span.h"

static socklen_t parse_path(struct span path, struct sockaddr_un *address)
{
    if (!path.len || path.len >= sizeof address->sun_path)
        return 0;
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    memcpy(address->sun_path, path.data, path.len);
    return sizeof *address;
}

socklen_t link_address_parse(const char *text, struct sockaddr_storage *address)
{
    struct span path = span_of(text);
    if (span_take_prefix(&path, "unix:"))
        return parse_path(path, (struct sockaddr_un *)address);
    const char *colon = strrchr(text, ':');
    uint64_t port;
    if (!colon || !span_to_u64(span_of(colon + 1), &port) || !port || port > UINT16_MAX)
        return 0;
    size_t len = (size_t)(colon - text);
    bool ipv6 = len > 2 && text[0] == '[' && text[len - 1] == ']';
    char *host = span_dup(ipv6 ? (struct span){ text + 1, len - 2 } : (struct span){ text, len });
    int error = ipv6 ? uv_ip6_addr(host, (int)port, (struct sockaddr_in6 *)address)
                     : uv_ip4_addr(host, (int)port, (struct sockaddr_in *)address);
    free(host);
    return error ? 0 : sizeof *address;
}

bool link_address_is_tcp(const char *text)
{
    struct sockaddr_storage address;
    return link_address_parse(text, &address) && address.ss_family != AF_UNIX;
}

bool link_address_is_wildcard(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET6)
        return IN6_IS_ADDR_UNSPECIFIED(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return address->ss_family == AF_INET &&
           ((const struct sockaddr_in *)address)->sin_addr.s_addr == htonl(INADDR_ANY);
}
