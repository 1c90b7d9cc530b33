/* The module reads the link's frames and fields exactly as cosd does. */
#include "ngx_cos_wire.h"

#include "base/frame.h"
#include "fuzz.h"

static ngx_cycle_t cycle;
volatile ngx_cycle_t *ngx_cycle = &cycle;

void *ngx_alloc(size_t size, ngx_log_t *log)
{
    return xmalloc(size);
}

/* Only writing a header needs it. */
void ngx_strlow(u_char *dst, u_char *src, size_t n)
{
    abort();
}

static void compare_fields(ngx_str_t fields, struct span expected)
{
    ngx_str_t name, value;
    for (struct span their_name, their_value; field_take(&expected, &their_name, &their_value);) {
        REQUIRE(ngx_cos_field_take(&fields, &name, &value) == NGX_OK);
        REQUIRE(span_equal(fuzz_input(name.data, name.len), their_name));
        REQUIRE(span_equal(fuzz_input(value.data, value.len), their_value));
    }
    REQUIRE(ngx_cos_field_take(&fields, &name, &value) == (expected.len ? NGX_ERROR : NGX_DONE));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ngx_cos_buffer_t ours = { 0 };
    struct buf theirs = { 0 };
    ngx_cos_buffer_append(&ours, data, size);
    buf_put(&theirs, data, size);

    ngx_cos_frame_t frame;
    struct frame expected;
    enum frame_status status;
    while ((status = frame_take(&theirs, LINK_FRAME_MAX, &expected)) == FRAME_OK) {
        REQUIRE(ngx_cos_frame_take(&ours, &frame) == NGX_OK);
        REQUIRE(frame.type == expected.type && frame.channel == expected.channel);
        compare_fields(frame.payload, expected.payload);
    }
    ngx_int_t last = ngx_cos_frame_take(&ours, &frame);
    REQUIRE(last != NGX_OK);
    /* One of them refuses a length before the rest of its header has come. */
    REQUIRE(theirs.len < FRAME_HEADER_SIZE || (last == NGX_AGAIN) == (status == FRAME_MORE));
    ngx_cos_buffer_free(&ours);
    buf_free(&theirs);
    return 0;
}
