#include "actor/engine/modules.h"

#include <stdlib.h>

#include "actor/process/host.h"

struct file {
    struct file *next;
    char *name, *text;
    size_t len;
};

static struct file *files;

void modules_add(struct span name, struct span text)
{
    struct file *file = xmalloc(sizeof *file);
    *file = (struct file){ files, span_dup(name), span_dup(text), text.len };
    files = file;
}

void modules_forget(void)
{
    for (struct file *file; (file = files); free(file)) {
        files = file->next;
        free(file->name);
        free(file->text);
    }
}

static JSValueRef file_names(const JSValueRef *argv)
{
    JSValueRef names = JSObjectMakeArray(js, 0, NULL, NULL);
    uint32_t count = 0;
    for (const struct file *file = files; file; file = file->next)
        js_set_at(names, count++, js_new_string(span_of(file->name)));
    return names;
}

static JSValueRef read_file(const JSValueRef *argv)
{
    struct span name;
    if (!js_get_text(argv[0], &name))
        return NULL;
    struct file *file = files;
    while (file && !span_is(name, file->name))
        file = file->next;
    js_free_text(name);
    if (!file || !file->text)
        return js_undefined;
    JSValueRef text = js_new_string((struct span){ file->text, file->len });
    if (js_get_bool(argv[1])) {
        free(file->text);
        file->text = NULL;
    }
    return text;
}

static JSValueRef evaluate(const JSValueRef *argv)
{
    struct span name;
    if (!js_get_text(argv[1], &name))
        return NULL;
    JSValueRef result = js_evaluate(argv[0], name.data);
    js_free_text(name);
    return result;
}

static JSValueRef send_compiled(const JSValueRef *argv)
{
    struct span text;
    if (!js_get_text(argv[0], &text))
        return NULL;
    frame_put(&host_out, FRAME_COMPILED, 0, text.len <= COMPILED_MAX ? text : SPAN(""));
    host_flush();
    js_free_text(text);
    return js_undefined;
}

static const struct native_function functions[] = {
    { "fileNames", file_names },
    { "readFile", read_file },
    { "evaluate", evaluate },
    { "sendCompiled", send_compiled },
};

const struct native modules_native = { "modules", functions, COUNT_OF(functions), NULL };
