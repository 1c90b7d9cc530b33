/*
 * Asked with "?cos-check", the module says where it takes itself to be, in Cos-Address, and repeats
 * each of its headers as Cos-Sent-NAME. So what others have done to a reply can be told from it.
 */
#include "cosctl/site.h"

#include <stdlib.h>

#include "base/buf.h"
#include "base/finding.h"
#include "cosctl/fetch.h"
#include "rpc/json.h"

#define SENT "cos-sent-"
#define EMBEDDER_POLICY "cross-origin-embedder-policy" /* it stops frames in Firefox */

/* The logins of docs/proxies.md let any token by for cosd to check, and pages need no true one. */
#define NO_TOKEN "Authorization: Bearer cos_doctor"

#define LET_IN                                                                                     \
    "If a login is in front, put a header that passes it, such as `Cookie: ...` or "               \
    "`Authorization: Basic ...`, in a file, and run `cosctl doctor --header-file FILE`."
#define LEAVE_ALONE "Have the proxy in front of nginx pass these pages' headers on as they are."

static const char *const pages[] = {
    "login", /* the Workshop, which cos_app may take the place of at the mount point itself */
    "g/check",
    "frame",
    "frame/strict",
    "frame/export",
    "assets/shell.js",
    "assets/shell.css",
    "assets/workshop.js",
    "assets/workshop.css",
    "assets/workshop-gadget.js",
    "assets/workshop-editor.js",
    "assets/workshop-markdown.js",
};

/* These do harm where the module sends none. */
static const char *const unwanted[] = {
    "access-control-allow-origin",
    "content-security-policy-report-only",
    EMBEDDER_POLICY,
};

struct visit {
    const struct site *site;
    struct reply reply; /* the last */
    bool used_token;    /* for that */
    const char *path;   /* of that */
    json_t *flaws;      /* the findings about pages, by their cause */
};

/* A cause that several pages have is one finding, which lists them. */
PRINTF_LIKE(5, 6)
static void find(struct visit *visit, const char *check, const char *level, const char *fix,
                 const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *cause = xvasprintf(format, args);
    va_end(args);
    json_t *finding = json_object_get(visit->flaws, cause);
    struct buf message = { 0 };
    if (finding) {
        buf_put_span(&message, value_span(json_object_get(finding, "message")));
        buf_printf(&message, ", /%s", visit->path);
    } else {
        finding = json_pack("{sssssnss*}", "check", check, "level", level, "message", "fix", fix);
        json_array_append_new(visit->site->findings, finding);
        buf_put_text(&message, cause);
        if (visit->flaws) {
            json_object_set_nocheck(visit->flaws, cause, finding);
            buf_printf(&message, " Seen at /%s", visit->path);
        }
    }
    json_object_set_new(finding, "message", value_text(buf_span(&message)));
    buf_free(&message);
    free(cause);
}

static bool is_ours(const struct reply *reply)
{
    return *reply_header(reply, "cos-address");
}

static bool is_kept_out(const struct reply *reply)
{
    return !is_ours(reply) &&
           (reply->status == 401 || reply->status == 403 || reply->status / 100 == 3);
}

/* Takes `headers`, an array of lines or NULL. Returns the status. */
static int get(struct visit *visit, const char *path, json_t *headers)
{
    const struct site *site = visit->site;
    char *url = xasprintf("%s%s?cos-check", site->url, path);
    headers = headers ? headers : json_array();
    json_array_extend(headers, site->sign_in);
    fetch(&visit->reply, url, headers, site->trusted);
    visit->path = path;
    visit->used_token = is_kept_out(&visit->reply) && !site->sign_in;
    if (visit->used_token) {
        json_array_append_new(headers, json_string(NO_TOKEN));
        fetch(&visit->reply, url, headers, site->trusted);
    }
    json_decref(headers);
    free(url);
    return visit->reply.status;
}

