/*
 * usage: compile FILE.js... > libraries.c
 *
 * A build step: compiles the runtime's libraries with the QuickJS that the actor is linked to, and
 * writes the table that engine/library.c reads.
 */
#include <libgen.h>
#include <quickjs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool put_bytecode(JSContext *context, const char *name, const char *source, size_t size)
{
    JSValue code = JS_Eval(context, source, size, name, JS_EVAL_FLAG_COMPILE_ONLY);
    uint8_t *bytes =
        JS_IsException(code) ? NULL : JS_WriteObject(context, &size, code, JS_WRITE_OBJ_BYTECODE);
    if (!bytes) {
        fprintf(stderr, "%s: %s\n", name, JS_ToCString(context, JS_GetException(context)));
        return false;
    }
    printf("    { \"%s\", %zu, \"", name, size);
    for (size_t i = 0; i < size; i++)
        printf(i % 32 == 31 ? "\\%o\"\n\"" : "\\%o", bytes[i]);
    puts("\" },");
    return true;
}

static bool put_library(JSContext *context, char *path)
{
    FILE *file = fopen(path, "r");
    char *source = NULL, name[128];
    size_t room = 0;
    ssize_t size = file ? getdelim(&source, &room, '\0', file) : -1;
    if (size < 0)
        perror(path);
    const char *base = basename(path);
    snprintf(name, sizeof name, "lib:%.*s", (int)strcspn(base, "."), base);
    bool ok = size >= 0 && put_bytecode(context, name, source, (size_t)size);
    free(source);
    if (file)
        fclose(file);
    return ok;
}

int main(int argc, char **argv)
{
    JSRuntime *runtime = JS_NewRuntime();
    JS_SetMaxStackSize(runtime, 0);
    JS_SetStripInfo(runtime, JS_STRIP_SOURCE);
    JSContext *context = JS_NewContext(runtime);
    puts("#include \"actor/engine/library.h\"\n\nconst struct library libraries[] = {");
    for (int i = 1; i < argc; i++)
        if (!put_library(context, argv[i]))
            return 1;
    puts("    { 0 },\n};");
    return fflush(stdout) != 0;
}
