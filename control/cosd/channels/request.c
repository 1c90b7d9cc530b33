#include "cosd/channels/request.h"

#include <stdlib.h>

#include "kernel/sharing/standing.h"
#include "loop/counters.h"
#include "store/gadgets/presence.h"
#include "store/users/standings.h"

enum { BODY_WAIT_MS = 30 * 1000, LARGE_BODIES_PER_USER = 16 };

#define SIGNED_OUT "You have been signed out."

static const unsigned fault_statuses[] = {
    [FAULT_SIGNED_OUT] = 401,  [FAULT_NOT_FOUND] = 404, [FAULT_DENIED] = 403,
    [FAULT_INVALID] = 400,     [FAULT_LIMIT] = 429,     [FAULT_UNAVAILABLE] = 503,
    [FAULT_UNVERIFIED] = 403,  [FAULT_RETRY] = 503,     [FAULT_CONFLICT] = 409,
    [FAULT_LOAD_FAILED] = 400,
};

static struct list open_requests = LIST_OF(open_requests);

static void request_free_if_done(struct request *request)
{
    if (request->held || request->channels || request->parked)
        return;
    buf_free(&request->fields);
    buf_free(&request->reply);
    principal_unref(request->who);
    request->who = NULL;
    loop_free_later(request);
}

static void request_let_go(struct request *request)
{
    request->held = false;
    buf_free(&request->fields);
    request_free_if_done(request);
}

static void request_leave_link(struct request *request)
{
    if (request->channels)
        idmap_remove(&request->channels->requests, request->id);
    request->channels = NULL;
}

/* The request is over, one way or another. */
static void request_detach(struct request *request, uint16_t code, struct span reason)
{
    request_leave_link(request);
    request->parked = false;
    counters.websockets -= request->upgrade;
    list_remove(&request->link);
    timer_stop(&request->deadline);
    pass_release(&request->pass);
    if (request->present)
        presence_leave(request->gadget, request->who->name);
    request->present = false;
    buf_free(&request->early);
    end_send_close(&request->end, code, reason);
    request_free_if_done(request);
}

/* The other side has ended the channel. */
static void request_lose(struct request *request, uint16_t code, struct span reason)
{
    if (!request->lost || (code != CLOSE_LOST && code != CLOSE_WILL_RESUME)) {
        request_detach(request, code, reason);
        return;
    }
    request_leave_link(request);
    request->parked = true;
    request->lost(request->end.peer);
}

static struct buf *request_output(struct request *request)
{
    return conn_output(&request->channels->conn);
}

static void request_reply(struct request *request, unsigned status)
{
    counters.responses[status / 100 % COUNT_OF(counters.responses)] += !request->operator_socket;
    field_put_number(&request->reply, "status", status);
    frame_put(request_output(request), FRAME_REPLY, request->id, buf_span(&request->reply));
    buf_free(&request->reply);
    request->replied = true;
}

static void request_reply_error(struct request *request, unsigned status, struct span message)
{
    request_set(request, "page", SPAN("error"));
    request_set(request, "message", message);
    if (status == 401)
        request_set(request, "header:www-authenticate", SPAN("Bearer"));
    request_reply(request, status);
}

static void request_close(struct request *request, uint16_t code, struct span reason)
{
    /* An HTTP answer that is whole must not look broken, even if it only says what went wrong. */
    bool whole = !request->upgrade && request->flow.out.messages;
    if (!request->replied) {
        unsigned status = code == CLOSE_SIGNED_OUT       ? 401
                          : code == CLOSE_ACCESS_REMOVED ? 403
                          : code == CLOSE_TOO_BIG        ? 413
                                                         : 503;
        request_reply_error(request, status, reason);
        whole = true;
    }
    if (!request->parked)
        frame_put_close(request_output(request), request->id, whole ? CLOSE_NORMAL : code,
                        whole ? SPAN("") : reason);
    request_detach(request, code, reason);
}

static void request_abort(struct request *request, uint16_t code, const char *reason)
{
    if (request->upgrade && request->replied && !request->lost && !request->flow.out.mid_message) {
        struct buf *out = request_output(request);
        size_t begun = frame_begin(out, FRAME_MESSAGE, request->id);
        abort_message_put(out, reason);
        frame_end(out, begun);
    }
    request_close(request, code, span_of(reason));
}

