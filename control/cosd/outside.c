#include "cosd/outside.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/embed.h"
#include "base/utf8.h"
#include "cosd/config/settings.h"
#include "kernel/accounts/provider.h"
#include "kernel/consent/clients.h"
#include "kernel/core/text.h"
#include "kernel/manifests/template.h"
#include "loop/report.h"
#include "outbound/guard.h"
#include "outbound/http.h"
#include "store/redis/query.h"
#include "store/users/seal.h"

#define EXTENSION ".js"

/* X(NAME) for each build/gen/gatekeepers/NAME.js, which rules.mk makes this file depend on. */
#define BUILT_IN(X) X(github) X(google) X(http) X(kv) X(linear) X(mcp)

#define EMBED_GATEKEEPER(name) EMBED(gatekeeper_##name, "build/gen/gatekeepers/" #name EXTENSION);
#define ADD_GATEKEEPER(name)                                                                       \
    add_gatekeeper(#name, SPAN(#name),                                                             \
                   (struct span){ gatekeeper_##name, EMBEDDED_SIZE(gatekeeper_##name) });

BUILT_IN(EMBED_GATEKEEPER)

static void add_gatekeeper(const char *source, struct span name, struct span code)
{
    struct fault fault;
    if (!gatekeeper_add(name, code, &fault))
        report_fatal("cannot load the gatekeeper %s: %s", source, fault.message);
}

/* Stops once it is past the limit. */
static struct span read_code(const char *path)
{
    enum { CHUNK = 64 * 1024 };
    struct buf code = { 0 };
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    for (ssize_t got = 1; got && code.len <= GATEKEEPER_CODE_MAX; code.len += (size_t)got) {
        got = fd < 0 ? -1 : read(fd, buf_reserve(&code, CHUNK), CHUNK);
        if (got < 0)
            report_fatal("cannot read the gatekeeper %s: %s", path, strerror(errno));
    }
    close(fd);
    if (code.len <= GATEKEEPER_CODE_MAX && !utf8_valid(buf_span(&code)))
        report_fatal("cannot load the gatekeeper %s: it is not UTF-8 text", path);
    return buf_span(&code);
}

static int is_gatekeeper_file(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot && strcmp(dot, EXTENSION) == 0;
}

static void load_folder(const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_gatekeeper_file, alphasort);
    if (count < 0)
        report_fatal("cannot read the folder COS_GATEKEEPERS, '%s': %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        char *path = xasprintf("%s/%s", folder, file);
        add_gatekeeper(path, (struct span){ file, strlen(file) - strlen(EXTENSION) },
                       read_code(path));
        free(path);
        free(entries[i]);
    }
    free(entries);
}

/* Such as COS_OAUTH_GITHUB_SITE. It lasts until the next call. */
static const char *oauth_setting(const struct gatekeeper *gatekeeper, const char *suffix)
{
    static struct buf name;
    name.len = 0;
    buf_put_text(&name, "COS_OAUTH_");
    for (const char *at = gatekeeper->name; *at; at++)
        buf_put_char(&name, *at == '-' ? '_' : (char)toupper((unsigned char)*at));
    buf_printf(&name, "_%s", suffix);
    return buf_cstring(&name);
}

/* The setting, or else `pattern` filled in from `service`. */
static char *read_url(const char *setting, const char *pattern, const json_t *service, bool site)
{
    struct buf fallback = { 0 };
    template_expand(&fallback, span_of(pattern), service);
    struct span text = span_of(settings_text(setting, buf_cstring(&fallback)));
    struct fault fault;
    char *url = site ? url_normalize_site(text, &fault) : url_normalize(text, false, &fault);
    if (!url)
        report_fatal("%s is wrong: %s", setting, fault.message);
    buf_free(&fallback);
    return url;
}

/* Leaves {site} and {api} for each account to fill in. */
static const char *read_revoke_url(const struct provider *provider)
{
    const struct gatekeeper *gatekeeper = provider->gatekeeper;
    const char *pattern = gatekeeper->oauth->revoke_url;
    const char *given = settings_text(oauth_setting(gatekeeper, "REVOKE_URL"), "");
    if (strcmp(given, "off") == 0)
        return NULL;
    if (*given)
        return read_url(oauth_setting(gatekeeper, "REVOKE_URL"), "", NULL, false);
    /* Tokens that another provider has issued must not go to the vendor. */
    if (!pattern ||
        (*pattern != '{' && strcmp(provider->token_url, gatekeeper->oauth->token_url) != 0 &&
         *settings_text(oauth_setting(gatekeeper, "TOKEN_URL"), "")))
        return NULL;
    struct buf id = { 0 }, url = { 0 };
    url_put_encoded(&id, span_of(provider->client_id));
    json_t *values = json_pack("{ss}", "clientId", buf_cstring(&id));
    template_expand(&url, span_of(pattern), values);
    json_decref(values);
    buf_free(&id);
    return buf_cstring(&url);
}

static void load_provider(const struct gatekeeper *gatekeeper)
{
    const struct oauth_form *oauth = gatekeeper->oauth;
    struct provider provider = {
        .gatekeeper = gatekeeper,
        .client_id = settings_text(oauth_setting(gatekeeper, "CLIENT_ID"), ""),
        .client_secret = settings_text(oauth_setting(gatekeeper, "CLIENT_SECRET"), ""),
    };
    if (!*provider.client_id && !*provider.client_secret)
        return;
    if (!*provider.client_id || !oauth)
        report_fatal("%s %s", oauth_setting(gatekeeper, "CLIENT_ID"),
                     oauth ? "must be set, since its secret is"
                           : "is for a gatekeeper without OAuth");
    json_t *service = json_copy(gatekeeper->service->record.stored);
    provider.site = read_url(oauth_setting(gatekeeper, "SITE"), "{site}", service, true);
    if (strcmp(provider.site, record_string(service, "site")) != 0) {
        /* Only a credential can tell where a self-hosted site has its API. */
        json_object_set_new(service, "site", json_string(provider.site));
        json_object_set_new(service, "api", json_string(provider.site));
    }
    provider.authorize_url =
        read_url(oauth_setting(gatekeeper, "AUTHORIZE_URL"), oauth->authorize_url, service, false);
    provider.token_url =
        read_url(oauth_setting(gatekeeper, "TOKEN_URL"), oauth->token_url, service, false);
    provider.revoke_url = read_revoke_url(&provider);
    json_decref(service);
    provider_add(&provider);
}

static void load_network(void)
{
    for (struct span list = span_of(settings_text("COS_FETCH_ALLOW", "")), pair;
         text_take_part(&list, ',', &pair);)
        for (struct span word; text_take_part(&pair, ' ', &word);)
            if (word.len && !guard_allow(word))
                report_fatal("COS_FETCH_ALLOW must be a list of HOST:PORT, and '%.*s' is not one",
                             SPAN_ARGS(word));
    const char *trusted = settings_text("COS_FETCH_CA", "");
    if (*trusted && access(trusted, R_OK) != 0)
        report_fatal("cannot read the file COS_FETCH_CA, '%s': %s", trusted, strerror(errno));
    http_trust(*trusted ? trusted : NULL);
    const char *documents = settings_text("COS_MCP_CLIENT_DOCUMENTS", "off");
    client_documents_allowed = strcmp(documents, "on") == 0;
    if (!client_documents_allowed && strcmp(documents, "off") != 0)
        report_fatal("COS_MCP_CLIENT_DOCUMENTS must be on or off, not '%s'", documents);
}

static struct span read_secret(const char *name)
{
    struct span secret = text_trim(span_of(settings_text(name, "")));
    if (secret.len && secret.len < SEAL_SECRET_MIN)
        report_fatal("%s must be at least %d random characters; `openssl rand -hex 32` makes one",
                     name, SEAL_SECRET_MIN);
    return secret;
}

void outside_load(void)
{
    seal_set_keys(read_secret("COS_SECRET_KEY"), read_secret("COS_SECRET_KEY_FALLBACK"));
    load_network();

    BUILT_IN(ADD_GATEKEEPER)
    const char *folder = settings_text("COS_GATEKEEPERS", "");
    if (*folder)
        load_folder(folder);
    for (size_t i = 0; gatekeeper_at(i); i++)
        load_provider(gatekeeper_at(i));
}
