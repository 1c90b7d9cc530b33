/* ArchiveImport: a .gadget file on its way in. An actor decodes it; the kernel reads none of it. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"
#include "kernel/blueprints/archive.h"
#include "kernel/blueprints/blueprints.h"
#include "kernel/calls/convert.h"
#include "kernel/calls/remote.h"
#include "kernel/code/draft.h"
#include "kernel/core/kernel.h"
#include "kernel/gadgets/create.h"
#include "kernel/gadgets/revise.h"
#include "loop/loop.h"
#include "rpc/json.h"

enum { IMPORTS_PER_USER = 8, STEP_TIMEOUT_MS = 5 * 60 * 1000 };

/* A session's calls run one at a time, and each keeps its object, so `call` outlives no import. */
struct import {
    struct list link; /* in `under_way` while it has a decoder */
    char user[ID_SIZE];
    bool publishes;       /* a blueprint, and not a gadget */
    char target[ID_SIZE]; /* empty for a new one */
    struct actor *actor;
    struct cap *decoder;
    struct fault ended; /* the answer to every call once the decoder has gone */
    struct timer deadline;
    struct call *call;
};

static struct list under_way = LIST_OF(under_way);

static void import_end(struct import *import, const struct fault *why)
{
    if (!import->decoder)
        return;
    import->ended = *why;
    list_remove(&import->link);
    timer_stop(&import->deadline);
    cap_unref(import->decoder);
    import->decoder = NULL;
    kernel.decoder_stop(import->actor);
}

static void import_timed_out(void *import)
{
    import_end(import, FAULT(FAULT_LIMIT, "The import was idle for too long, and has ended."));
}

/* Sends a call on to the decoder. Takes `args`. */
static void import_ask(struct call *call, const char *method, json_t *args, cap_cb *answered)
{
    struct import *import = call->self;
    if (import->decoder) {
        import->call = call;
        timer_start(&import->deadline, STEP_TIMEOUT_MS, import_timed_out, import);
        remote_ask(import->decoder, method, args, answered, import);
    } else {
        call_finish(call, &import->ended, NULL);
        json_decref(args);
    }
}

/* True, having finished the call, if the decoder refused or has gone. */
static bool import_failed(struct import *import, const struct cap *answer)
{
    if (answer->state == CAP_REJECTED) {
        import_end(import, archive_fault(answer->value, "decoded", &(struct fault){ 0 }));
    }
    if (import->decoder)
        return false;
    call_finish(import->call, &import->ended, NULL);
    return true;
}

static void write_answered(void *arg, struct cap *answer)
{
    struct import *import = arg;
    if (import_failed(import, answer))
        return;
    timer_start(&import->deadline, kernel.idle_timeout_ms, import_timed_out, import);
    call_finish(import->call, NULL, NULL);
}

void api_import_write(struct call *call, json_t *const argv[])
{
    import_ask(call, "write", json_pack("[O]", argv[0]), write_answered);
}

static void finish_replaced(void *arg, const struct fault *fault, json_t *value)
{
    struct import *import = arg;
    json_t *id = json_string(import->target);
    call_finish(import->call, fault, id);
    json_decref(id);
}

static void replace_code(struct import *import, json_t *draft)
{
    struct revision revision = { .files = json_object_get(draft, "files"),
                                 .origin = draft_origin(draft) };
    gadget_revise(import->call->who, import->target, &revision, finish_replaced, import);
    json_decref(revision.origin);
}

static void finish_published(void *call, const struct fault *fault, json_t *record)
{
    call_finish(call, fault, json_object_get(record, "id"));
}

static void finish_decoded(void *arg, json_t *decoded, const char *problem)
{
    struct import *import = arg;
    struct fault fault = { .code = FAULT_INVALID,
                           .message = "This import has already been finished." };
    json_t *draft = archive_draft(decoded, "Untitled", &fault);
    struct call *call = import->call;
    import_end(import, &fault);
    if (!draft) {
        call_finish(call, &fault, NULL);
    } else if (import->publishes) {
        blueprint_publish(call->who, import->target, draft, NULL, finish_published, call);
    } else if (*import->target) {
        replace_code(import, draft);
    } else {
        gadget_create_from(call->who, draft, call_finish, call);
    }
    json_decref(draft);
}

static void finish_answered(void *import, struct cap *answer)
{
    if (!import_failed(import, answer))
        convert_payload(answer->value, ARCHIVE_VALUES_MAX, finish_decoded, import);
}

void api_import_finish(struct call *call, json_t *const argv[])
{
    import_ask(call, "finish", json_pack("[o]", archive_catalog()), finish_answered);
}

void api_import_dispose(void *import)
{
    import_end(import, &(struct fault){ 0 });
    free(import);
}

static size_t imports_of(const char *user)
{
    size_t count = 0;
    for (struct list *link = under_way.next; link != &under_way; link = link->next)
        count += strcmp(CONTAINER_OF(link, struct import, link)->user, user) == 0;
    return count;
}

static void begin(struct call *call, bool publishes, const char *target)
{
    struct fault fault;
    struct actor *actor = NULL;
    struct cap *decoder = NULL;
    if (imports_of(call->who->user) == IMPORTS_PER_USER)
        fault_set(&fault, FAULT_LIMIT, "A user is limited to %d imports at a time.",
                  IMPORTS_PER_USER);
    else
        actor = kernel.decoder_start(call->who->user, &decoder, &fault);
    if (!actor) {
        call_finish(call, &fault, NULL);
        return;
    }
    struct import *import = xmalloc(sizeof *import);
    *import = (struct import){ .actor = actor, .decoder = decoder, .publishes = publishes };
    id_copy(import->user, call->who->user);
    id_copy(import->target, target ? target : "");
    list_append(&under_way, &import->link);
    timer_start(&import->deadline, kernel.idle_timeout_ms, import_timed_out, import);
    call_return_object(call, &import_api, import);
}

void import_begin(struct call *call, const char *gadget)
{
    begin(call, false, gadget);
}

void import_begin_blueprint(struct call *call, const char *blueprint)
{
    begin(call, true, blueprint);
}