static void request_abort_too_big(struct request *request)
{
    char *reason = xasprintf(MESSAGE_TOO_BIG, request->flow.max_message);
    request_abort(request, CLOSE_TOO_BIG, reason);
    free(reason);
}

static void request_receive(struct end *end, const struct frame *frame)
{
    struct request *request = CONTAINER_OF(end, struct request, end);
    if (frame->type == FRAME_CLOSE) {
        struct span reason = frame->payload;
        uint16_t code = CLOSE_FAILED;
        span_take_u16(&reason, &code);
        request_close(request, code, reason);
        return;
    }
    if (frame->type != FRAME_CREDIT && !request->upgrade && request->flow.out.messages)
        return;
    if (frame->type != FRAME_CREDIT && !request->replied)
        request_reply(request, request->status);
    flow_note(&request->flow, frame);
    frame_put(request_output(request), frame->type, request->id, frame->payload);
}

struct request *request_open(struct channels *channels, const struct frame *open)
{
    struct request *request = xmalloc(sizeof *request);
    *request = (struct request){ .upgrade = field_find(open->payload, "upgrade", NULL),
                                 .operator_socket = channels->operator_socket,
                                 .status = 200,
                                 .end.receive = request_receive,
                                 .channels = channels,
                                 .id = open->channel,
                                 .held = true };
    buf_put_span(&request->fields, open->payload);
    flow_init(&request->flow, SIZE_MAX);
    idmap_put(&channels->requests, request->id, request);
    list_append(&open_requests, &request->link);
    counters.websockets += request->upgrade;
    if (!request->upgrade && !field_find(open->payload, "body", NULL))
        request_input(request, &(struct frame){ .type = FRAME_MESSAGE, .payload = SPAN("") });
    return request;
}

static void request_deliver_body(void *arg)
{
    struct request *request = arg;
    struct buf body = { 0 };
    for (struct frame frame; frame_take(&request->early, LINK_FRAME_MAX, &frame) == FRAME_OK;)
        buf_put_span(&body, frame.payload);
    timer_stop(&request->deadline);
    request->held = true;
    request->body_read(request, (struct span){ buf_cstring(&body), body.len });
    buf_free(&body);
}

/* The body is kept until it is whole, so it is the route's limit that bounds it, not the credit. */
static void request_want_body(struct request *request)
{
    int64_t owed = CHANNEL_WINDOW - request->flow.in.credit;
    if (owed < CHANNEL_CREDIT_STEP)
        return;
    request->flow.in.credit += owed;
    frame_put_credit(request_output(request), request->id, (uint32_t)owed);
}

static bool has_large_body(const struct request *request)
{
    return request->who && request->body_read && request->early.len > CHANNEL_WINDOW;
}

static size_t large_bodies_of(const char *user)
{
    size_t count = 0;
    for (struct list *link = open_requests.next; link != &open_requests; link = link->next) {
        const struct request *request = CONTAINER_OF(link, struct request, link);
        count += has_large_body(request) && strcmp(request->who->user, user) == 0;
    }
    return count;
}

static bool request_input_data(struct request *request, const struct frame *frame)
{
    if (!request->upgrade && request->flow.in.messages)
        return false;
    enum flow_verdict verdict = flow_admit(&request->flow, frame);
    if (verdict == FLOW_TOO_BIG)
        request_abort_too_big(request);
    if (verdict != FLOW_PASS)
        return verdict != FLOW_BROKEN;
    counters.received_bytes += frame->payload.len;
    bool was_large = has_large_body(request);
    if (request->end.peer)
        end_send(&request->end, frame);
    else
        frame_put(&request->early, frame->type, 0, frame->payload);
    if (!was_large && has_large_body(request) &&
        large_bodies_of(request->who->user) > LARGE_BODIES_PER_USER)
        request_abort(request, CLOSE_POLICY,
                      "A user is limited to sending 16 bodies of over 256 KiB at a time. Try again "
                      "when the others have arrived.");
    else if (request->body_read && frame->type == FRAME_MESSAGE)
        request_deliver_body(request);
    else if (request->body_read)
        request_want_body(request);
    return true;
}

