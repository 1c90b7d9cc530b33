#include "kernel/gadgets/revise.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernel/code/code.h"
#include "kernel/core/audit.h"
#include "kernel/core/kernel.h"
#include "kernel/gadgets/permit.h"
#include "kernel/observers/view.h"
#include "kernel/sharing/graph.h"
#include "loop/loop.h"
#include "store/gadgets/gadgets.h"
#include "store/nodes/recall.h"
#include "store/users/blueprints.h"

enum { RUNNING_PER_USER = 4, ATTEMPTS_MAX = 8 };

/* The parts that load, or fail to, apart from each other. */
static const char *const halves[] = { "server", "client" };

/* A change or, with no files in `revision`, a check. */
struct job {
    OP_HEADER;
    struct list link;
    struct principal *who;
    char gadget[ID_SIZE];
    struct revision revision;
    unsigned attempts; /* 0 while it waits */

    /* Of this attempt. */
    struct pool *attempt;
    struct snapshot *snapshot;
    json_t *files, *title, *outcome; /* the last is of kernel.code_try */
};

/*
 * Each is a call, so the sessions bound them. A gadget's run one at a time, so that on one node
 * they do not conflict; and a user's a few at a time, since each takes a process.
 */
static struct list jobs = LIST_OF(jobs);
static struct task starter;

static void job_read(struct job *job);

static bool job_may_start(const struct job *job)
{
    size_t of_user = 0;
    for (const struct list *link = jobs.next; link != &jobs; link = link->next) {
        const struct job *other = CONTAINER_OF(link, struct job, link);
        if (other->attempts && strcmp(other->gadget, job->gadget) == 0)
            return false;
        of_user += other->attempts && strcmp(other->who->user, job->who->user) == 0;
    }
    return of_user < RUNNING_PER_USER;
}

static void start_waiting(void *arg)
{
    for (struct list *link = jobs.next; link != &jobs; link = link->next) {
        struct job *job = CONTAINER_OF(link, struct job, link);
        if (!job->attempts && job_may_start(job))
            job_read(job);
    }
}

static void job_forget_attempt(void *arg)
{
    struct job *job = arg;
    pool_unref(job->attempt);
    json_decref(job->files);
    json_decref(job->title);
    json_decref(job->outcome);
    job->attempt = NULL;
    job->files = job->title = job->outcome = NULL;
}

/* Takes `result`. */
static void job_finish(struct job *job, const struct fault *fault, json_t *result)
{
    list_remove(&job->link);
    task_defer(&starter, start_waiting, NULL);
    pool_on_free(job->pool, job_forget_attempt, job);
    value_op_finish(job, fault, pool_take(job->pool, result));
}

static int64_t base_version(const struct job *job)
{
    return job->snapshot->gadget->version;
}

static json_t *base_files(const struct job *job)
{
    return job->snapshot->files;
}

static json_t *problem_list(const json_t *problems)
{
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(halves); i++)
        if (json_object_get(problems, halves[i]))
            json_array_append(list, json_object_get(problems, halves[i]));
    return list;
}

static void job_recalled(void *arg, const struct fault *fault, json_t *value)
{
    struct job *job = arg;
    job_finish(job, fault,
               fault ? NULL
                     : json_pack("{sIso}", "version", (json_int_t)base_version(job) + 1, "problems",
                                 problem_list(job->outcome)));
}

static void job_stored(void *arg, const struct fault *fault, json_t *value)
{
    struct job *job = arg;
    bool conflict = fault && fault->code == FAULT_CONFLICT;
    if (conflict && job->attempts < ATTEMPTS_MAX) {
        job_read(job);
        return;
    }
    /* After a fault it may still have been made, and no session may go on as if it had not. */
    if (conflict) {
        job_finish(job, fault, NULL);
        return;
    }
    kernel.code_changed(job->gadget);
    recall(RECALL_GADGET, json_pack("{ss}", "gadget", job->gadget), fault, NULL, job_recalled, job);
}

/* A title that gadget.json only repeats does not undo a renaming. */
static const char *new_title(const struct job *job)
{
    json_t *before = code_manifest(base_files(job)), *after = code_manifest(job->files);
    bool same = json_equal(json_object_get(before, "title"), json_object_get(after, "title"));
    json_decref(before);
    json_decref(after);
    return same ? NULL : json_string_value(job->title);
}

static void job_reopened(void *arg, const struct fault *fault, struct access *access)
{
    static const struct fault lowered = { .code = FAULT_DENIED,
                                          .message = "You can no longer change this gadget." };
    struct job *job = arg;
    if (fault || job->who->revoked || access->role < ROLE_BUILD) {
        job_finish(job, fault ? fault : &lowered, NULL);
        return;
    }
    struct gadget_update update = {
        .title = new_title(job),
        .origin = job->revision.origin,
        .entry = audit_entry(job->pool, job->who,
                             (struct event){ .name = "gadget.update",
                                             .gadget = job->gadget,
                                             .restored = job->revision.restored }),
        .files = job->files,
        .base_files = base_files(job),
        .base_version = base_version(job),
        .compiled = json_object_get(job->outcome, "compiled"),
    };

    store_update_gadget(job->gadget, &update, job_stored, job);
}

