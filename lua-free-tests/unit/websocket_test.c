/* The module's WebSocket parser. Every input is fed whole, cut at each byte, and byte by byte. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/utf8.h"
#include "ngx_cos_ws.h"

enum { FIN = 0x80, TEXT = 1, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10, LIMIT = 70000 };

static struct buf input;

static void add_frame(unsigned first, struct span payload)
{
    static const char mask[] = "\x37\xfa\x21\x3d";
    uint8_t header[NGX_COS_WS_HEADER_MAX];
    size_t size = (size_t)(ngx_cos_ws_write_header(header, first, payload.len) - header);
    header[1] |= 0x80;
    buf_put(&input, header, size);
    buf_put(&input, mask, 4);
    for (size_t i = 0; i < payload.len; i++)
        buf_put_char(&input, (char)(payload.data[i] ^ mask[i % 4]));
}

#define FRAME(first, text) add_frame(first, SPAN(text))
#define BYTES(text) buf_put_span(&input, SPAN(text))

static struct span filler(size_t size)
{
    static char bytes[LIMIT + 1];
    return (struct span){ memset(bytes, 'x', size), size };
}

struct run {
    ngx_cos_ws_parser_t parser;
    struct buf message, events;
    bool ended;
};

static void note(struct run *run, ngx_cos_ws_event_e kind, const ngx_cos_ws_event_t *event)
{
    struct span data = { (const char *)event->data, event->len };
    if (kind == NGX_COS_WS_PART) {
        assert_true(data.len > 0);
        buf_put_span(&run->message, data);
    } else if (kind == NGX_COS_WS_MESSAGE) {
        buf_put_span(&run->message, data);
        buf_put_span(&run->events, SPAN("text:"));
        buf_put_span(&run->events, buf_span(&run->message));
        buf_put_char(&run->events, ';');
        buf_free(&run->message);
    } else if (kind == NGX_COS_WS_PING || kind == NGX_COS_WS_PONG) {
        buf_put_text(&run->events, kind == NGX_COS_WS_PING ? "ping:" : "pong:");
        buf_put_span(&run->events, data);
        buf_put_char(&run->events, ';');
    } else if (kind == NGX_COS_WS_CLOSE) {
        buf_put_text(&run->events, "close:");
        buf_put_decimal(&run->events, event->code);
        buf_put_char(&run->events, ':');
        buf_put_span(&run->events, data);
        run->ended = true;
    } else if (kind == NGX_COS_WS_ERROR) {
        buf_put_text(&run->events, "error:");
        buf_put_decimal(&run->events, event->code);
        run->ended = true;
    }
}

/* Each piece has an allocation of its own, so that ASan sees a read past it. */
static void feed(struct run *run, const char *bytes, size_t size)
{
    uint8_t *piece = memcpy(xmalloc(size), bytes, size), *pos = piece;
    while (!run->ended && pos < piece + size) {
        ngx_cos_ws_event_t event = { 0 };
        note(run, ngx_cos_ws_parse(&run->parser, &pos, piece + size, &event), &event);
    }
    free(piece);
}

/* The events of the input, when `first` bytes come, and then `step` at a time. */
static struct buf events_of(size_t first, size_t step)
{
    struct span all = buf_span(&input);
    struct run run = { .parser.max_message = LIMIT };
    for (size_t at = 0, size = first; at < all.len; at += size, size = step)
        feed(&run, all.data + at, size < all.len - at ? size : all.len - at);
    buf_free(&run.message);
    buf_put_char(&run.events, '\0');
    return run.events;
}

static void check(const char *expected, size_t first, size_t step)
{
    struct buf events = events_of(first, step);
    assert_string_equal(buf_span(&events).data, expected);
    buf_free(&events);
}

/* Uses up the input. Only the ends of a long one are worth cutting. */
static void expect(const char *expected)
{
    size_t size = buf_span(&input).len;
    for (size_t cut = 1; cut <= size; cut++)
        if (cut < 200 || size - cut < 20)
            check(expected, cut, size);
    check(expected, 1, 1);
    buf_free(&input);
}

