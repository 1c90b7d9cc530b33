#include "cosd/routes/resume_route.h"

#include "cosd/channels/resumable.h"
#include "kernel/core/text.h"

/* A browser can set no other header of a handshake, and this one stays out of access logs. */
#define PROTOCOL_FIELD "header:sec-websocket-protocol"
#define TICKET_PREFIX "cos-session."

struct offer {
    bool resumable;
    struct span ticket; /* ID.ATTEMPT.RECEIVED; its `data` is NULL for a new session */
};

static struct offer offer_of(const struct request *request)
{
    struct offer offer = { 0 };
    for (struct span fields = buf_span(&request->fields), name, header, protocol;
         request->upgrade && field_take(&fields, &name, &header);) {
        while (span_is(name, PROTOCOL_FIELD) && text_take_part(&header, ',', &protocol)) {
            offer.resumable |= span_is(protocol, RESUME_PROTOCOL);
            if (span_take_prefix(&protocol, TICKET_PREFIX))
                offer.ticket = protocol;
        }
    }
    return offer;
}

static void serve_ticket(struct request *request, struct span ticket)
{
    struct span id, part;
    uint64_t attempt, received;
    if (!text_take_part(&ticket, '.', &id) || !id_valid(id) ||
        !text_take_part(&ticket, '.', &part) || !span_to_u64(part, &attempt) ||
        !span_to_u64(ticket, &received)) {
        request_refuse(request, 400, "A session is named as " TICKET_PREFIX "ID.ATTEMPT.RECEIVED.");
        return;
    }
    char key[ID_SIZE] = "";
    memcpy(key, id.data, id.len);
    request_set(request, PROTOCOL_FIELD, SPAN(RESUME_PROTOCOL));
    struct resumable *session = resumable_find(request, key);
    /* A browser could not tell a refusal from a network that is still down. */
    if (!session || !resumable_move(session, request, attempt, received))
        request_turn_away(request, CLOSE_SESSION_GONE, "There is no such session to resume.");
}

bool resume_serve(struct request *request)
{
    struct offer offer = offer_of(request);
    if (!offer.resumable || (request->who && !offer.ticket.data))
        return false;
    if (request->who)
        serve_ticket(request, offer.ticket);
    else
        request_fail(request, &fault_signed_out);
    return true;
}

void resume_join(struct request *request, struct end *end, size_t max_message, int64_t version)
{
    if (!offer_of(request).resumable) {
        request_join(request, end, max_message);
        return;
    }
    request_set(request, PROTOCOL_FIELD, SPAN(RESUME_PROTOCOL));
    resumable_start(request, end, max_message, version);
}
