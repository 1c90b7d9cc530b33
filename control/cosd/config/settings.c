#include "cosd/config/settings.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "cosd/config/link_address.h"
#include "cosd/config/machine.h"
#include "cosd/config/redis_settings.h"
#include "kernel/core/text.h"
#include "loop/report.h"

struct settings settings;
static json_t *asked; /* the names of the settings that have been read */

struct measure {
    const char *description;
    struct {
        const char *suffix;
        uint64_t factor;
    } units[6];
};

static const struct measure count = { "a whole number", { { "", 1 } } };
static const struct measure size = {
    "a size (bytes, or a number with k, m or g)",
    { { "", 1 }, { "k", 1U << 10 }, { "m", 1U << 20 }, { "g", 1U << 30 } },
};
static const struct measure duration = {
    "a time (a number with ms, s, m, h or d)",
    { { "ms", 1 }, { "s", 1000 }, { "m", 60000 }, { "h", 3600000 }, { "d", 86400000 } },
};

static const struct quantity {
    const char *name;
    uint64_t *value;
    const struct measure *measure;
    const char *fallback, *least, *most;
} quantities[] = {
    { "COS_ACTOR_MEMORY", &settings.actor_memory, &size, "128m", "1m", "64g" },
    { "COS_ACTOR_CPU", &settings.actor_cpu_ms, &duration, "10s", "10ms", "1d" },
    { "COS_STORAGE_QUOTA", &settings.storage_quota, &size, "1g", "1k", "1024g" },
    { "COS_USER_STORAGE", &settings.user_storage, &size, "10g", "1k", "1048576g" },
    { "COS_USER_GADGETS", &settings.user_gadgets, &count, "10000", "1", "1000000" },
    { "COS_USER_ACTORS", &settings.user_actors, &count, "1024", "1", "1000000" },
    { "COS_NODE_ACTORS", &settings.node_actors, &count, "4096", "1", "1000000" },
    { "COS_USER_ALARMS", &settings.user_alarms, &count, "50", "1", "100000" },
    { "COS_BLUEPRINT_QUOTA", &settings.blueprint_quota, &size, "256m", "1k", "1024g" },
    { "COS_IDLE_TIMEOUT", &settings.idle_timeout_ms, &duration, "60s", "1ms", "365d" },
    { "COS_MAX_MESSAGE", &settings.max_message, &size, "32m", "1k", "1g" },
    { "COS_MAX_DEPTH", &settings.max_depth, &count, "256", "8", "1000" },
    { "COS_MAX_EXPORTS", &settings.max_exports, &count, "100000", "8", "10000000" },
    { "COS_MAX_CALLS", &settings.max_calls, &count, "10000", "4", "10000000" },
    { "COS_RESUME_TIMEOUT", &settings.resume_timeout_ms, &duration, "60s", "1ms", "1d" },
    { "COS_RESUME_MEMORY", &settings.resume_memory, &size, "256m", "1k", "64g" },
    { "COS_REDIS_REPLICAS", &settings.redis_replicas, &count, "0", "0", "16" },
    { "COS_REDIS_REPLICA_TIMEOUT", &settings.redis_replica_timeout_ms, &duration, "2s", "10ms",
      "8s" },
    { "COS_AUDIT_RETENTION", &settings.audit_retention_ms, &duration, "90d", "1s", "36500d" },
    { "COS_AUDIT_ENTRIES", &settings.audit_entries, &count, "1000000", "10", "1000000000" },
    { "COS_AUDIT_SIZE", &settings.audit_size, &size, "0", "0", "1024g" },
    { "COS_JWT_REFRESH", &settings.jwt_refresh_ms, &duration, "10m", "100ms", "1d" },
    { "COS_LOGIN_LIFETIME", &settings.login_lifetime_ms, &duration, "1d", "1ms", "365d" },
    { "COS_VERIFY_TIMEOUT", &settings.verify_timeout_ms, &duration, "20s", "100ms", "10m" },
    { "COS_VERIFY_LIFETIME", &settings.verify_lifetime_ms, &duration, "5m", "100ms", "24h" },
    { "COS_TOKEN_LIFETIME", &settings.token_lifetime_ms, &duration, "90d", "1s", "36500d" },
    { "COS_EXECUTE_TIMEOUT", &settings.execute_timeout_ms, &duration, "50s", "100ms", "1h" },
    { "COS_GROUP_LIFETIME", &settings.group_lifetime_ms, &duration, "1d", "1s", "365d" },
    { "COS_SESSION_LIFETIME", &settings.session_lifetime_ms, &duration, "30d", "1s", "365d" },
};

const char *settings_text(const char *name, const char *fallback)
{
    const char *text = getenv(name);
    if (!asked)
        asked = json_object();
    json_object_set_new(asked, name, json_true());
    if ((!text || !*text) && !fallback)
        report_fatal("%s must be set; docs/settings.md describes it", name);
    return text && *text ? text : fallback;
}

bool settings_is_used(struct span name)
{
    return json_object_getn(asked, name.data, name.len) != NULL;
}