bool request_input(struct request *request, const struct frame *frame)
{
    struct span reason = frame->payload;
    uint16_t code;
    uint32_t credit;
    switch (frame->type) {
    case FRAME_CREDIT:
        if (!flow_admit_credit(&request->flow, frame, &credit))
            return false;
        if (credit)
            end_send_credit(&request->end, credit);
        return true;
    case FRAME_CLOSE:
        if (!span_take_u16(&reason, &code))
            return false;
        request_lose(request, code, reason);
        return true;
    default:
        return request_input_data(request, frame);
    }
}

/* Calls `visit` on each open request. Closing one may close any number of others. */
static void requests_visit(void (*visit)(struct request *request, const void *arg), const void *arg)
{
    struct list visited = LIST_OF(visited);
    for (struct list *link; (link = list_shift(&open_requests));) {
        list_append(&visited, link);
        visit(CONTAINER_OF(link, struct request, link), arg);
    }
    for (struct list *link; (link = list_shift(&visited));)
        list_append(&open_requests, link);
}

static void drop_if_on(struct request *request, const void *channels)
{
    if (request->channels == channels)
        request_lose(request, CLOSE_LOST, SPAN("The connection was lost."));
}

void requests_drop(struct channels *channels)
{
    if (channels->requests.count)
        requests_visit(drop_if_on, channels);
    idmap_free(&channels->requests);
}

static void request_sign_out(void *arg)
{
    struct request *request = arg;
    if (request->who)
        request->who->revoked = true;
    request_abort(request, CLOSE_SIGNED_OUT, request->who ? SIGNED_OUT : fault_signed_out.message);
}

static void sign_out_if_of(struct request *request, const void *session)
{
    if (request->who && strcmp(request->who->session, session) == 0)
        request_sign_out(request);
}

void requests_sign_out(const char *session)
{
    requests_visit(sign_out_if_of, session);
}

static void sign_out_if_revoked(struct request *request, const void *arg)
{
    if (request->who && request->who->revoked)
        request_sign_out(request);
}

void requests_end_revoked(void)
{
    requests_visit(sign_out_if_revoked, NULL);
}

json_t *requests_list_sessions(void)
{
    json_t *hashes = json_object();
    for (struct list *link = open_requests.next; link != &open_requests; link = link->next) {
        const struct principal *who = CONTAINER_OF(link, struct request, link)->who;
        if (who && *who->session)
            json_object_set(hashes, who->session, json_true());
    }
    return hashes;
}

static void suspend_if_of(struct request *request, const void *user)
{
    const struct principal *who = request->who;
    if (!who || (user ? strcmp(who->user, user) != 0 : !suspensions_include(who->user)))
        return;
    request->who->revoked = true;
    request_abort(request, CLOSE_ACCESS_REMOVED, fault_suspended.message);
}

void requests_suspend(const char *user)
{
    requests_visit(suspend_if_of, user);
}

static void request_pass_ended(struct pass *pass, uint16_t code, const char *reason)
{
    request_abort(CONTAINER_OF(pass, struct request, pass), code, reason);
}

void request_hold_pass(struct request *request, const struct access *access)
{
    if (request->channels)
        pass_hold(&request->pass, request->who, access, request_pass_ended);
}

void request_show_presence(struct request *request)
{
    const struct principal *who = request->who;
    request->present =
        request->channels && request->upgrade && who->kind == PRINCIPAL_USER && !who->by_operator;
    if (request->present)
        presence_enter(request->gadget, who->name);
}

struct ending {
    uint16_t code;
    const char *reason;
};

static void abort_unless_spared(struct request *request, const void *arg)
{
    const struct ending *ending = arg;
    if (!request->maintains || ending->code == CLOSE_GOING_AWAY)
        request_abort(request, ending->code, ending->reason);
}

void requests_abort(uint16_t code, const char *reason)
{
    requests_visit(abort_unless_spared, &(struct ending){ code, reason });
}

struct span request_field(const struct request *request, const char *name)
{
    struct span value = { 0 };
    field_find(buf_span(&request->fields), name, &value);
    return value;
}

bool request_is_open(const struct request *request)
{
    return request->channels != NULL;
}

