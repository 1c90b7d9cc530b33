#include "cosctl/fetch.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "rpc/json.h"

enum { TIMEOUT_SECONDS = 10 };

static void add_header(struct reply *reply, char *name, const char *value)
{
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    const char *earlier = reply_header(reply, name);
    char *all = xasprintf("%s%s%s", earlier, *earlier ? ", " : "", value + strspn(value, " \t"));
    json_object_set_new(reply->headers, name, value_text(span_of(all)));
    free(all);
}

static size_t got_line(char *data, size_t one, size_t len, void *arg)
{
    struct reply *reply = arg;
    struct span text = { data, len };
    while (text.len && isspace((unsigned char)data[text.len - 1]))
        text.len--;
    char *line = span_dup(text), *value = line;
    if (span_take_prefix(&text, "HTTP/")) {
        reply->status = (int)strtol(line + strcspn(line, " "), NULL, 10);
        json_object_clear(reply->headers);
    } else if (strsep(&value, ":") && value) {
        add_header(reply, line, value);
    }
    free(line);
    /* libcurl would wait for the socket to close. */
    return !text.len && reply->status == 101 ? 0 : len;
}

static size_t got_body(char *data, size_t one, size_t len, void *arg)
{
    struct reply *reply = arg;
    reply->length += len;
    return len;
}

#define SET(option, value) (curl.easy_setopt(easy, CURLOPT_##option, value) == CURLE_OK)

void fetch(struct reply *reply, const char *url, const json_t *headers, const char *trusted)
{
    reply_free(reply);
    reply->headers = json_object();
    struct curl_slist *lines = NULL;
    for (size_t i = 0; i < json_array_size(headers); i++)
        lines = curl.slist_append(lines, json_string_value(json_array_get(headers, i)));
    CURL *easy = curl.easy_init();
    bool ready = easy && SET(URL, url) && SET(PROXY, "") && SET(HTTPHEADER, lines) &&
                 SET(USERAGENT, "cosctl") && SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
                 SET(TIMEOUT, (long)TIMEOUT_SECONDS) && SET(ERRORBUFFER, reply->error) &&
                 SET(HEADERFUNCTION, got_line) && SET(HEADERDATA, reply) &&
                 SET(WRITEFUNCTION, got_body) && SET(WRITEDATA, reply) &&
                 (!trusted || SET(CAINFO, trusted));
    CURLcode result = ready ? curl.easy_perform(easy) : CURLE_FAILED_INIT;
    if (result != CURLE_OK && reply->status != 101)
        reply->status = 0;
    if (!reply->error[0])
        (void)snprintf(reply->error, sizeof reply->error, "%s", curl.easy_strerror(result));
    curl.easy_cleanup(easy);
    curl.slist_free_all(lines);
}

const char *reply_header(const struct reply *reply, const char *name)
{
    const char *value = json_string_value(json_object_get(reply->headers, name));
    return value ? value : "";
}

void reply_free(struct reply *reply)
{
    json_decref(reply->headers);
    *reply = (struct reply){ 0 };
}