static void reads_the_examples_of_the_rfc(void **state)
{
    BYTES("\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58");
    BYTES("\x8a\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58");
    expect("text:Hello;pong:Hello;");
}

static void writes_each_length_in_its_shortest_form(void **state)
{
    const struct {
        uint64_t length;
        struct span header;
    } cases[] = {
        { 125, SPAN("\x81\x7d") },
        { 126, SPAN("\x81\x7e\x00\x7e") },
        { 65535, SPAN("\x81\x7e\xff\xff") },
        { 65536, SPAN("\x81\x7f\0\0\0\0\0\x01\0\0") },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        uint8_t header[NGX_COS_WS_HEADER_MAX];
        uint8_t *end = ngx_cos_ws_write_header(header, FIN | TEXT, cases[i].length);
        assert_int_equal(end - header, cases[i].header.len);
        assert_memory_equal(header, cases[i].header.data, cases[i].header.len);
    }
}

static void reads_each_form_of_length(void **state)
{
    static const int sizes[] = { 0, 1, 125, 126, 127, 65535, 65536, LIMIT };
    static char expected[LIMIT + 20];
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        struct span text = filler(sizes[i]);
        add_frame(FIN | TEXT, text);
        FRAME(FIN | TEXT, "z");
        snprintf(expected, sizeof expected, "text:%.*s;text:z;", sizes[i], text.data);
        expect(expected);
    }
}

static void joins_fragments_around_control_frames(void **state)
{
    FRAME(TEXT, "");
    FRAME(0, "a\xf0\x9f");
    FRAME(FIN | PING, "\xff");
    FRAME(0, "");
    FRAME(FIN | PONG, "");
    FRAME(0, "\x98\x80");
    FRAME(FIN, "");
    FRAME(TEXT, "unfinished");
    FRAME(FIN | CLOSE, "\x03\xe8\xc3\xa9");
    expect("ping:\xff;pong:;text:a\xf0\x9f\x98\x80;close:1000:\xc3\xa9");
}

static void refuses_bad_first_bytes(void **state)
{
    for (unsigned first = 0; first < 256; first++) {
        add_frame(first, SPAN(""));
        expect(first == TEXT              ? ""
               : first == (FIN | TEXT)    ? "text:;"
               : (first & ~FIN) == BINARY ? "error:1003"
               : first == (FIN | CLOSE)   ? "close:0:"
               : first == (FIN | PING)    ? "ping:;"
               : first == (FIN | PONG)    ? "pong:;"
                                          : "error:1002");
    }
}

static void refuses_bad_framing(void **state)
{
    BYTES("\x81\x01"); /* not masked */
    expect("error:1002");
    BYTES("\x89\xfe"); /* a long ping */
    expect("error:1002");
    BYTES("\x81\xfe\x00\x7d"); /* not the shortest form */
    expect("error:1002");
    BYTES("\x81\xff\0\0\0\0\0\0\xff\xff");
    expect("error:1002");
    BYTES("\x81\xff\x80\0\0\0\0\0\0\0"); /* the top bit */
    expect("error:1002");
    FRAME(TEXT, "a");
    FRAME(FIN | TEXT, "b");
    expect("error:1002");
    FRAME(FIN | TEXT, "a");
    FRAME(FIN, "b");
    expect("text:a;error:1002");
}

static void refuses_a_large_message_by_its_declared_length(void **state)
{
    BYTES("\x81\xff\0\0\0\0\0\x01\x11\x71"); /* LIMIT + 1 */
    expect("error:1009");
    FRAME(TEXT, "a");
    BYTES("\x80\xff\x7f\xff\xff\xff\xff\xff\xff\xff");
    expect("error:1009");
    add_frame(TEXT, filler(LIMIT));
    FRAME(FIN | PING, "not counted");
    BYTES("\x80\x81");
    expect("ping:not counted;error:1009");
}

