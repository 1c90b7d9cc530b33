/*
 * An archive is read, or refused with one of the API's codes. The reader is TypeScript, so
 * libFuzzer sees only what it makes the runtime's C do.
 */
#include "actor/engine/modules.h"
#include "base/embed.h"
#include "engine.h"

EMBED(reader_source, "build/gen/archive/server.js");

static const char driver[] =
    "import { Gadget } from './archive.js';"
    "globalThis.read = async (bytes) => {"
    "  const reader = new Gadget(), cut = bytes.length % 97;"
    "  try {"
    "    await reader.write(bytes.subarray(0, cut));"
    "    await reader.write(bytes.subarray(cut));"
    "    await reader.finish([{ gatekeeper: 'github', site: 'https://github.com', kind: 'repo',"
    "                           url: '{site}/{owner}/{repo}' }]);"
    "  } catch (error) {"
    "    if (error.code !== 'invalid' && error.code !== 'limit') throw error;"
    "  }"
    "};";

static void require_fulfilled(JSValueRef promise)
{
    static JSValueRef watch;
    if (!watch)
        watch = engine_evaluate("(promise, outcome) => promise.then("
                                "() => (outcome.fulfilled = true), (e) => (outcome.error = e))");
    JSValueRef outcome = js_new_object();
    REQUIRE(promise && js_call(watch, ARGUMENTS(promise, outcome)));
    jobs_run();
    bool fulfilled = js_get_bool(js_get(outcome, "fulfilled"));
    if (!fulfilled)
        fprintf(stderr, "%s\n", js_describe(js_get(outcome, "error")));
    REQUIRE(fulfilled);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    engine_init();
    modules_add(SPAN("archive.js"), (struct span){ reader_source, EMBEDDED_SIZE(reader_source) });
    modules_add(SPAN("server.js"), span_of(driver));
    require_fulfilled(library_call("lib:modules", "importServer", 0, NULL));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    JSValueRef read = js_get(JSContextGetGlobalObject(js), "read");
    require_fulfilled(js_call(read, ARGUMENTS(js_new_bytes(fuzz_input(data, size)))));
    return 0;
}
