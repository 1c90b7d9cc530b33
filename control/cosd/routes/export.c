/*
 * cosd opens a session of its own on the actor's control entry, and pulls the file from it one
 * piece at a time, as the client's credit allows. The reply's headers wait for the first piece, so
 * an export that fails early is an error page, and one that fails later a broken download.
 */
#include "cosd/routes/export.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "cosd/channels/port_end.h"
#include "cosd/config/settings.h"
#include "cosd/nodes/locate.h"
#include "kernel/calls/guestbook.h"
#include "kernel/calls/remote.h"
#include "kernel/code/formats.h"
#include "kernel/observers/view.h"
#include "rpc/json.h"
#include "store/redis/query.h"

enum { ANSWER_WAIT_MS = 30 * 1000, ANSWER_MAX = 1024 * 1024, FILE_NAME_MAX = 150 };

/* One call to the actor is out at a time, and it is freed only when none is. */
struct export_job {
    struct end *session;
    struct cap *handler, *download;
    value_cb *listed;
    void *arg;

    struct request *request; /* until it is answered */
    json_t *title, *format;
    struct end end; /* joined to the request from then on */
    int64_t credit;
    bool reading;
};

static void job_free(struct export_job *job)
{
    if (job->session)
        port_end_close(job->session);
    cap_unref(job->handler);
    cap_unref(job->download);
    json_decref(job->title);
    json_decref(job->format);
    loop_free_later(job);
}

/* ---- Listing ---- */

static void list_answered(void *arg, const struct fault *fault, json_t *offered)
{
    struct export_job *job = arg;
    struct fault wrong;
    json_t *formats = fault ? NULL : formats_check(offered, &wrong);
    bool only_listing = !job->request;
    job->listed(job->arg, fault ? fault : formats ? NULL : &wrong, formats);
    json_decref(formats);
    if (only_listing)
        job_free(job);
}

static void session_closed(void *arg)
{
    struct export_job *job = arg;
    job->session = NULL;
}

static void list_connected(void *arg, const struct fault *fault, struct end *session)
{
    struct export_job *job = arg;
    if (fault) {
        list_answered(job, fault, NULL);
        return;
    }
    struct rpc_limits limits = {
        .message = ANSWER_MAX, .depth = 8, .exports = 64, .memory = 4 * ANSWER_MAX, .map_work = 0
    };
    struct port_end_config config = { .limits = &limits, .closed = session_closed, .arg = job };
    job->session = port_end_new(&config, &job->handler);
    end_join(session, job->session);
    remote_call(job->handler, "formats", json_array(), ANSWER_WAIT_MS, list_answered, job);
}

void export_list(const char *gadget, value_cb *done, void *arg)
{
    struct export_job *job = xmalloc(sizeof *job);
    *job = (struct export_job){ .listed = done, .arg = arg };
    locate_connect(gadget, SESSION_CONTROL, NULL, list_connected, job);
}

/* ---- Downloading ---- */

static void download_fail(struct export_job *job, const struct fault *fault)
{
    if (job->request && (fault->code == FAULT_INVALID || fault->cause == CAUSE_ACTOR_ENDED))
        request_refuse(job->request, 500,
                       FAULT(fault->code, "The export failed: %s", fault->message)->message);
    else if (job->request)
        request_fail(job->request, fault);
    else
        end_send_close(&job->end, CLOSE_FAILED, span_of(fault->message));
    job_free(job);
}

/* The title is the user's text: RFC 8187 carries it whole, and older clients get "export". */
static void set_headers(const struct export_job *job)
{
    const char *extension = record_string(job->format, "fileExtension");
    struct span title = utf8_prefix(value_span(job->title), FILE_NAME_MAX);
    struct buf value = { 0 };
    buf_printf(&value, "attachment; filename=\"export%s\"; filename*=UTF-8''", extension);
    for (uint8_t byte; span_take_u8(&title, &byte);)
        buf_printf(&value, isalnum(byte) ? "%c" : "%%%02X", strchr("/\\", byte) ? '_' : byte);
    buf_put_text(&value, extension);
    request_set(job->request, "header:content-disposition", buf_span(&value));
    request_set(job->request, "header:content-type",
                span_of(record_string(job->format, "contentType")));
    buf_free(&value);
}

static value_cb download_got_piece;

static void download_next(struct export_job *job)
{
    if (job->reading)
        return;
    if (!job->request && !job->end.peer) {
        job_free(job);
    } else if (job->credit > 0) {
        job->reading = true;
        remote_call(job->download, "read", json_array(), ANSWER_WAIT_MS, download_got_piece, job);
    }
}

static void download_receive(struct end *end, const struct frame *frame)
{
    struct export_job *job = CONTAINER_OF(end, struct export_job, end);
    struct span payload = frame->payload;
    uint32_t bytes;
    if (frame->type == FRAME_CREDIT && span_take_u32(&payload, &bytes))
        job->credit += bytes;
    download_next(job);
}

static void download_got_piece(void *arg, const struct fault *fault, json_t *piece)
{
    struct export_job *job = arg;
    struct frame frame = { .type = json_is_null(piece) ? FRAME_MESSAGE : FRAME_PART };
    if (fault || (frame.type == FRAME_PART && (!value_get_bytes(piece, &frame.payload) ||
                                               frame.payload.len > CHANNEL_PIECE_MAX))) {
        download_fail(job, fault ? fault : FAULT(FAULT_INVALID, "It did not give bytes."));
        return;
    }
    if (job->request) {
        set_headers(job);
        request_join(job->request, &job->end, SIZE_MAX);
        job->request = NULL;
    }
    job->credit -= (int64_t)frame_cost(frame.payload);
    end_send(&job->end, &frame);
    if (frame.type == FRAME_MESSAGE)
        end_send_close(&job->end, CLOSE_NORMAL, SPAN(""));
    job->reading = false;
    download_next(job);
}

static void download_listed(void *arg, const struct fault *fault, json_t *formats)
{
    struct export_job *job = arg;
    struct span id = request_field(job->request, "path");
    span_take(&id, strlen("/g/") + strlen(job->request->gadget) + strlen("/export/"),
              &(struct span){ 0 });
    job->format = json_incref(formats_find(formats, id));
    if (fault || !job->format) {
        download_fail(job, fault ? fault
                                 : FAULT(FAULT_NOT_FOUND, "The gadget has no such export format."));
    } else if (strcmp(record_string(job->format, "mode"), "server") != 0) {
        download_fail(
            job, FAULT(FAULT_NOT_FOUND, "That format is made by a browser, not by the server."));
    } else {
        job->download = remote_send(job->handler, "open", json_pack("[o]", value_text(id)));
        download_next(job);
    }
}

static void download_opened(void *request, const struct fault *fault, struct access *access)
{
    if (fault) {
        request_fail(request, fault);
        return;
    }
    struct export_job *job = xmalloc(sizeof *job);
    *job = (struct export_job){ .listed = download_listed,
                                .arg = job,
                                .request = request,
                                .title = json_string(access->gadget->title),
                                .end.receive = download_receive,
                                .credit = CHANNEL_WINDOW };
    request_hold_pass(request, access);
    request_set(request, "gadget", span_of(job->request->gadget));
    locate_connect(job->request->gadget, SESSION_CONTROL, guest_of(job->request->who),
                   list_connected, job);
}

void serve_export(struct request *request)
{
    gadget_visit(request->who, span_of(request->gadget), download_opened, request);
}