/* The wait and the trial can be long, and access may have ended meanwhile. */
static void job_permitted(void *arg, const struct fault *fault, json_t *value)
{
    struct job *job = arg;
    if (fault)
        job_finish(job, fault, NULL);
    else
        gadget_view(job->who, span_of(job->gadget), job_reopened, job);
}

static void job_commit(struct job *job)
{
    permit_files(job->pool, job->snapshot->gadget->owner, base_files(job), job->files,
                 job_permitted, job);
}

static const struct fault *refusal_of(const json_t *problem, struct fault *fault)
{
    const char *file = record_string(problem, "file"), *text = record_string(problem, "message");
    int64_t line = record_integer(problem, "line");
    return line ? fault_set(fault, FAULT_LOAD_FAILED, "%s:%" PRId64 ": %s", file, line, text)
                : fault_set(fault, FAULT_LOAD_FAILED, "%s: %s", file, text);
}

static void job_tried_base(void *arg, const struct fault *fault, json_t *earlier)
{
    struct job *job = arg;
    struct fault refusal;
    for (size_t i = 0; !fault && i < COUNT_OF(halves); i++) {
        const json_t *problem = json_object_get(job->outcome, halves[i]);
        if (problem && !json_object_get(earlier, halves[i]))
            fault = refusal_of(problem, &refusal);
    }
    if (fault)
        job_finish(job, fault, NULL);
    else
        job_commit(job);
}

static void job_tried(void *arg, const struct fault *fault, json_t *outcome)
{
    struct job *job = arg;
    job->outcome = json_incref(outcome);
    if (fault || !job->files)
        job_finish(job, fault, fault ? NULL : problem_list(outcome));
    else if (json_object_get(outcome, "server") || json_object_get(outcome, "client"))
        kernel.code_try(job->who->user, base_files(job), job_tried_base, job);
    else
        job_commit(job);
}

static json_t *files_after(const struct job *job)
{
    if (!job->revision.partial)
        return json_incref(job->revision.files);
    json_t *files = json_copy(base_files(job)), *file;
    const char *name;
    json_object_foreach (job->revision.files, name, file) {
        if (json_is_null(file))
            json_object_del(files, name);
        else
            json_object_set(files, name, file);
    }
    return files;
}

static bool job_prepare(struct job *job, struct fault *fault)
{
    const json_t *expected = json_object_get(job->revision.options, "expectedVersion");
    if (expected && json_integer_value(expected) != base_version(job)) {
        fault_set(fault, FAULT_CONFLICT,
                  "The code is at version %" PRId64 ", not %" PRId64
                  ": somebody has changed it. Read it again first.",
                  base_version(job), (int64_t)json_integer_value(expected));
        return false;
    }
    job->files = files_after(job);
    return code_check(job->files, &job->title, fault);
}

static bool is_forced(const struct job *job)
{
    return json_is_true(json_object_get(job->revision.options, "force"));
}

static void job_got_snapshot(void *arg, const struct fault *fault, struct snapshot *snapshot)
{
    struct job *job = arg;
    struct fault wrong;
    job->snapshot = snapshot;
    job->attempt = fault ? NULL : pool_ref(snapshot->pool);
    if (fault)
        job_finish(job, fault, NULL);
    else if (!job->revision.files)
        kernel.code_try(job->who->user, base_files(job), job_tried, job);
    else if (!job_prepare(job, &wrong))
        job_finish(job, &wrong, NULL);
    else if (is_forced(job))
        kernel.code_compile(job->who->user, job->files, job_tried, job);
    else
        kernel.code_try(job->who->user, job->files, job_tried, job);
}

static bool is_tried(const char *name)
{
    return code_is_server_module(name) || strcmp(name, "client.js") == 0;
}

/* Of the files that stay, only those that are looked at are read. */
static void job_read(struct job *job)
{
    const struct revision *revision = &job->revision;
    struct snapshot_order order = { 0 };
    if (revision->partial || !revision->files)
        order.files = (struct file_choice){ is_forced(job) ? code_is_server_module : is_tried,
                                            revision->files, .sizes = true };
    job->attempts++;
    job_forget_attempt(job);
    store_get_snapshot(job->gadget, &order, job_got_snapshot, job);
}

void gadget_revise(struct principal *who, const char *gadget, const struct revision *revision,
                   value_cb *done, void *arg)
{
    struct job *job = value_op_new(sizeof *job, done, arg);
    job->who = principal_keep(job->pool, who);
    job->revision = *revision;
    pool_share(job->pool, revision->files);
    pool_share(job->pool, revision->origin);
    pool_share(job->pool, revision->options);
    id_copy(job->gadget, gadget);
    list_append(&jobs, &job->link);
    if (job_may_start(job))
        job_read(job);
}

void gadget_check(struct principal *who, const char *gadget, value_cb *done, void *arg)
{
    gadget_revise(who, gadget, &(struct revision){ 0 }, done, arg);
}
