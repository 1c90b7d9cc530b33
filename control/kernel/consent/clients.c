#include "kernel/consent/clients.h"

#include <stdlib.h>

#include "base/base64.h"
#include "base/utf8.h"
#include "kernel/consent/redirects.h"
#include "kernel/core/text.h"
#include "op/op.h"
#include "outbound/http.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/redis/query.h"

/* It is followed by the name in base64url, and by a dot and a digest for each redirect URI. */
#define REGISTERED_PREFIX "mcp."
#define UNNAMED "MCP client"

enum { CLIENT_NAME_MAX = 100, REDIRECTS_MAX = 10, DOCUMENT_URL_MAX = 1024 };
enum { DOCUMENT_TIMEOUT_MS = 10 * 1000 };

static const struct fault no_client = {
    .code = FAULT_INVALID,
    .message = "This server does not know the client. Remove the server from it, and add it again."
};
static const struct fault not_its_redirect = {
    .code = FAULT_INVALID,
    .message = "The address to return to is not one that this client has registered."
};

bool client_documents_allowed;

static struct span name_or_default(struct span name)
{
    struct fault ignored;
    name = text_trim(utf8_prefix(name, CLIENT_NAME_MAX));
    return text_check(name, "", CLIENT_NAME_MAX, &ignored) ? name : SPAN(UNNAMED);
}

json_t *client_register(const json_t *metadata, struct fault *fault)
{
    json_t *uris = json_object_get(metadata, "redirect_uris");
    if (!json_array_size(uris) || json_array_size(uris) > REDIRECTS_MAX) {
        fault_set(fault, FAULT_INVALID, "redirect_uris must list from 1 to %d addresses.",
                  REDIRECTS_MAX);
        return NULL;
    }
    struct span name = name_or_default(value_span(json_object_get(metadata, "client_name")));
    struct buf id = { 0 };
    buf_put_text(&id, REGISTERED_PREFIX);
    base64url_encode(&id, name);
    bool valid = true;
    for (size_t i = 0; valid && i < json_array_size(uris); i++) {
        char digest[ID_SIZE];
        valid = redirect_digest(value_span(json_array_get(uris, i)), digest, fault);
        buf_printf(&id, ".%s", digest);
    }
    json_t *client =
        !valid ? NULL
               : json_pack("{sssosOsss[ss]s[s]}", "client_id", buf_cstring(&id), "client_name",
                           value_text(name), "redirect_uris", uris, "token_endpoint_auth_method",
                           "none", "grant_types", "authorization_code", "refresh_token",
                           "response_types", "code");
    buf_free(&id);
    return client;
}

struct search {
    OP_HEADER;
    const char *id;
    char digest[ID_SIZE];
};

static void search_found(struct search *search, struct span name, bool listed)
{
    if (!listed) {
        op_end(search, &not_its_redirect);
        return;
    }
    json_t *client = json_pack("{soss*}", "name", value_text(name_or_default(name)), "document",
                               url_is_web(span_of(search->id)) ? search->id : NULL);
    value_op_finish(search, NULL, pool_take(search->pool, client));
}

static void find_registered(struct search *search)
{
    struct span rest = span_of(search->id), part;
    struct buf name = { 0 };
    bool listed = false;
    if (!span_take_prefix(&rest, REGISTERED_PREFIX) || !text_take_part(&rest, '.', &part) ||
        !base64url_decode(&name, part)) {
        op_end(search, &no_client);
    } else {
        while (text_take_part(&rest, '.', &part))
            listed |= span_is(part, search->digest);
        search_found(search, buf_span(&name), listed);
    }
    buf_free(&name);
}

static bool document_lists(const json_t *document, const char *wanted)
{
    size_t i;
    const json_t *uri;
    json_array_foreach (json_object_get(document, "redirect_uris"), i, uri) {
        char digest[ID_SIZE];
        struct fault ignored;
        if (redirect_digest(value_span(uri), digest, &ignored) && strcmp(digest, wanted) == 0)
            return true;
    }
    return false;
}

static void document_fetched(void *arg, enum http_outcome outcome, const struct fault *fault,
                             json_t *reply)
{
    struct search *search = arg;
    json_t *document = http_reply_status(reply) == 200 ? http_reply_record(reply) : NULL;
    if (fault)
        op_end(search, FAULT(FAULT_INVALID, "The client's description cannot be fetched: %s",
                             fault->message));
    else if (!span_is(value_span(json_object_get(document, "client_id")), search->id))
        op_end(search,
               FAULT(FAULT_INVALID, "%.300s is not a description of this client.", search->id));
    else
        search_found(search, value_span(json_object_get(document, "client_name")),
                     document_lists(document, search->digest));
    json_decref(document);
}

static void find_by_document(struct search *search)
{
    struct fault ignored;
    struct span id = span_of(search->id);
    char *url = id.len <= DOCUMENT_URL_MAX ? url_normalize(id, false, &ignored) : NULL;
    struct url_parts parts = url ? url_split(url) : (struct url_parts){ 0 };
    json_t *headers = json_pack("{ss}", "accept", "application/json");
    if (!parts.tls || parts.without_query.len <= parts.origin.len + 1 || !span_is(id, url))
        op_end(search, FAULT(FAULT_INVALID, "A client's address must be a plain HTTPS URL "
                                            "with a path."));
    else
        http_send(&(struct http_request){ .method = "GET",
                                          .url = url,
                                          .headers = headers,
                                          .repeatable = true,
                                          .timeout_ms = DOCUMENT_TIMEOUT_MS },
                  document_fetched, search);
    json_decref(headers);
    free(url);
}

void client_find(const char *id, const char *redirect, value_cb *done, void *arg)
{
    struct search *search = value_op_new(sizeof *search, done, arg);
    search->id = pool_text(search->pool, id);
    struct fault fault;
    if (!redirect_digest(span_of(redirect), search->digest, &fault))
        op_end(search, &fault);
    else if (client_documents_allowed && url_is_web(span_of(id)))
        find_by_document(search);
    else
        find_registered(search);
}

json_t *client_key(const char *id)
{
    char hash[HASH_SIZE];
    id_hash(hash, span_of(id));
    return url_is_web(span_of(id)) ? value_text(span_of(id))
                                   : json_sprintf(REGISTERED_PREFIX "%.32s", hash);
}
