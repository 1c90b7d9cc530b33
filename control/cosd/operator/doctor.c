#include "cosd/operator/doctor.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backup/key_check.h"
#include "base/finding.h"
#include "base/spawn.h"
#include "cosd/actors/gauge.h"
#include "cosd/channels/body_end.h"
#include "cosd/config/machine.h"
#include "cosd/config/settings.h"
#include "cosd/config/version.h"
#include "loop/counters.h"
#include "outbound/libcurl.h"
#include "outbound/url.h"
#include "rpc/json.h"
#include "store/nodes/nodes.h"
#include "store/redis/fitness.h"
#include "store/redis/health.h"
#include "store/redis/room.h"
#include "store/users/seal.h"

enum { DESCRIPTORS_SPARE = 1024, SKEW_MAX_MS = 2000 };

struct visit {
    struct request *request;
    json_t *findings;
};

PRINTF_LIKE(5, 6)
static void find(struct visit *visit, const char *check, const char *level, const char *fix,
                 const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = xvasprintf(format, args);
    va_end(args);
    json_array_append_new(visit->findings,
                          json_pack("{sssssoss*}", "check", check, "level", level, "message",
                                    value_text(span_of(message)), "fix", fix));
    free(message);
}

static void check_process(struct visit *visit)
{
    struct stat program;
    if (stat("/proc/self/exe", &program) == 0 && !program.st_nlink)
        find(visit, "version", WARNING("Restart cosd."),
             "cosd %s is running, but its program has been replaced.", cos_version);
    else
        find(visit, "version", OK, "cosd %s is running as node %s.", cos_version, store_node());

    if (geteuid() == 0)
        find(visit, "user", WARNING("Run it as a user of its own, as cosd.service does."),
             "cosd runs as root.");
    else
        find(visit, "user", OK, "cosd is not root.");

    if (counters.namespaces)
        find(visit, "sandbox", OK, "Actors are under seccomp, in empty namespaces.");
    else
        find(visit, "sandbox",
             WARNING("Allow cosd's user to make user namespaces: see user.max_user_namespaces, "
                     "AppArmor, or the container's seccomp profile. Then restart cosd."),
             "This host refuses namespaces, so seccomp alone confines actors.");

    struct rlimit files = { 0 };
    getrlimit(RLIMIT_NOFILE, &files);
    bool few = files.rlim_cur < 2 * settings.node_actors + DESCRIPTORS_SPARE;
    find(visit, "descriptors", few ? "warning" : "ok",
         few ? "Raise the hard limit (LimitNOFILE in systemd), or lower COS_NODE_ACTORS." : NULL,
         "cosd may open %ju descriptors; each actor takes two.", (uintmax_t)files.rlim_cur);
}

static void check_sqlite(struct visit *visit)
{
    unsigned version = (unsigned)counters.sqlite_version;
    bool old = version < SQLITE_WANTED;
    find(visit, "sqlite", old ? "warning" : "ok",
         old ? "Use a system with SQLite 3.46 or newer, or build again with micromamba, mamba or "
               "conda on PATH. Then restart cosd."
             : NULL,
         "Actors have SQLite %u.%u.%u%s.", version / 1000000, version / 1000 % 1000, version % 1000,
         old ? ", which refuses some SQL that workerd runs" : "");
}

static void check_actor_memory(struct visit *visit)
{
    uintmax_t limit = machine_memory_limit(), budget = settings.node_memory;
    uintmax_t room = limit < machine_memory() ? limit : machine_memory();
    if (!gauge_works())
        find(visit, "memory", PROBLEM("Mount /proc so that cosd sees its own user's processes."),
             "Actors' memory cannot be measured, so COS_NODE_MEMORY does not hold.");
    else if (budget > room / 4 * 3)
        find(visit, "memory", PROBLEM("Lower COS_NODE_MEMORY to half of that, or unset it."),
             "Actors may use %ju MiB, which leaves cosd too little of the %ju MiB that there are.",
             budget >> 20, room >> 20);
    else if (settings.actor_memory > budget || settings.actor_memory > settings.user_memory)
        find(visit, "memory", WARNING("Raise COS_NODE_MEMORY and COS_USER_MEMORY, or lower it."),
             "No gadget can have the %ju MiB of COS_ACTOR_MEMORY.",
             (uintmax_t)settings.actor_memory >> 20);
    else if (limit > room)
        find(visit, "memory",
             WARNING("Set MemoryMax, as cosd.service does, or give its container a limit."),
             "Actors may use %ju MiB, but the kernel sets no limit on cosd and them together.",
             budget >> 20);
    else
        find(visit, "memory", OK, "Actors may use %ju MiB of cosd's limit of %ju MiB.",
             budget >> 20, limit >> 20);
}

static bool has_mode(const char *path, mode_t bit)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & bit);
}