size_t request_max_message(const struct request *request, size_t max)
{
    uint64_t limit;
    bool limited = field_find_number(buf_span(&request->fields), "max-message", &limit) && limit;
    return limited && limit < max ? limit : max;
}

void request_set(struct request *request, const char *name, struct span value)
{
    field_put(&request->reply, name, value);
}

void request_expire(struct request *request, uint64_t ms)
{
    if (request->channels)
        timer_start(&request->deadline, ms, request_sign_out, request);
}

void request_set_principal(struct request *request, struct principal *who)
{
    request->who = principal_ref(who);
    request_set(request, "user", span_of(who->name));
    int64_t left = who->expires - clock_now();
    if (who->expires)
        request_expire(request, left > 0 ? (uint64_t)left : 0);
}

void request_finish(struct request *request, unsigned status)
{
    if (request->channels) {
        request_reply(request, status);
        request_close(request, CLOSE_NORMAL, SPAN(""));
    }
    request_let_go(request);
}

void request_refuse(struct request *request, unsigned status, const char *message)
{
    if (request->channels) {
        request_reply_error(request, status, span_of(message));
        request_close(request, CLOSE_NORMAL, SPAN(""));
    }
    request_let_go(request);
}

void request_decline(struct request *request, const struct fault *fault)
{
    request_set(request, "declined", SPAN(""));
    request_refuse(request, 503, fault->message);
}

void request_fail(struct request *request, const struct fault *fault)
{
    if (fault->code == FAULT_UNVERIFIED && *request->gadget) {
        char *link = xasprintf("verify?gadget=%s", request->gadget);
        request_set(request, "link", span_of(link));
        request_set(request, "link-text", SPAN("Verify your access"));
        free(link);
    }
    request_refuse(request, fault_statuses[fault->code], fault->message);
}

/* Applies a size limit, to what came early too. False if the request has closed. */
static bool request_limit(struct request *request, size_t max_message)
{
    request->flow.max_message = max_message;
    struct buf unread = request->early;
    size_t size = 0;
    for (struct frame frame; frame_take(&unread, LINK_FRAME_MAX, &frame) == FRAME_OK;) {
        size += frame.payload.len;
        if (size > max_message) {
            request_abort_too_big(request);
            break;
        }
        size = frame.type == FRAME_MESSAGE ? 0 : size;
    }
    return request->channels != NULL;
}

static void request_accept(struct request *request, size_t max_message)
{
    field_put_number(&request->reply, "max-message", max_message);
    request_reply(request, 101);
}

static void request_connect(struct request *request, struct end *end, size_t max_message)
{
    if (!request_limit(request, max_message)) {
        end_discard(end);
        request_let_go(request);
        return;
    }
    if (request->upgrade)
        request_accept(request, max_message);
    end_join(&request->end, end);
    struct buf early = request->early;
    request->early = (struct buf){ 0 };
    for (struct frame frame; frame_take(&early, LINK_FRAME_MAX, &frame) == FRAME_OK;)
        end_send(&request->end, &frame);
    buf_free(&early);
    request_let_go(request);
}

void request_join(struct request *request, struct end *end, size_t max_message)
{
    request_connect(request, end, request_max_message(request, max_message));
}

void request_join_pieces(struct request *request, struct end *end, size_t max_piece,
                         void (*lost)(struct end *end))
{
    request->lost = lost;
    request_connect(request, end, max_piece);
}

void request_turn_away(struct request *request, uint16_t code, const char *reason)
{
    if (request->channels) {
        request_accept(request, CHANNEL_PIECE_MAX);
        request_close(request, code, span_of(reason));
    }
    request_let_go(request);
}

static void request_body_late(void *arg)
{
    request_abort(arg, CLOSE_POLICY, "The request's body did not arrive in time.");
}

void request_read_body(struct request *request, size_t max,
                       void (*done)(struct request *request, struct span body))
{
    if (!request_limit(request, max)) {
        request_let_go(request);
        return;
    }
    request->held = false;
    request->body_read = done;
    if (request->flow.in.messages) {
        timer_start(&request->deadline, 0, request_deliver_body, request);
        return;
    }
    timer_start(&request->deadline, BODY_WAIT_MS, request_body_late, request);
    request_want_body(request);
}
