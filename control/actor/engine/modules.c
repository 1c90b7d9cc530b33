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

static JSValue file_names(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    JSValue names = JS_NewArray(js);
    uint32_t count = 0;
    for (const struct file *file = files; file; file = file->next)
        JS_SetPropertyUint32(js, names, count++, js_new_string(span_of(file->name)));
    return names;
}

static JSValue read_file(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span name;
    if (!js_get_text(argv[0], &name))
        return JS_EXCEPTION;
    struct file *file = files;
    while (file && !span_is(name, file->name))
        file = file->next;
    js_free_text(name);
    if (!file || !file->text)
        return JS_UNDEFINED;
    JSValue text = js_new_string((struct span){ file->text, file->len });
    if (JS_ToBool(js, argv[1])) {
        free(file->text);
        file->text = NULL;
    }
    return text;
}

static JSValue evaluate(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span text, name;
    if (!js_get_text(argv[0], &text))
        return JS_EXCEPTION;
    JSValue result = JS_EXCEPTION;
    if (js_get_text(argv[1], &name)) {
        result = JS_Eval(js, text.data, text.len, name.data, JS_EVAL_TYPE_GLOBAL);
        js_free_text(name);
    }
    js_free_text(text);
    return result;
}

static JSValue send_compiled(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span text;
    if (!js_get_text(argv[0], &text))
        return JS_EXCEPTION;
    frame_put(&host_out, FRAME_COMPILED, 0, text.len <= COMPILED_MAX ? text : SPAN(""));
    host_flush();
    js_free_text(text);
    return JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("fileNames", 0, file_names),
    JS_CFUNC_DEF("readFile", 2, read_file),
    JS_CFUNC_DEF("evaluate", 2, evaluate),
    JS_CFUNC_DEF("sendCompiled", 1, send_compiled),
};

const struct native modules_native = { "modules", functions, COUNT_OF(functions), NULL };