static void check_permissions(struct visit *visit)
{
    char *operator_path = xasprintf("%s/cosctl.sock", settings.data);
    const char *paths[] = { settings.data, operator_path, settings.listen_path };
    size_t i = 0;
    while (i < COUNT_OF(paths) && !(paths[i] && has_mode(paths[i], S_IWOTH)))
        i++;
    if (i < COUNT_OF(paths))
        find(visit, "permissions",
             PROBLEM("Run `chmod o-rwx` on it, and put nginx's user in cosd's group instead."),
             "Anyone on this machine may write to %s, and so pass for any user.", paths[i]);
    else if (has_mode(settings.link_key_file, S_IROTH))
        find(visit, "permissions", PROBLEM("Run `chmod 640` on it, and give it cosd's group."),
             "Anyone on this machine may read %s, and so pass for any user.",
             settings.link_key_file);
    else
        find(visit, "permissions", OK, "cosd's folder and sockets are closed to other users.");
    free(operator_path);
}

static void check_settings(struct visit *visit)
{
    struct buf unused = { 0 };
    for (char **entry = environ; *entry; entry++) {
        struct span name = { *entry, strcspn(*entry, "=") };
        /* COS_PORT is for `make run`. */
        if (strncmp(*entry, "COS_", 4) == 0 && name.data[name.len] && name.data[name.len + 1] &&
            !settings_is_used(name) && !span_is(name, "COS_PORT"))
            buf_printf(&unused, "%s%.*s", unused.len ? ", " : "", SPAN_ARGS(name));
    }
    if (unused.len)
        find(visit, "settings", WARNING("Look up the spelling in cosd(8), or remove them."),
             "These have no effect: %s.", buf_cstring(&unused));
    else
        find(visit, "settings", OK, "Every setting is in use.");
    buf_free(&unused);

    if (seal_has_key())
        find(visit, "secret-key", OK, "COS_SECRET_KEY is set.");
    else
        find(visit, "secret-key",
             WARNING("Set it to the output of `openssl rand -hex 32`, the same on every node."),
             "COS_SECRET_KEY is not set, so nobody can connect an account.");

    if (*settings.admins)
        find(visit, "admins", OK, "COS_ADMINS is set.");
    else
        find(visit, "admins", WARNING("Name at least one user in COS_ADMINS."),
             "There are no admins.");
}

static void check_address(struct visit *visit)
{
    if (*store_link())
        find(visit, "node-address", OK, "Other nodes are told to reach this one at %s.",
             store_link());
    else if (nodes_alone())
        find(visit, "node-address", OK, "This is the only node, so it needs no address.");
    else
        find(visit, "node-address", PROBLEM("Set COS_NODE_ADDRESS, and restart cosd."),
             "Other nodes cannot reach the gadgets that run here.");
}

static void check_persistence(struct visit *visit, const struct health *health)
{
    static const char fix[] = "Set `appendonly yes` and `appendfsync always` in Redis.";
    if (!fitness_persists(health->info))
        find(visit, "redis-persistence", PROBLEM(fix),
             "Redis has no append-only file, so a crash loses all since its last snapshot.");
    else if (health->fsync && strcmp(health->fsync, "always") != 0)
        find(visit, "redis-persistence", WARNING(fix),
             "Redis has `appendfsync %s`, so a power cut loses the latest writes.", health->fsync);
    else
        find(visit, "redis-persistence", OK, "Redis has an append-only file, %s.",
             health->fsync ? "synced before each reply" : "but does not say how often it syncs");
}

static void check_memory(struct visit *visit, const struct health *health)
{
    uint64_t used = 0, limit = 0, machine = 0;
    health_number(health, "total_system_memory", &machine);
    health_number(health, "used_memory", &used);
    health_number(health, "maxmemory", &limit);
    if (fitness_may_evict(health->info))
        find(visit, "redis-memory", PROBLEM("Set `maxmemory-policy noeviction` in Redis."),
             "Redis may evict keys, which would lose data.");
    else if (used > (limit ? limit : room_capacity()) / 10 * 7)
        find(visit, "redis-memory",
             WARNING("Raise Redis's maxmemory, or have gadgets deleted. `cosctl --json admin "
                     "users` shows who stores what."),
             "Redis uses %s of %s. %s", SIZE_TEXT(used), SIZE_TEXT(limit ? limit : room_capacity()),
             limit && used > limit ? "It is full, and refuses nearly every write."
                                   : "Growth is refused as it nears 80%.");
    else if (!limit)
        find(visit, "redis-memory",
             WARNING("Set `maxmemory` in Redis: a quarter of the memory of a machine that also "
                     "runs cosd, or half of one of its own."),
             "Redis has no maxmemory, so cosd takes it to have %s. It uses %s.",
             SIZE_TEXT(room_capacity()), SIZE_TEXT(used));
    else if (machine && limit > machine / 10 * 6)
        find(visit, "redis-memory", WARNING("Lower maxmemory to half, or add memory."),
             "Redis's maxmemory is %s of its machine's %s. Rewriting its append-only file can "
             "take as much again.",
             SIZE_TEXT(limit), SIZE_TEXT(machine));
    else
        find(visit, "redis-memory", OK, "Redis uses %s of its maxmemory of %s.", SIZE_TEXT(used),
             SIZE_TEXT(limit));
}