static void checks_close_frames(void **state)
{
    static const unsigned good[] = { 1000, 1001, 1002, 1003, 1007, 1011, 1014, 3000, 4999 };
    static const unsigned bad[] = { 0, 999, 1004, 1005, 1006, 1015, 2999, 5000, 65535 };
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        char expected[20];
        snprintf(expected, sizeof expected, "close:%u:", good[i]);
        add_frame(FIN | CLOSE, (struct span){ (char[]){ good[i] >> 8, good[i] }, 2 });
        expect(expected);
        add_frame(FIN | CLOSE, (struct span){ (char[]){ bad[i] >> 8, bad[i] }, 2 });
        expect("error:1002");
    }
    FRAME(FIN | PING, "\x03\xe8");
    FRAME(FIN | CLOSE, "\x03");
    expect("ping:\x03\xe8;error:1002");
    FRAME(FIN | CLOSE, "\x03\xe8\xc3");
    expect("error:1007");
}

static void fails_at_the_first_bad_byte_of_text(void **state)
{
    FRAME(TEXT, "\xf4");
    FRAME(0, "\x90");
    expect("error:1007");
    FRAME(TEXT, "\xe2\x82");
    FRAME(FIN, "");
    expect("error:1007");
    FRAME(FIN | TEXT, "\xe2 eight ASCII bytes \x82\xac");
    expect("error:1007");
}

/* Every four of the bytes at which UTF-8's rules change, at each place in a machine word. */
static void agrees_with_the_daemon_on_utf8(void **state)
{
    static const char edges[] =
        "a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5";
    const size_t count = sizeof edges - 1;
    for (size_t n = 0; n < count * count * count * count; n++) {
        char text[] = "aaaaaaaaaaaaaaaa";
        for (size_t i = 0, rest = n; i < 4; i++, rest /= count)
            text[n % 13 + i] = edges[rest % count];
        add_frame(FIN | TEXT, (struct span){ text, 16 });
        struct buf events = events_of(1 + n % 23, 16);
        assert_int_equal(*buf_span(&events).data == 't', utf8_valid((struct span){ text, 16 }));
        buf_free(&events);
        buf_free(&input);
    }
}

static void damaged_input_reads_the_same_however_it_is_cut(void **state)
{
    unsigned seed = 1;
    for (int round = 0; round < 500; round++) {
        FRAME(TEXT, "one \xe2\x82");
        FRAME(FIN | PING, "two");
        FRAME(FIN, "\xac three");
        FRAME(FIN | CLOSE, "\x03\xe8.");
        struct span all = buf_span(&input);
        ((char *)all.data)[rand_r(&seed) % all.len] ^= (char)(1 << rand_r(&seed) % 8);
        struct buf whole = events_of(all.len, 1);
        expect(buf_span(&whole).data);
        buf_free(&whole);
    }
}

static void fits_a_reason_to_a_close_frame(void **state)
{
    uint8_t text[200];
    memset(text, 'x', sizeof text);
    assert_int_equal(ngx_cos_ws_fit_reason(text, sizeof text), 123);
    text[122] = 0xc3;
    text[123] = 0xa9;
    assert_int_equal(ngx_cos_ws_fit_reason(text, sizeof text), 122);
    text[5] = 0xff;
    assert_int_equal(ngx_cos_ws_fit_reason(text, sizeof text), 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_examples_of_the_rfc),
        cmocka_unit_test(writes_each_length_in_its_shortest_form),
        cmocka_unit_test(reads_each_form_of_length),
        cmocka_unit_test(joins_fragments_around_control_frames),
        cmocka_unit_test(refuses_bad_first_bytes),
        cmocka_unit_test(refuses_bad_framing),
        cmocka_unit_test(refuses_a_large_message_by_its_declared_length),
        cmocka_unit_test(checks_close_frames),
        cmocka_unit_test(fails_at_the_first_bad_byte_of_text),
        cmocka_unit_test(agrees_with_the_daemon_on_utf8),
        cmocka_unit_test(damaged_input_reads_the_same_however_it_is_cut),
        cmocka_unit_test(fits_a_reason_to_a_close_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
