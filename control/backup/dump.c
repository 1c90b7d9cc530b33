/*
 * Gadgets are read first, and the keys are then surveyed again. So every user and account that a
 * gadget names is in the backup, and a gadget that has gained a new kind of key is read once more.
 */
#include "backup/dump.h"

#include <stdlib.h>

#include "backup/job.h"
#include "backup/names.h"
#include "backup/unit.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/admin/audit.h"
#include "store/redis/fitness.h"
#include "store/redis/keys.h"

enum { PART_BYTES = 1024 * 1024, PART_STEPS = 500 };

static struct {
    char gadget[ID_SIZE]; /* or empty */
    char *pattern;
    struct record_writer writer;
    json_t *units; /* by tag, the names that were found */
    json_t *names; /* those of the unit that is being read */
    void *place;   /* in `units` */
    json_t *first; /* in the second round, the first one's `units` that are yet to come */
    json_t *done;  /* by tag, the gadgets that are in the backup */
    size_t total, users;
    void (*next)(void); /* NULL once all has been written */
    unsigned steps;
} dump;

void dump_cleanup(void)
{
    unit_cancel();
    writer_free(&dump.writer);
    free(dump.pattern);
    json_decref(dump.units);
    json_decref(dump.names);
    json_decref(dump.first);
    json_decref(dump.done);
    memset(&dump, 0, sizeof dump);
}

static void dump_go_on(void (*next)(void))
{
    struct buf *out = &dump.writer.out;
    dump.next = next;
    if (next && out->len < PART_BYTES && ++dump.steps < PART_STEPS) {
        next();
        return;
    }
    struct span part = { out->data, out->len < PART_BYTES ? out->len : PART_BYTES };
    json_t *bytes = value_bytes(part);
    buf_consume(out, part.len);
    job_answer(json_pack("{sosIsIsIsb}", "bytes", bytes, "users", (json_int_t)dump.users, "gadgets",
                         (json_int_t)json_object_size(dump.done), "total", (json_int_t)dump.total,
                         "finished", !next && !out->len));
}

static bool is_undisturbed(redisReply **replies)
{
    if (replies[0]->integer)
        job_fail(FAULT(FAULT_UNAVAILABLE, "Redis is unavailable: %s", fitness_restoring));
    return !replies[0]->integer;
}

static void ask_if_restoring(job_step *step)
{
    struct query query = { 0 };
    query_add(&query, "EXISTS " KEY_RESTORING);
    job_send(&query, step);
}

/* A full Redis can still be backed up. */
static void dump_audited(void *arg, const struct fault *fault, json_t *value)
{
    writer_end(&dump.writer);
    dump_go_on(NULL);
}

static void dump_finish(redisReply **replies)
{
    if (!is_undisturbed(replies))
        return;
    if (*dump.gadget && !json_object_size(dump.done)) {
        job_fail(&fault_no_gadget);
        return;
    }
    json_t *entry = json_pack("{sssbss*}", "event", "backup.create", "operator", true, "gadget",
                              *dump.gadget ? dump.gadget : NULL);
    audit_append(entry, dump_audited, NULL);
    json_decref(entry);
}

static void next_unit(void);

static void unit_done(bool found)
{
    const char *tag = json_object_iter_key(dump.place);
    if (found && tag_gadget(tag))
        json_object_set_new(dump.done, tag, json_true());
    dump.users += found && !strncmp(tag, "u:", 2);
    dump.place = json_object_iter_next(dump.units, dump.place);
    dump_go_on(next_unit);
}

/* Entries on their way to the audit log come and go all the time, and are no reason. */
static bool has_new_kind(json_t *names, const json_t *read)
{
    const char *name;
    const json_t *each;
    json_object_foreach (names, name, each)
        if (!json_object_get(read, name) && !name_outlasts_restore(name))
            return true;
    return false;
}

static json_t *names_to_read(const char *tag, json_t *found)
{
    const char *gadget = tag_gadget(tag), *name;
    json_t *names = gadget ? names_of_gadget(gadget, found) : json_object(), *each;
    json_t *before = gadget ? json_object_get(dump.first, tag) : NULL;
    json_t *read = before ? names_of_gadget(gadget, before) : NULL;
    if (gadget && !has_new_kind(names, read))
        json_object_clear(names);
    json_decref(read);
    json_object_foreach (!gadget && dump.first ? found : NULL, name, each)
        if (!name_is_transient(span_of(name)))
            json_object_set_nocheck(names, name, each);
    return names;
}

static void plan(json_t *tags);

static void next_unit(void)
{
    if (dump.place) {
        const char *tag = json_object_iter_key(dump.place);
        json_t *names = names_to_read(tag, json_object_iter_value(dump.place));
        json_decref(dump.names);
        dump.names = names;
        /* Freeing them all at the end would hold the loop. */
        if (dump.first) {
            json_object_del(dump.first, tag);
            json_object_iter_set_new(dump.units, dump.place, json_null());
        }
        if (!json_object_size(names)) {
            unit_done(false);
            return;
        }
        unit_read(&(struct unit_reading){ .tag = tag,
                                          .names = names,
                                          .loose = !*tag || strcmp(tag, TAG_AUDIT) == 0,
                                          .writer = &dump.writer,
                                          .pause = dump_go_on,
                                          .done = unit_done });
    } else if (dump.first) {
        ask_if_restoring(dump_finish);
    } else {
        dump.first = dump.units;
        dump.units = NULL;
        job_survey(dump.pattern, plan);
    }
}

static void plan(json_t *tags)
{
    const char *tag;
    json_t *found;
    dump.units = tags;
    json_object_foreach (tags, tag, found)
        dump.total += tag_gadget(tag) && !json_object_get(dump.first, tag);
    dump.place = json_object_iter(dump.units);
    dump_go_on(next_unit);
}

static void dump_survey(void)
{
    job_survey(dump.pattern, plan);
}

static void dump_checked(redisReply **replies)
{
    if (is_undisturbed(replies))
        job_answer(NULL);
}

void dump_start(const char *gadget)
{
    id_copy(dump.gadget, gadget ? gadget : "");
    dump.pattern = gadget ? xasprintf("{g:%s}:*", gadget) : xstrdup("*");
    dump.done = json_object();
    dump.next = dump_survey;
    writer_begin(&dump.writer,
                 json_pack("{sIss*}", "created", (json_int_t)clock_now(), "gadget", gadget));
    ask_if_restoring(dump_checked);
}

void dump_read(void)
{
    dump.steps = 0;
    dump_go_on(dump.next);
}
