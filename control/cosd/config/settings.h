/* The environment, as docs/settings.md describes it. */
#ifndef COS_COSD_CONFIG_SETTINGS_H
#define COS_COSD_CONFIG_SETTINGS_H

#include "store/redis/redis.h"

struct settings {
    const char *data, *redis_prefix, *public_url, *admins;
    const char *listen_path, *listen_tcp;     /* one of them is NULL */
    const char *node_listen;                  /* or NULL */
    const char *node_address, *link_key_file; /* each may be empty */
    struct redis_address redis;
    uint64_t redis_replicas, redis_replica_timeout_ms;
    uint64_t actor_memory, actor_cpu_ms, storage_quota, idle_timeout_ms;
    uint64_t user_gadgets, user_actors, user_storage, node_actors;
    uint64_t node_memory, user_memory, user_alarms;
    uint64_t max_message, max_depth, max_exports, max_calls;
    uint64_t resume_timeout_ms, resume_memory;
    uint64_t audit_retention_ms, audit_entries, audit_size;
    uint64_t blueprint_quota, jwt_refresh_ms;
    uint64_t login_lifetime_ms, session_lifetime_ms, group_lifetime_ms;
    uint64_t verify_timeout_ms, verify_lifetime_ms;
    uint64_t token_lifetime_ms, execute_timeout_ms;
};

extern struct settings settings;

/* A bad value ends the program with a message that names the setting. */
void settings_load(void);

/* An empty setting is an absent one. With no `fallback`, it is required. */
const char *settings_text(const char *name, const char *fallback);

/* Whether anything has read the setting. */
bool settings_is_used(struct span name);

#endif
