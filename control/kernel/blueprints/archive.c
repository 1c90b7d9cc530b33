#include "kernel/blueprints/archive.h"

#include <stdlib.h>

#include "kernel/calls/convert.h"
#include "kernel/calls/remote.h"
#include "kernel/calls/types.h"
#include "kernel/code/code.h"
#include "kernel/code/draft.h"
#include "kernel/core/kernel.h"
#include "kernel/manifests/registry.h"
#include "loop/loop.h"
#include "rpc/json.h"
#include "store/redis/query.h"

enum { PIECE_SIZE = 256 * 1024, JOB_TIMEOUT_MS = 5 * 60 * 1000 };

json_t *archive_catalog(void)
{
    json_t *catalog = json_array();
    const struct gatekeeper *gatekeeper;
    for (size_t i = 0; (gatekeeper = gatekeeper_at(i)); i++)
        FOR_EACH (resource, gatekeeper->resources)
            json_array_append_new(catalog,
                                  json_pack("{ssssssss}", "gatekeeper", gatekeeper->name, "site",
                                            gatekeeper->service ? gatekeeper->service->site : "",
                                            "kind", resource->kind, "url", resource->url));
    return catalog;
}

/* The actor may have been subverted, so its answer is checked as a client's argument would be. */
json_t *archive_draft(json_t *decoded, const char *title, struct fault *fault)
{
    const struct param shape[] = {
        REQUIRED("archive",
                 RECORD(OPTIONAL("title", &type_text), OPTIONAL("description", &type_text),
                        OPTIONAL("bindings", &type_any), REQUIRED("files", &type_files))),
        { 0 },
    };
    json_t *args = json_pack("[O?]", decoded), *draft = NULL;
    json_t *under = json_pack("{so}", "title", value_text(span_of(title)));
    if (!decoded)
        fault_set(fault, FAULT_INVALID,
                  "The archive must hold at most %d files, with no NUL in their names.",
                  CODE_FILES_MAX);
    else if (types_check("finish", shape, args, fault) &&
             draft_check_layer(decoded, "the archive", fault))
        draft = draft_make(json_object_get(decoded, "files"), under, decoded, fault);
    json_decref(under);
    json_decref(args);
    return draft;
}

const struct fault *archive_fault(const struct payload *error, const char *verb,
                                  struct fault *fault)
{
    char *code = value_error_code(error), *message = payload_message(error);
    if (code)
        fault_set(fault, strcmp(code, "limit") == 0 ? FAULT_LIMIT : FAULT_INVALID, "%s", message);
    else
        fault_set(fault, FAULT_INVALID, "The archive could not be %s. %s", verb, message);
    free(code);
    free(message);
    return fault;
}

/* It lasts until the actor's answer comes, which stopping the actor guarantees. */
struct job {
    OP_HEADER;
    struct actor *actor; /* NULL once stopped */
    struct cap *main;
    struct timer deadline;
    struct span unread;
    const char *title;
};

static void job_stop(void *arg)
{
    struct job *job = arg;
    struct actor *actor = job->actor;
    job->actor = NULL;
    timer_stop(&job->deadline);
    if (actor)
        kernel.decoder_stop(actor);
}

/* Takes `value`. */
static void job_finish(struct job *job, const struct fault *fault, json_t *value)
{
    cap_unref(job->main);
    job_stop(job);
    value_op_finish(job, fault, pool_take(job->pool, value));
}

/* NULL, having refused, if there is no actor to be had. */
static struct job *job_start(const char *user, value_cb *done, void *arg)
{
    struct fault fault;
    struct cap *main;
    struct actor *actor = kernel.decoder_start(user, &main, &fault);
    if (!actor) {
        value_refuse(done, arg, &fault);
        return NULL;
    }
    struct job *job = value_op_new(sizeof *job, done, arg);

    job->actor = actor;
    job->main = main;
    timer_start(&job->deadline, JOB_TIMEOUT_MS, job_stop, job);
    return job;
}

static void job_ask(struct job *job, const char *method, json_t *args, cap_cb *answered)
{
    remote_ask(job->main, method, args, answered, job);
}

/* True, having finished the job, if the actor refused or has gone. */
static bool job_failed(struct job *job, const struct cap *answer, const char *verb)
{
    if (answer->state != CAP_REJECTED)
        return false;
    job_finish(job, archive_fault(answer->value, verb, &(struct fault){ 0 }), NULL);
    return true;
}

static void read_decoded(void *arg, json_t *decoded, const char *problem)
{
    struct job *job = arg;
    struct fault fault;
    json_t *draft = archive_draft(decoded, job->title, &fault);
    job_finish(job, draft ? NULL : &fault, draft);
}

static void read_finished(void *job, struct cap *answer)
{
    if (!job_failed(job, answer, "decoded"))
        convert_payload(answer->value, ARCHIVE_VALUES_MAX, read_decoded, job);
}

static void read_next(void *arg, struct cap *answer)
{
    struct job *job = arg;
    if (answer && job_failed(job, answer, "decoded"))
        return;
    struct span piece;
    span_take(&job->unread, job->unread.len < PIECE_SIZE ? job->unread.len : PIECE_SIZE, &piece);
    if (piece.len)
        job_ask(job, "write", json_pack("[o]", value_bytes(piece)), read_next);
    else
        job_ask(job, "finish", json_pack("[o]", archive_catalog()), read_finished);
}

void archive_read(struct span bytes, const char *title, value_cb *done, void *arg)
{
    struct job *job = job_start("", done, arg);
    if (!job)
        return;
    job->unread = bytes;
    job->title = title;
    read_next(job, NULL);
}

static void write_decoded(void *job, json_t *value, const char *problem)
{
    struct span bytes;
    if (value_get_bytes(value, &bytes))
        job_finish(job, NULL, json_incref(value));
    else
        job_finish(job, FAULT(FAULT_INVALID, "The archive could not be written."), NULL);
}

static void write_finished(void *job, struct cap *answer)
{
    if (!job_failed(job, answer, "written"))
        convert_payload(answer->value, 4, write_decoded, job);
}

void archive_write(const char *user, json_t *draft, json_t *stamp, value_cb *done, void *arg)
{
    struct job *job = job_start(user, done, arg);
    if (job)
        job_ask(job, "encode", json_pack("[OOo]", draft, stamp, archive_catalog()), write_finished);
}