static void check_clock(struct visit *visit, const struct health *health)
{
    uint64_t microseconds;
    if (!health_number(health, "server_time_usec", &microseconds))
        return;
    int64_t theirs = (int64_t)(microseconds / 1000);
    if (theirs < health->asked_at - SKEW_MAX_MS || theirs > health->answered_at + SKEW_MAX_MS)
        find(visit, "clock",
             WARNING("Run NTP on both machines: alarms and expiry go by their clocks."),
             "This machine's clock and Redis's are %jd s apart.",
             (intmax_t)llabs(theirs - health->answered_at) / 1000);
    else
        find(visit, "clock", OK, "This machine's clock agrees with Redis's.");
}

static void check_redis(struct visit *visit, const struct health *health)
{
    if (health->down)
        find(visit, "redis",
             PROBLEM("Unless that names another cause, start Redis or correct COS_REDIS. For a "
                     "socket, cosd's user must be in the socket's group."),
             "%s", health->down);
    else if (health->read_only)
        find(visit, "redis",
             PROBLEM("Give Redis more memory or disk space, or point COS_REDIS at the primary."),
             "Nothing can be written. %s", health->read_only);
    else
        find(visit, "redis", OK, "Redis takes writes; a query took %.1f ms.",
             health->round_trip_s * 1e3);
    if (health->info) {
        check_persistence(visit, health);
        check_memory(visit, health);
        check_clock(visit, health);
    }
    if (settings.redis.target.path || settings.redis.password ||
        *settings_text("COS_REDIS_CERT", ""))
        find(visit, "redis-access", OK, "Redis is reached by a socket, or with a credential.");
    else
        find(visit, "redis-access", WARNING("Give Redis a password, or only a Unix socket."),
             "Redis has a port and no password, so whoever can connect to it can be any user.");
}

static void visit_finish(struct visit *visit)
{
    char *body = record_text(visit->findings);
    request_set(visit->request, "header:content-type", SPAN("application/json"));
    request_join(visit->request, body_end_new(span_of(body), body), SIZE_MAX);
    json_decref(visit->findings);
    free(visit);
}

/* Its finding also tells cosctl what to fetch. */
static void check_public_url(struct visit *visit)
{
    static const char fix[] = "Set COS_PUBLIC_URL to the address that users open.";
    if (!*settings_text("COS_PUBLIC_URL", "")) {
        find(visit, "public-url", PROBLEM(fix), "COS_PUBLIC_URL is not set, so links lead to %s.",
             settings.public_url);
        return;
    }
    struct fault fault;
    char *text = xasprintf("%s/", settings.public_url);
    char *url = url_normalize(span_of(text), false, &fault);
    free(text);
    if (!url) {
        find(visit, "public-url", PROBLEM(fix), "COS_PUBLIC_URL is wrong: %s", fault.message);
        return;
    }
    struct url_parts parts = url_split(url);
    if (parts.tls || url_is_loopback(&parts))
        find(visit, "public-url", OK, "Links lead to %s.", settings.public_url);
    else
        find(visit, "public-url", WARNING("Serve it over HTTPS."),
             "%s is not encrypted, so sign-ins can be stolen on the way.", settings.public_url);
    char *trusted = realpath(settings_text("COS_FETCH_CA", ""), NULL);
    json_t *finding = json_array_get(visit->findings, json_array_size(visit->findings) - 1);
    json_object_set_new(finding, "site", json_pack("{ssss*}", "url", url, "trusted", trusted));
    free(trusted);
    free(url);
}

static void visit_got_credentials(void *arg, const struct fault *unused, json_t *finding)
{
    struct visit *visit = arg;
    json_object_del(finding, "unreadable");
    if (finding)
        json_array_append(visit->findings, finding);
    check_public_url(visit);
    struct fault fault;
    if (libcurl_load(&fault))
        find(visit, "libcurl", OK, "libcurl loads.");
    else
        find(visit, "libcurl", PROBLEM("Install libcurl 7.87 or later: gatekeepers need it."), "%s",
             fault.message);
    visit_finish(visit);
}

static void visit_got_health(void *arg, const struct health *health)
{
    check_redis(arg, health);
    if (health->down)
        visit_got_credentials(arg, NULL, NULL);
    else
        key_check(visit_got_credentials, arg);
}

void serve_doctor(struct request *request)
{
    struct visit *visit = xmalloc(sizeof *visit);
    *visit = (struct visit){ .request = request, .findings = json_array() };
    check_process(visit);
    check_sqlite(visit);
    check_actor_memory(visit);
    check_permissions(visit);
    check_settings(visit);
    check_address(visit);
    /* A user with the least rights may not ask, and its refusal would be logged as a fault. */
    health_check(!settings.redis.user, visit_got_health, visit);
}
