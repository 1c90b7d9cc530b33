#include "kernel/consent/redirects.h"

#include <ctype.h>
#include <stdlib.h>

#include "kernel/core/text.h"
#include "outbound/url.h"

enum { REDIRECT_MAX = 1024 };

static const char *const loopback_origins[] = { "http://127.0.0.1", "http://[::1]",
                                                "http://localhost" };

/* Those that a browser deals with itself, or sends over the network in the clear. */
static const char *const browser_schemes[] = {
    "about",  "blob",       "chrome", "data",     "file",        "filesystem", "ftp", "http",
    "intent", "javascript", "jar",    "vbscript", "view-source", "ws",         "wss", NULL,
};

static bool is_plain(struct span uri)
{
    for (size_t i = 0; i < uri.len; i++)
        if (!isgraph((unsigned char)uri.data[i]) || strchr("#\\\"<>", uri.data[i]))
            return false;
    return uri.len && uri.len <= REDIRECT_MAX;
}

/* Cuts the port out of a loopback address. False for any other. */
static bool drop_loopback_port(char *uri)
{
    for (size_t i = 0; i < COUNT_OF(loopback_origins); i++) {
        size_t len = strlen(loopback_origins[i]);
        if (strncmp(uri, loopback_origins[i], len) != 0)
            continue;
        char *port = uri + len, *rest = port;
        if (*port == ':')
            rest += 1 + strspn(port + 1, "0123456789");
        if ((*rest && *rest != '/' && *rest != '?') ||
            (rest > port && strtoul(port + 1, NULL, 10) > UINT16_MAX))
            return false;
        memmove(port, rest, strlen(rest) + 1);
        return true;
    }
    return false;
}

static bool has_usable_scheme(const char *uri)
{
    size_t len = strspn(uri, "abcdefghijklmnopqrstuvwxyz0123456789+-.");
    char *scheme = span_dup((struct span){ uri, len }), *web = NULL;
    struct fault ignored;
    bool usable =
        isalpha((unsigned char)*uri) && strncmp(uri + len, ":/", 2) == 0 &&
        !text_is_listed(browser_schemes, scheme) &&
        (strcmp(scheme, "https") != 0 || (web = url_normalize(span_of(uri), false, &ignored)));
    free(scheme);
    free(web);
    return usable;
}

bool redirect_digest(struct span uri, char digest[ID_SIZE], struct fault *fault)
{
    char *text = span_dup(uri), hash[HASH_SIZE];
    bool valid = is_plain(uri) && (drop_loopback_port(text) || has_usable_scheme(text));
    id_hash(hash, span_of(text));
    id_copy(digest, hash);
    free(text);
    if (!valid)
        fault_set(fault, FAULT_INVALID,
                  "A redirect URI must be HTTPS, HTTP on loopback, or of the application's own "
                  "scheme, with no user name or fragment, in at most %d ASCII characters.",
                  REDIRECT_MAX);
    return valid;
}