/* Whether there is any use in going on. */
static bool check_nginx(struct visit *visit)
{
    const char *url = visit->site->url;
    const struct reply *reply = &visit->reply;
    int status = get(visit, "healthz", NULL);
    if (status == 200 && is_ours(reply)) {
        find(visit, "nginx", OK, "%shealthz answers.", url);
        return true;
    }
    if (!status)
        find(visit, "nginx",
             PROBLEM("Start nginx, or correct COS_PUBLIC_URL. A private certificate authority "
                     "goes in COS_FETCH_CA."),
             "%shealthz cannot be fetched from here: %s", url, reply->error);
    else if (status >= 500)
        find(visit, "nginx",
             PROBLEM(is_ours(reply)
                         ? "If Redis is well, nginx cannot reach cosd; its error log says why. "
                           "Check the address in `cos_pass`, and that nginx's user is in cosd's "
                           "group."
                         : "That is not the module's answer. Check that nginx is running and that "
                           "a proxy in front reaches it, and read the error logs of both."),
             "%shealthz gives status %d.", url, status);
    else if (is_kept_out(reply))
        find(visit, "nginx", WARNING(LET_IN " If none is, correct COS_PUBLIC_URL."),
             "%shealthz gives status %d, so the way through nginx could not be checked.", url,
             status);
    else if (status == 200 && reply->length == strlen("ok\n"))
        find(visit, "nginx",
             WARNING("Restart nginx if the module was upgraded, since a reload keeps the old code. "
                     "Or have the proxy in front pass queries, and headers that start with Cos-."),
             "%shealthz answers with no Cos-Address header, so the pages could not be checked.",
             url);
    else
        find(visit, "nginx",
             PROBLEM("Add a location with `cos_pass` there and reload nginx, or correct "
                     "COS_PUBLIC_URL. " LET_IN),
             "%shealthz is not served by cosd (status %d).", url, status);
    return false;
}

static bool check_origin(struct visit *visit)
{
    const char *url = visit->site->url, *taken = reply_header(&visit->reply, "cos-address");
    if (!strcmp(url, taken)) {
        find(visit, "origin", OK, "nginx and cosd agree on the public address.");
        return true;
    }
    char *fix = xasprintf("Put `cos_public_url %s;` beside `cos_pass` and reload nginx, or "
                          "correct COS_PUBLIC_URL.",
                          url);
    find(visit, "origin", PROBLEM(fix),
         "nginx takes its address to be %s, so no page will load at %s.", taken, url);
    free(fix);
    return false;
}

/* Whether a second policy would block anything. `upgrade-insecure-requests` would not. */
static bool is_restrictive(const char *policy)
{
    return strstr(policy, "-src") || strstr(policy, "sandbox") || strstr(policy, "'none'") ||
           strstr(policy, "trusted-types");
}

/* What `got` has besides `sent`, which the caller frees; NULL if it lacks that. */
static char *added_to(const char *sent, const char *got)
{
    const char *at = strstr(got, sent);
    if (!at)
        return NULL;
    const char *after = at + strlen(sent);
    if (at == got)
        return span_dup(span_of(after + strspn(after, ", ")));
    int before = (int)(at - got);
    while (before && strchr(", ", got[before - 1]))
        before--;
    return xasprintf("%.*s%s", before, got, after);
}

static void compare_header(struct visit *visit, const char *name, const char *sent)
{
    const char *got = reply_header(&visit->reply, name);
    bool policy = !strcmp(name, "content-security-policy");
    bool confines = policy || !strcmp(name, "connection-allowlist");
    char *added = added_to(sent, got);
    if (!added && confines)
        find(visit, "pages", PROBLEM(LEAVE_ALONE),
             "A proxy removes or replaces the header %s, which confines gadgets.", name);
    else if (!added)
        find(visit, "pages", WARNING(LEAVE_ALONE), "A proxy removes or replaces the header %s.",
             name);
    else if (policy ? is_restrictive(added) : *added && !strcmp(name, EMBEDDER_POLICY))
        find(visit, "pages",
             PROBLEM("Have the proxy in front of nginx leave that header off these pages, which "
                     "have strict policies of their own."),
             "A proxy adds the header `%s: %s`, which can keep gadgets from starting.", name,
             added);
    else if (*added && strcmp(added, sent) != 0 && strcmp(name, "content-type") != 0)
        find(visit, "pages", WARNING(LEAVE_ALONE), "A proxy adds the header `%s: %s`.", name,
             added);
    free(added);
}

static void compare_reply(struct visit *visit)
{
    const struct reply *reply = &visit->reply;
    const char *name;
    json_t *sent;
    json_object_foreach (reply->headers, name, sent) {
        struct span rest = span_of(name);
        if (!span_take_prefix(&rest, SENT))
            continue;
        if (!span_is(rest, "content-length"))
            compare_header(visit, rest.data, json_string_value(sent));
        else if (strtoull(json_string_value(sent), NULL, 10) != reply->length)
            find(visit, "pages",
                 WARNING("Have the proxy in front of nginx stop rewriting or minifying these."),
                 "A proxy changes the body.");
    }
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        compare_header(visit, unwanted[i], "");
}

