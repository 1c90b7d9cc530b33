/* "native:zlib": compression in steps whose output is bounded, whatever the input claims. */
#define ZLIB_CONST
#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

#include "actor/engine/handle.h"
#include "actor/engine/natives.h"

enum { STEP_OUTPUT_MAX = 64 * 1024, MEMORY_LEVEL = 8 };

struct codec {
    z_stream stream;
    bool compress;
};

static void codec_free(void *object)
{
    struct codec *codec = object;
    (codec->compress ? deflateEnd : inflateEnd)(&codec->stream);
    free(codec);
}

static const struct handle_kind codec_kind = { codec_free, false };

static JSValueRef codec_open(const JSValueRef *argv)
{
    int32_t bits = js_get_int(argv[1]);
    struct codec *codec = xcalloc(1, sizeof *codec);
    codec->compress = js_get_bool(argv[0]);
    int status = codec->compress ? deflateInit2(&codec->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                                bits, MEMORY_LEVEL, Z_DEFAULT_STRATEGY)
                                 : inflateInit2(&codec->stream, bits);
    if (status != Z_OK) {
        free(codec);
        return js_throw("Error", "Cannot start zlib: %s", zError(status));
    }
    return handle_new(&codec_kind, codec);
}

static JSValueRef codec_step(const JSValueRef *argv)
{
    static Bytef output[STEP_OUTPUT_MAX];
    struct codec *codec = handle_get(argv[0], &codec_kind);
    struct span input;
    if (!codec || !js_get_bytes(argv[1], &input))
        return NULL;

    z_stream *stream = &codec->stream;
    uInt offered = input.len < UINT_MAX ? (uInt)input.len : UINT_MAX;
    stream->next_in = (const Bytef *)input.data;
    stream->avail_in = offered;
    stream->next_out = output;
    stream->avail_out = sizeof output;
    int status = codec->compress ? deflate(stream, js_get_bool(argv[2]) ? Z_FINISH : Z_NO_FLUSH)
                                 : inflate(stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        return js_throw("TypeError", "%s failed: %s.",
                        codec->compress ? "Compression" : "Decompression",
                        stream->msg ? stream->msg : zError(status));

    struct span made = { (const char *)output, sizeof output - stream->avail_out };
    JSValueRef result = js_new_object();
    js_set(result, "used", js_new_number(offered - stream->avail_in));
    js_set(result, "ended", js_new_bool(status == Z_STREAM_END));
    js_set(result, "output", js_new_bytes(made));
    return result;
}

static const struct native_function functions[] = {
    { "open", codec_open },
    { "step", codec_step },
};

const struct native zlib_native = { "zlib", functions, COUNT_OF(functions), NULL };
