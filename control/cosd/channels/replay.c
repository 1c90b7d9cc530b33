#include "cosd/channels/replay.h"

#include "base/utf8.h"

/* All of `text` but a last character that may be unfinished. */
static struct span whole_characters(struct span text)
{
    bool ascii_end = !text.len || (unsigned char)text.data[text.len - 1] < 0x80;
    return ascii_end ? text : utf8_prefix(text, text.len - 1);
}

static bool replay_put(struct replay *replay, enum resume_kind kind, struct span text,
                       size_t credit)
{
    if (!utf8_valid(text))
        return false;
    size_t begun = frame_begin(&replay->log, FRAME_MESSAGE, (uint32_t)credit);
    buf_put_char(&replay->log, (char)kind);
    buf_put_span(&replay->log, text);
    frame_end(&replay->log, begun);
    return true;
}

bool replay_add(struct replay *replay, const struct frame *frame)
{
    struct buf joined = replay->carry;
    replay->carry = (struct buf){ 0 };
    struct span text = frame->payload;
    if (joined.len) {
        buf_put_span(&joined, text);
        text = buf_span(&joined);
    }

    /* A frame is too short to make more than two pieces. */
    struct span head = { 0 };
    if (text.len > RESUME_TEXT_MAX)
        span_take(&text, utf8_prefix(text, RESUME_TEXT_MAX).len, &head);
    bool last = frame->type == FRAME_MESSAGE;
    struct span tail = last ? text : whole_characters(text);
    bool valid =
        tail.len <= RESUME_TEXT_MAX && text.len - tail.len <= 4 &&
        (!head.len || replay_put(replay, RESUME_PART, head, 0)) &&
        replay_put(replay, last ? RESUME_MESSAGE : RESUME_PART, tail, frame_cost(frame->payload));
    if (valid && tail.len < text.len)
        buf_put(&replay->carry, text.data + tail.len, text.len - tail.len);
    buf_free(&joined);
    return valid;
}

bool replay_next(struct replay *replay, struct span *message)
{
    struct buf unsent = replay->log;
    buf_consume(&unsent, replay->sent_bytes);
    struct frame piece;
    if (frame_take(&unsent, LINK_FRAME_MAX, &piece) != FRAME_OK)
        return false;
    replay->sent++;
    replay->sent_bytes += frame_cost(piece.payload);
    *message = piece.payload;
    return true;
}

bool replay_covers(const struct replay *replay, uint64_t count)
{
    return replay->acked <= count && count <= replay->sent;
}

uint32_t replay_ack(struct replay *replay, uint64_t count)
{
    uint32_t credit = 0;
    for (struct frame piece;
         replay->acked < count && frame_take(&replay->log, LINK_FRAME_MAX, &piece) == FRAME_OK;) {
        replay->acked++;
        replay->sent_bytes -= frame_cost(piece.payload);
        credit += piece.channel;
    }
    if (!replay->log.len)
        buf_free(&replay->log);
    return credit;
}

void replay_rewind(struct replay *replay)
{
    replay->sent = replay->acked;
    replay->sent_bytes = 0;
}

void replay_free(struct replay *replay)
{
    buf_free(&replay->log);
    buf_free(&replay->carry);
}
