/* The pieces that a resumable session keeps for its client. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/utf8.h"
#include "cosd/channels/replay.h"

static bool add(struct replay *replay, enum frame_type type, struct span text)
{
    return replay_add(replay, &(struct frame){ .type = type, .payload = text });
}

static void assert_survives_cuts_every(struct span text, size_t step)
{
    struct replay replay = { 0 };
    size_t credit = 0;
    for (struct span rest = text, part; rest.len; credit += frame_cost(part)) {
        span_take(&rest, rest.len < step ? rest.len : step, &part);
        assert_true(add(&replay, rest.len ? FRAME_PART : FRAME_MESSAGE, part));
    }
    struct buf joined = { 0 };
    for (struct span piece; replay_next(&replay, &piece);) {
        uint8_t kind;
        assert_true(span_take_u8(&piece, &kind));
        assert_true(utf8_valid(piece) && piece.len <= RESUME_TEXT_MAX);
        buf_put_span(&joined, piece);
        assert_int_equal(kind, joined.len == text.len ? RESUME_MESSAGE : RESUME_PART);
    }
    assert_true(span_equal(buf_span(&joined), text));
    assert_int_equal(replay_ack(&replay, replay.sent), credit);
    buf_free(&joined);
    replay_free(&replay);
}

static void pieces_are_whole_characters_and_return_their_credit(void **state)
{
    struct buf text = { 0 };
    while (text.len < CHANNEL_WINDOW)
        buf_put_text(&text, "aaé€😀");
    for (size_t i = 0; i < 11; i++) {
        assert_survives_cuts_every(buf_span(&text), 1 + i);
        assert_survives_cuts_every(buf_span(&text), RESUME_TEXT_MAX - 5 + i);
        assert_survives_cuts_every(buf_span(&text), CHANNEL_PIECE_MAX - i);
    }
    buf_free(&text);
}

/* A browser would drop the socket on such a piece, resume, and be sent it again. */
static void what_is_not_utf8_is_refused(void **state)
{
    static const char *const cases[][2] = {
        { "", "\xff" },         { "\xe2\x82", "" }, { "\xe2", "a" },
        { "\xed", "\xa0\x80" }, { "a\x80", "" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct replay replay = { 0 };
        assert_false(add(&replay, FRAME_PART, span_of(cases[i][0])) &&
                     add(&replay, FRAME_MESSAGE, span_of(cases[i][1])));
        replay_free(&replay);
    }
    struct replay replay = { 0 };
    assert_false(add(&replay, FRAME_PART, SPAN("\x80\x80\x80\x80\x80")));
    replay_free(&replay);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_whole_characters_and_return_their_credit),
        cmocka_unit_test(what_is_not_utf8_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