/* `admitted`: the Workshop's page came with no help that a browser would lack. */
static void check_page(struct visit *visit, bool admitted)
{
    const struct reply *reply = &visit->reply;
    if (!reply->status)
        find(visit, "pages", PROBLEM("Read the error logs of nginx and of any proxy in front."),
             "No whole reply comes: %s.", reply->error);
    else if (reply->status == 200 && is_ours(reply))
        compare_reply(visit);
    else if (is_kept_out(reply) && !admitted)
        find(visit, "pages", WARNING(LET_IN), "Status %d comes, so these could not be checked.",
             reply->status);
    else
        find(visit, "pages",
             PROBLEM("Write the location of `cos_pass` with `^~`, so that no regular expression "
                     "takes its paths, and see that no longer prefix and no proxy in front does."),
             "Something other than the page answers, with status %d.", reply->status);
}

static void check_pages(struct visit *visit)
{
    bool admitted = false;
    visit->flaws = json_object();
    for (size_t i = 0; i < COUNT_OF(pages) && visit->reply.status; i++) {
        get(visit, pages[i], NULL);
        admitted |= i == 0 && is_ours(&visit->reply) && !visit->used_token;
        check_page(visit, admitted);
    }
    if (admitted && get(visit, ".well-known/oauth-protected-resource", NULL) &&
        !is_ours(&visit->reply))
        find(visit, "pages",
             WARNING("Exempt .well-known from any location that denies names with a dot."),
             "Status %d comes, so MCP clients cannot sign in by OAuth.", visit->reply.status);
    bool flawless = !json_object_size(visit->flaws);
    json_decref(visit->flaws);
    visit->flaws = NULL;
    if (flawless)
        find(visit, "pages", OK, "The pages, frames, scripts and styles arrive as they were sent.");
}

static int shake_hands(struct visit *visit, const char *protocol)
{
    const char *url = visit->site->url, *path = strchr(strstr(url, "//") + 2, '/');
    return get(visit, "api",
               json_pack("[sssss+%s*]", "Connection: Upgrade", "Upgrade: websocket",
                         "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: Y29zY3RsIGRvY3RvciB3cw==",
                         "Origin: ", url, (size_t)(path - url), protocol));
}

static void check_websocket(struct visit *visit)
{
    const struct reply *reply = &visit->reply;
    int status = shake_hands(visit, NULL);
    /* A stranger who offers this is refused, and anyone else is told that it is taken. */
    if (status == 101 && shake_hands(visit, "Sec-WebSocket-Protocol: cos-resume.v1") == 101 &&
        !*reply_header(reply, "sec-websocket-protocol"))
        find(visit, "websocket", PROBLEM("Have the proxy in front pass that header both ways."),
             "A proxy drops the header Sec-WebSocket-Protocol, so pages cannot connect.");
    else if (status == 101)
        find(visit, "websocket", OK, "A WebSocket opens.");
    else if (status == 401 && is_ours(reply))
        find(visit, "websocket", OK, "A handshake reaches cosd, which asks for a sign-in.");
    else if (is_kept_out(reply))
        find(visit, "websocket", WARNING(LET_IN),
             "A handshake at /api gets status %d, so WebSockets could not be checked.", status);
    else if (!status)
        find(visit, "websocket", PROBLEM("Have the proxy in front pass WebSockets."),
             "A handshake at /api gets no answer: %s.", reply->error);
    else
        find(visit, "websocket",
             PROBLEM(is_ours(reply) ? "Have the proxy in front use HTTP/1.1, and pass the headers "
                                      "Upgrade, Connection and Origin as they are."
                                    : "See that no other location takes /api, and that a proxy in "
                                      "front passes WebSockets."),
             "A handshake at /api gets status %d, so pages cannot connect.", status);
}

void site_check(const struct site *site)
{
    struct visit visit = { .site = site };
    struct fault fault;
    if (!libcurl_load(&fault)) {
        find(&visit, "nginx", WARNING("Install libcurl."),
             "Without libcurl, the way through nginx could not be checked.");
    } else if (check_nginx(&visit)) {
        bool agreed = check_origin(&visit);
        check_pages(&visit);
        /* Otherwise the handshake is refused, for the cause that has been named. */
        if (agreed)
            check_websocket(&visit);
    }
    reply_free(&visit.reply);
}
