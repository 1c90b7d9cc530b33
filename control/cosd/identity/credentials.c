#include "cosd/identity/credentials.h"

#include <ctype.h>

#include "cosd/config/settings.h"
#include "kernel/agents/tokens.h"
#include "kernel/core/text.h"

struct span bearer_of(struct span header)
{
    struct span scheme;
    if (!text_take_part(&header, ' ', &scheme) || !text_equal_folded(scheme, SPAN("Bearer")))
        return (struct span){ 0 };
    return text_trim(header);
}

/* Another scheme, or somebody else's bearer token, is meant for a proxy in front of us. */
static void find_token(struct span header, struct span *token)
{
    header = bearer_of(header);
    if (span_take_prefix(&(struct span){ header.data, header.len }, TOKEN_PREFIX))
        *token = header;
}

/* Of several, browsers put the one with the longest path first. */
struct span cookie_find(const struct request *request, const char *name)
{
    for (struct span fields = buf_span(&request->fields), field, header, pair;
         field_take(&fields, &field, &header);)
        while (span_is(field, "header:cookie") && text_take_part(&header, ';', &pair))
            if (span_take_prefix(&pair, name) && span_take_prefix(&pair, "="))
                return pair;
    return (struct span){ 0 };
}

struct credentials credentials_of(const struct request *request)
{
    struct credentials credentials = { .operator_socket = request->operator_socket,
                                       .as = request_field(request, "as"),
                                       .identity = request_field(request, "identity"),
                                       .groups = request_field(request, "groups"),
                                       .cookie = cookie_find(request, SESSION_COOKIE) };
    uint64_t seconds;
    if (field_find_number(buf_span(&request->fields), "lifetime", &seconds))
        credentials.identity_expires =
            clock_now() + (int64_t)(seconds < INT32_MAX ? seconds : INT32_MAX) * 1000;
    for (struct span fields = buf_span(&request->fields), name, value;
         field_take(&fields, &name, &value);) {
        if (span_is(name, "header:authorization") && !credentials.token.data)
            find_token(text_trim(value), &credentials.token);
    }
    return credentials;
}

/* Browsers match a cookie's path against the URL's encoded one. */
static void put_path(struct buf *out, struct span path)
{
    for (size_t i = 0; i < path.len; i++) {
        unsigned char byte = (unsigned char)path.data[i];
        if (isgraph(byte) && !strchr(";\"<>#?%`{}", byte))
            buf_put_char(out, (char)byte);
        else
            buf_printf(out, "%%%02X", byte);
    }
}

void cookie_set(struct request *request, const char *name, const char *secret, uint64_t lifetime_ms)
{
    struct span base = request_field(request, "base"), origin = request_field(request, "origin");
    struct buf cookie = { 0 };
    buf_printf(&cookie, "%s=%s; Max-Age=", name, secret);
    buf_put_decimal(&cookie, (int64_t)(lifetime_ms / 1000));
    buf_put_text(&cookie, "; Path=");
    put_path(&cookie, base.len ? base : SPAN("/"));
    buf_put_text(&cookie, "; HttpOnly; SameSite=Lax");
    /* Where TLS ends further out, only the public URL tells. */
    struct span public_url = span_of(settings.public_url);
    if (span_take_prefix(&origin, "https:") || span_take_prefix(&public_url, "https:"))
        buf_put_text(&cookie, "; Secure");
    request_set(request, "header:set-cookie", buf_span(&cookie));
    buf_free(&cookie);
}
