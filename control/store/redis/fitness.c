#include "store/redis/fitness.h"

#include "loop/loop.h"
#include "loop/report.h"
#include "store/redis/keys.h"
#include "store/redis/room.h"

#define EVICTS "it may evict keys, which would lose data; set its maxmemory-policy to noeviction"

enum { INFO, FORMAT, RESTORING };
enum { REMINDER_MS = 60 * 1000 };

const char fitness_read_only[] = "it is a read-only replica";
const char fitness_restoring[] =
    "a backup is being restored; if `cosctl restore` was cut short, run it again";

/* INFO rather than CONFIG, which hosted services withhold and which would show passwords. */
void fitness_ask(struct query *query)
{
    query_add(query, "INFO");
    query_add(query, "GET " KEY_FORMAT);
    query_add(query, "EXISTS " KEY_RESTORING);
}

static bool info_has(redisReply **replies, const char *line)
{
    return strstr(reply_span(replies[INFO]).data, line) != NULL;
}

bool fitness_may_evict(const char *info)
{
    return !strstr(info, "\nmaxmemory_policy:noeviction\r");
}

bool fitness_persists(const char *info)
{
    return strstr(info, "\naof_enabled:1\r") != NULL;
}

static void check_format(const redisReply *reply)
{
    uint64_t format;
    if (reply->type != REDIS_REPLY_NIL &&
        (!span_to_u64(reply_span(reply), &format) || format != STORE_FORMAT))
        report_fatal("the data in Redis has format %.20s, and this version knows only format %d. "
                     "Upgrade cosd, or choose another COS_REDIS_PREFIX",
                     reply_span(reply).data, STORE_FORMAT);
}

const char *fitness_judge(redisReply **replies)
{
    static bool accepted_before, warned;
    if (info_has(replies, "\nrole:slave\r") || info_has(replies, "\nrole:replica\r"))
        return fitness_read_only;
    check_format(replies[FORMAT]);
    if (fitness_may_evict(reply_span(replies[INFO]).data)) {
        if (!accepted_before)
            report_fatal("refusing this Redis: " EVICTS);
        return EVICTS;
    }
    accepted_before = true;
    bool forgetful = !fitness_persists(reply_span(replies[INFO]).data);
    if (forgetful && !warned)
        report("Redis does not persist each write, so its restart would lose data; set "
               "appendonly yes and appendfsync always");
    warned = forgetful;
    return replies[RESTORING]->integer ? fitness_restoring : NULL;
}

bool fitness_add_format(struct query *query, redisReply **replies)
{
    if (replies[FORMAT]->type != REDIS_REPLY_NIL)
        return false;
    query_add(query, "SETNX " KEY_FORMAT " %d", (int64_t)STORE_FORMAT);
    return true;
}

const struct fault *fitness_explain(const char *error, struct fault *fault)
{
    static struct {
        const char *code, *cause;
        int64_t reported;
    } causes[] = {
        { "OOM ", "Redis is full. The operator can raise its maxmemory, or delete gadgets", 0 },
        { "MISCONF ", "Redis cannot write to its disk", 0 },
        { "NOREPLICAS ", "Redis has too few replicas", 0 },
        { "NOPERM ", "The Redis user lacks a right", 0 },
        { "CROSSSLOT ", "A transaction crossed hash tags", 0 },
    };
    if (strncmp(error, "OOM ", strlen("OOM ")) == 0)
        room_set_exhausted();
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        if (strncmp(error, causes[i].code, strlen(causes[i].code)) != 0)
            continue;
        fault_set(fault, FAULT_UNAVAILABLE, "%s. Redis refused: %s", causes[i].cause, error);
        fault->cause = CAUSE_REDIS_REFUSED;
        if (clock_now() - causes[i].reported >= REMINDER_MS) {
            causes[i].reported = clock_now();
            report("%s", fault->message);
        }
        return fault;
    }
    fault_set(fault, FAULT_UNAVAILABLE, "Redis refused: %s", error);
    fault->cause = CAUSE_REDIS_REFUSED;
    return fault;
}
