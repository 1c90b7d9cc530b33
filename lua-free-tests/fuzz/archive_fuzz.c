/*
 * An archive is read, or refused with one of the API's codes. The reader is TypeScript, so
 * libFuzzer sees only what it makes the runtime's C do.
 */
#include <fcntl.h>
#include <unistd.h>

#include "actor/engine/modules.h"
#include "actor/process/host.h"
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

static void require_fulfilled(JSValue promise)
{
    for (JSContext *ignored; JS_ExecutePendingJob(JS_GetRuntime(js), &ignored);)
        continue;
    if (JS_PromiseState(js, promise) == JS_PROMISE_REJECTED)
        fprintf(stderr, "%s\n", js_describe(JS_PromiseResult(js, promise)));
    REQUIRE(JS_PromiseState(js, promise) == JS_PROMISE_FULFILLED);
    JS_FreeValue(js, promise);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    REQUIRE(dup2(open("/dev/null", O_WRONLY), HOST_MAIN_FD) >= 0); /* for COMPILED */
    engine_init();
    modules_add(SPAN("archive.js"), (struct span){ reader_source, EMBEDDED_SIZE(reader_source) });
    modules_add(SPAN("server.js"), span_of(driver));
    require_fulfilled(library_call("lib:modules", "importServer", 0, NULL));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    JSValue read = js_global("read"), bytes = js_new_bytes(fuzz_input(data, size));
    require_fulfilled(JS_Call(js, read, JS_UNDEFINED, 1, &bytes));
    JS_FreeValue(js, bytes);
    JS_FreeValue(js, read);
    return 0;
}
