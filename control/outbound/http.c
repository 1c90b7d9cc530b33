#include "outbound/http.h"

#include <ctype.h>
#include <stdlib.h>

#include "loop/counters.h"
#include "loop/loop.h"
#include "outbound/guard.h"
#include "outbound/multi.h"
#include "rpc/json.h"

enum { TRANSFERS_MAX = 1024, CONNECT_TIMEOUT_MS = 10 * 1000 };

struct transfer {
    struct multi_job job;
    struct list link;
    char *url;
    struct url_parts parts;
    struct curl_slist *headers;
    bool secret, from_operator;

    enum guard_verdict verdict; /* on the last address that was refused */
    bool tried;                 /* some address was not */
    bool begun;                 /* a connection was ready, so the request may have left */
    size_t header_bytes;
    struct buf body;
    struct fault fault; /* once it has a message, it is the cause of the failure */
    struct task refusal;
    http_cb *done;
    void *arg;
};

static struct list transfers = LIST_OF(transfers);
static size_t transfer_count;
static const char *trusted_file;

void http_trust(const char *file)
{
    trusted_file = file;
}

static curl_socket_t open_socket(void *arg, curlsocktype purpose, struct curl_sockaddr *address)
{
    struct transfer *transfer = arg;
    enum guard_verdict verdict = guard_judge(&transfer->parts, &address->addr, transfer->secret);
    if (verdict != GUARD_PASS && !transfer->from_operator) {
        transfer->verdict = verdict;
        return CURL_SOCKET_BAD;
    }
    transfer->tried = true;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static int about_to_send(void *arg, char *address, char *own_address, int port, int own_port)
{
    struct transfer *transfer = arg;
    transfer->begun = true;
    return CURL_PREREQFUNC_OK;
}

static size_t got_header(char *bytes, size_t size, size_t len, void *arg)
{
    struct transfer *transfer = arg;
    transfer->header_bytes += len;
    if (transfer->header_bytes <= HTTP_HEADERS_MAX)
        return len;
    fault_set(&transfer->fault, FAULT_LIMIT, "The reply's headers are over the limit of %d bytes.",
              HTTP_HEADERS_MAX);
    return 0;
}

static size_t got_body(char *bytes, size_t size, size_t len, void *arg)
{
    struct transfer *transfer = arg;
    if (len > HTTP_BODY_MAX - transfer->body.len) {
        fault_set(&transfer->fault, FAULT_LIMIT, "The reply is too large: the limit is %d bytes.",
                  HTTP_BODY_MAX);
        return 0;
    }
    buf_put(&transfer->body, bytes, len);
    return len;
}

static json_t *reply_headers(CURL *easy)
{
    static const char *const dropped[] = { "set-cookie", "set-cookie2", "connection", "keep-alive",
                                           "transfer-encoding" };
    json_t *headers = json_object();
    for (struct curl_header *at = NULL; (at = curl.easy_nextheader(easy, CURLH_HEADER, -1, at));) {
        char *name = xstrdup(at->name);
        for (char *letter = name; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        const char *earlier = json_string_value(json_object_get(headers, name));
        char *text = earlier ? xasprintf("%s, %s", earlier, at->value) : xstrdup(at->value);
        json_object_set_new(headers, name, value_text(span_of(text)));
        free(text);
        free(name);
    }
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        json_object_del(headers, dropped[i]);
    /* The body has been decoded. */
    if (json_object_del(headers, "content-encoding") == 0)
        json_object_del(headers, "content-length");
    return headers;
}

static void transfer_finish(struct transfer *transfer, json_t *reply)
{
    enum http_outcome failure = transfer->begun ? HTTP_UNKNOWN : HTTP_NO_EFFECT;
    if (transfer->job.easy) {
        curl.easy_cleanup(transfer->job.easy);
        curl.slist_free_all(transfer->headers);
    }
    buf_free(&transfer->body);
    list_remove(&transfer->link);
    transfer_count--;
    counters.outside_requests[!reply]++;
    transfer->done(transfer->arg, reply ? HTTP_ANSWERED : failure, reply ? NULL : &transfer->fault,
                   reply);
    json_decref(reply);
    free(transfer->url);
    free(transfer);
}

static void transfer_refused(void *transfer)
{
    transfer_finish(transfer, NULL);
}

static void explain_failure(struct transfer *transfer, CURLcode code)
{
    const char *cause =
        code == CURLE_OPERATION_TIMEDOUT ? "The request timed out" : curl.easy_strerror(code);
    if (transfer->verdict != GUARD_PASS && !transfer->tried)
        guard_explain(transfer->verdict, &transfer->parts, &transfer->fault);
    else
        fault_set(&transfer->fault, FAULT_UNAVAILABLE, "%s %.*s. %s.",
                  transfer->begun ? "No complete reply came from" : "Cannot reach",
                  SPAN_ARGS(transfer->parts.origin), cause);
}

static void transfer_ended(struct multi_job *job, CURLcode code)
{
    struct transfer *transfer = CONTAINER_OF(job, struct transfer, job);
    if (code != CURLE_OK) {
        if (!*transfer->fault.message)
            explain_failure(transfer, code);
        transfer_finish(transfer, NULL);
        return;
    }
    long status = 0;
    curl.easy_getinfo(job->easy, CURLINFO_RESPONSE_CODE, &status);
    struct span body = { buf_cstring(&transfer->body), transfer->body.len };
    transfer_finish(transfer, json_pack("{sisoso}", "status", (int)status, "headers",
                                        reply_headers(job->easy), "body", value_bytes(body)));
}

/* To libcurl, "name:" leaves out one of its own headers, and "name;" is an empty one. */
static bool add_header(struct transfer *transfer, const char *name, const char *value)
{
    char *line = value && *value ? xasprintf("%s: %s", name, value)
                                 : xasprintf("%s%c", name, value ? ';' : ':');
    struct curl_slist *longer = curl.slist_append(transfer->headers, line);
    free(line);
    if (longer)
        transfer->headers = longer;
    return longer != NULL;
}

#define SET(option, value) (curl.easy_setopt(easy, CURLOPT_##option, value) == CURLE_OK)

static bool set_message(struct transfer *transfer, const struct http_request *request)
{
    CURL *easy = transfer->job.easy;
    /* libcurl sends a request again if its Expect header is refused. */
    bool ok = add_header(transfer, "expect", NULL);
    const char *name, *method = request->method;
    json_t *value;
    json_object_foreach (request->headers, name, value)
        ok = ok && add_header(transfer, name, json_string_value(value));
    if (!json_object_get(request->headers, "content-type"))
        ok = ok && add_header(transfer, "content-type", NULL);
    if (request->body.len || *method == 'P') /* POST, PUT and PATCH state even an empty length */
        ok = ok && SET(POSTFIELDSIZE, (long)request->body.len) &&
             SET(COPYPOSTFIELDS, request->body.len ? request->body.data : "");
    if (strcmp(method, "HEAD") == 0)
        ok = ok && SET(NOBODY, 1L);
    return ok && SET(URL, request->url) && SET(PATH_AS_IS, 1L) && SET(CUSTOMREQUEST, method) &&
           SET(HTTPHEADER, transfer->headers) && SET(USERAGENT, "ngx_cos") &&
           SET(ACCEPT_ENCODING, "gzip");
}

/* A folder of certificates is read as needed; parsing a whole bundle would stall the loop. */
static bool set_trust(CURL *easy)
{
    char *folder = NULL;
    curl.easy_getinfo(easy, CURLINFO_CAPATH, &folder);
    return (!folder && !trusted_file) || SET(CAINFO, trusted_file);
}

static bool set_connection(struct transfer *transfer, const struct http_request *request)
{
    CURL *easy = transfer->job.easy;
    /*
     * libcurl resends a request if a kept connection dies under it, so a write gets a new one. So
     * does a credential over plain http, since a kept connection may have been judged without it.
     * And one that was never judged must not be kept for others.
     */
    long own_connection =
        !request->repeatable || request->from_operator || (request->secret && !transfer->parts.tls);
    return SET(FRESH_CONNECT, own_connection) && SET(FORBID_REUSE, own_connection) &&
           SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) && SET(PROTOCOLS_STR, "http,https") &&
           SET(PROXY, "") && SET(NOSIGNAL, 1L) && set_trust(easy) &&
           SET(QUICK_EXIT, 1L) && /* or a time-out would wait for the resolver's thread */
           SET(CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS) &&
           SET(TIMEOUT_MS, (long)(request->timeout_ms ? request->timeout_ms : HTTP_TIMEOUT_MS)) &&
           SET(OPENSOCKETFUNCTION, open_socket) && SET(OPENSOCKETDATA, transfer) &&
           SET(PREREQFUNCTION, about_to_send) && SET(PREREQDATA, transfer) &&
           SET(HEADERFUNCTION, got_header) && SET(HEADERDATA, transfer) &&
           SET(WRITEFUNCTION, got_body) && SET(WRITEDATA, transfer);
}

/* Returns the transfer's fault if it has not started. */
static const struct fault *transfer_start(struct transfer *transfer,
                                          const struct http_request *request)
{
    struct fault *fault = &transfer->fault;
    enum guard_verdict verdict = guard_judge(&transfer->parts, NULL, request->secret);
    if (verdict != GUARD_PASS)
        return guard_explain(verdict, &transfer->parts, fault);
    if (transfer_count > TRANSFERS_MAX && !request->from_operator)
        return fault_set(fault, FAULT_LIMIT,
                         "The server has %d outside requests under way already.", TRANSFERS_MAX);
    if (!libcurl_load(fault))
        return fault;
    transfer->job = (struct multi_job){ curl.easy_init(), transfer_ended };
    if (!set_message(transfer, request) || !set_connection(transfer, request) ||
        !multi_start(&transfer->job))
        return fault_set(fault, FAULT_UNAVAILABLE,
                         "libcurl refused the request; the server needs version 7.87 or later.");
    return NULL;
}

void http_send(const struct http_request *request, http_cb *done, void *arg)
{
    struct transfer *transfer = xmalloc(sizeof *transfer);
    *transfer = (struct transfer){ .url = xstrdup(request->url),
                                   .secret = request->secret,
                                   .from_operator = request->from_operator,
                                   .done = done,
                                   .arg = arg };
    transfer->parts = url_split(transfer->url);
    list_append(&transfers, &transfer->link);
    transfer_count++;
    if (transfer_start(transfer, request))
        task_defer(&transfer->refusal, transfer_refused, transfer);
}

int http_reply_status(const json_t *reply)
{
    return (int)json_integer_value(json_object_get(reply, "status"));
}

json_t *http_reply_record(const json_t *reply)
{
    struct span body = { 0 };
    value_get_bytes(json_object_get(reply, "body"), &body);
    json_t *record =
        body.len && body.len <= HTTP_RECORD_MAX ? json_loadb(body.data, body.len, 0, NULL) : NULL;
    if (json_is_object(record))
        return record;
    json_decref(record);
    return NULL;
}