/* UINT64_MAX, which no setting allows, if `text` is wrong. */
static uint64_t measure_parse(const struct measure *measure, const char *text)
{
    struct span digits = { text, strspn(text, "0123456789") };
    uint64_t number, product;
    for (size_t i = 0; measure->units[i].suffix && span_to_u64(digits, &number); i++)
        if (text_equal_folded(span_of(text + digits.len), span_of(measure->units[i].suffix)))
            return __builtin_mul_overflow(number, measure->units[i].factor, &product) ? UINT64_MAX
                                                                                      : product;
    return UINT64_MAX;
}

static void read_quantity(const struct quantity *quantity)
{
    const struct measure *measure = quantity->measure;
    const char *text = settings_text(quantity->name, quantity->fallback);
    *quantity->value = measure_parse(measure, text);
    if (*quantity->value < measure_parse(measure, quantity->least) ||
        *quantity->value > measure_parse(measure, quantity->most))
        report_fatal("%s must be %s from %s to %s, not '%s'", quantity->name, measure->description,
                     quantity->least, quantity->most, text);
}

static void read_memory(const char *name, uint64_t *value, uint64_t fallback)
{
    char *text = xasprintf("%jum", (uintmax_t)(fallback >> 20));
    read_quantity(&(struct quantity){ name, value, &size, text, "4m", "1048576g" });
    free(text);
}

/* The rest is for cosd's buffers, and for a Redis that may be on this machine or in this cgroup. */
static void read_memory_budgets(void)
{
    uint64_t of_machine = machine_memory() / 5 * 2, of_limit = machine_memory_limit() / 2;
    read_memory("COS_NODE_MEMORY", &settings.node_memory,
                of_limit < of_machine ? of_limit : of_machine);
    uint64_t half = settings.node_memory / 2, one = 2 * settings.actor_memory + (4 << 20);
    read_memory("COS_USER_MEMORY", &settings.user_memory, half > one ? half : one);
}

static void read_listen_address(void)
{
    const char *text = settings_text("COS_LISTEN", "");
    struct span path = span_of(text);
    if (!*text) {
        settings.listen_path = xasprintf("%s/link.sock", settings.data);
    } else if (span_take_prefix(&path, "unix:") && path.len) {
        settings.listen_path = path.data;
    } else {
        settings.listen_tcp = text;
        if (!*settings.link_key_file)
            report_fatal("COS_LISTEN must be unix:PATH, or IP:PORT together with "
                         "COS_LINK_KEY_FILE, not '%s' alone",
                         text);
        if (!link_address_is_tcp(text))
            report_fatal("COS_LISTEN must be unix:PATH, IPV4:PORT or [IPV6]:PORT, not '%s'", text);
    }
}

static void read_node_addresses(void)
{
    const char *listen = settings_text("COS_NODE_LISTEN", "");
    const char *address = settings_text("COS_NODE_ADDRESS", "");
    struct dial_target target = { 0 };
    if (*listen && !link_address_is_tcp(listen))
        report_fatal("COS_NODE_LISTEN must be IPV4:PORT or [IPV6]:PORT, not '%s'", listen);
    if (*address && (!address_parse_server(span_of(address), SPAN(""), &target) ||
                     link_address_is_wildcard(address)))
        report_fatal(
            "COS_NODE_ADDRESS must be a HOST:PORT that other nodes can connect to, not '%s'",
            address);
    if ((*listen || *address) && !*settings.link_key_file)
        report_fatal("%s needs COS_LINK_KEY_FILE",
                     *listen ? "COS_NODE_LISTEN" : "COS_NODE_ADDRESS");
    free(target.host);
    free(target.port);
    settings.node_listen = *listen ? listen : NULL;
    settings.node_address = address;
}

static const char *read_public_url(void)
{
    const char *text = settings_text("COS_PUBLIC_URL", "http://127.0.0.1:8080");
    struct span url = span_of(text), rest = url;
    if (!(span_take_prefix(&rest, "http://") || span_take_prefix(&rest, "https://")) || !rest.len ||
        *rest.data == '/' || strpbrk(text, "?# \t\r\n") || !utf8_valid(url))
        report_fatal("COS_PUBLIC_URL must be http[s]://HOST[/PATH], not '%s'", text);
    while (url.data[url.len - 1] == '/')
        url.len--;
    return span_dup(url);
}

void settings_load(void)
{
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        read_quantity(&quantities[i]);
    read_memory_budgets();
    settings.data = settings_text("COS_DATA", NULL);
    settings.link_key_file = settings_text("COS_LINK_KEY_FILE", "");
    read_listen_address();
    read_node_addresses();
    settings.public_url = read_public_url();
    settings.admins = settings_text("COS_ADMINS", "");
    settings.redis_prefix = settings_text("COS_REDIS_PREFIX", "cos:");
    if (strpbrk(settings.redis_prefix, "{}"))
        report_fatal("COS_REDIS_PREFIX cannot hold braces, which Redis reads as a hash tag");
    redis_settings_load(&settings.redis);
}
