#include "outbound/guard.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>

struct range {
    uint8_t start[4];
    unsigned bits;
};

static const struct range special_ipv4[] = {
    { { 0 }, 8 },                 /* this network, and unspecified */
    { { 10 }, 8 },                /* private */
    { { 100, 64 }, 10 },          /* carrier-grade NAT */
    { { 127 }, 8 },               /* loopback */
    { { 168, 63, 129, 16 }, 32 }, /* Azure's host agent */
    { { 169, 254 }, 16 },         /* link-local */
    { { 172, 16 }, 12 },          /* private */
    { { 192, 0, 0 }, 24 },        /* protocol assignments */
    { { 192, 0, 2 }, 24 },        /* documentation */
    { { 192, 88, 99 }, 24 },      /* 6to4 relays */
    { { 192, 168 }, 16 },         /* private */
    { { 198, 18 }, 15 },          /* benchmarks */
    { { 198, 51, 100 }, 24 },     /* documentation */
    { { 203, 0, 113 }, 24 },      /* documentation */
    { { 224 }, 3 },               /* multicast, reserved and broadcast */
};

/* Outside it are loopback, link-local, unique-local, multicast, IPv4-mapped, NAT64 and the rest. */
static const struct range global_ipv6 = { { 0x20 }, 3 };

static const struct range special_ipv6[] = {
    { { 0x20, 0x01 }, 23 },             /* protocol assignments, such as Teredo */
    { { 0x20, 0x01, 0x0d, 0xb8 }, 32 }, /* documentation */
    { { 0x20, 0x02 }, 16 },             /* 6to4 */
    { { 0x3f, 0xff }, 20 },             /* documentation */
};

static struct pair {
    char *host; /* as a normalised URL has it */
    uint16_t port;
} * pairs;
static size_t pair_count;

static uint32_t leading_bits(const uint8_t *bytes, unsigned bits)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return ntohl(word) >> (32 - bits);
}

static bool in_ranges(const uint8_t *address, const struct range *ranges, size_t count)
{
    for (const struct range *range = ranges; range < ranges + count; range++)
        if (leading_bits(address, range->bits) == leading_bits(range->start, range->bits))
            return true;
    return false;
}

static bool is_public(int family, const uint8_t *address)
{
    if (family == AF_INET)
        return !in_ranges(address, special_ipv4, COUNT_OF(special_ipv4));
    return in_ranges(address, &global_ipv6, 1) &&
           !in_ranges(address, special_ipv6, COUNT_OF(special_ipv6));
}

static char *host_of_address(int family, const void *address)
{
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(family, address, text, sizeof text);
    return xasprintf(family == AF_INET ? "%s" : "[%s]", text);
}

static char *parse_host(struct span text)
{
    char *host = span_dup(text);
    if (text.len > 2 && host[0] == '[' && host[text.len - 1] == ']') {
        struct in6_addr address;
        host[text.len - 1] = '\0';
        bool valid = inet_pton(AF_INET6, host + 1, &address) == 1;
        free(host);
        return valid ? host_of_address(AF_INET6, &address) : NULL;
    }
    for (char *at = host; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (text.len && strspn(host, "abcdefghijklmnopqrstuvwxyz0123456789-._") == text.len)
        return host;
    free(host);
    return NULL;
}

bool guard_allow(struct span pair)
{
    const char *colon = pair.len ? memrchr(pair.data, ':', pair.len) : NULL;
    struct span name;
    uint64_t port;
    if (!colon || !span_take(&pair, (size_t)(colon - pair.data), &name) ||
        !span_take_prefix(&pair, ":") || !span_to_u64(pair, &port) || !port || port > UINT16_MAX)
        return false;
    char *host = parse_host(name);
    if (!host)
        return false;
    pairs = xrealloc(pairs, (pair_count + 1) * sizeof *pairs);
    pairs[pair_count++] = (struct pair){ host, (uint16_t)port };
    return true;
}

/* A NULL `host` stands for any. */
static bool is_listed(const struct span *host, uint16_t port)
{
    for (size_t i = 0; i < pair_count; i++)
        if (pairs[i].port == port && (!host || span_is(*host, pairs[i].host)))
            return true;
    return false;
}

enum guard_verdict guard_judge(const struct url_parts *url, const struct sockaddr *address,
                               bool secret)
{
    bool cleartext = secret && !url->tls;
    if (!address)
        return cleartext && !is_listed(NULL, url->port) ? GUARD_CLEARTEXT : GUARD_PASS;
    int family = address->sa_family;
    if (family != AF_INET && family != AF_INET6)
        return GUARD_PRIVATE;
    const void *bytes = &((const struct sockaddr_in *)address)->sin_addr;
    if (family == AF_INET6)
        bytes = &((const struct sockaddr_in6 *)address)->sin6_addr;
    char *text = host_of_address(family, bytes);
    struct span host = span_of(text);
    bool listed = is_listed(&url->host, url->port) || is_listed(&host, url->port);
    free(text);
    if (listed)
        return GUARD_PASS;
    if (!is_public(family, bytes))
        return GUARD_PRIVATE;
    return cleartext ? GUARD_CLEARTEXT : GUARD_PASS;
}

const struct fault *guard_explain(enum guard_verdict verdict, const struct url_parts *url,
                                  struct fault *fault)
{
    return fault_set(fault, FAULT_DENIED,
                     verdict == GUARD_CLEARTEXT
                         ? "A credential goes only over https, or to a private address that the "
                           "operator has allowed: %.*s:%u is not in COS_FETCH_ALLOW."
                         : "%.*s:%u is a private address, which is refused unless the operator "
                           "adds it to COS_FETCH_ALLOW.",
                     SPAN_ARGS(url->host), url->port);
}
