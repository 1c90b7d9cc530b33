#include "actor/engine/modules.h"

#include <stdlib.h>

#include "actor/engine/compiler.h"
#include "rpc/wire.h"

#define WORKERS_MODULE "cloudflare:workers"
#define CLIENT_MODULE "client.js"

struct file {
    struct file *next;
    char *name, *text; /* the text goes once it is loaded */
    size_t len;
    struct importer *importers; /* by an import declaration */
    JSValue failure;            /* why it, or something that it imports, could not be loaded */
    bool failed;
};

struct importer {
    struct importer *next;
    struct file *file;
};

static struct file *files;
static struct file *compiling; /* the file whose declarations are being resolved */

void modules_add(struct span name, struct span text)
{
    struct file *file = xmalloc(sizeof *file);
    *file = (struct file){
        .next = files, .name = span_dup(name), .text = span_dup(text), .len = text.len
    };
    files = file;
}

static struct file *find(const char *name)
{
    struct file *file = files;
    while (file && strcmp(file->name, name) != 0)
        file = file->next;
    return file;
}

static void drop_last_segment(struct buf *path)
{
    const char *slash = path->len ? memrchr(path->data, '/', path->len) : NULL;
    path->len = slash ? (size_t)(slash - path->data) : 0;
}

static void join(struct buf *path, const char *importer, const char *name)
{
    buf_put_text(path, *name == '/' ? "" : importer);
    drop_last_segment(path);
    for (size_t len; *name; name += len + (name[len] != '\0')) {
        struct span segment = { name, len = strcspn(name, "/") };
        if (span_is(segment, "..")) {
            drop_last_segment(path);
        } else if (len && !span_is(segment, ".")) {
            buf_put_text(path, path->len ? "/" : "");
            buf_put_span(path, segment);
        }
    }
}

static char *resolve(JSContext *context, const char *importer, const char *name, void *opaque)
{
    if (strcmp(importer, CLIENT_MODULE) == 0) {
        js_throw("SyntaxError",
                 "No such module \"%s\", imported from \"" CLIENT_MODULE "\". A client can import "
                 "nothing: put all its code in that file.",
                 name);
        return NULL;
    }
    if (strcmp(name, WORKERS_MODULE) == 0)
        return js_strdup(js, name);
    struct buf path = { 0 };
    join(&path, importer, name);
    struct file *file = find(buf_cstring(&path));
    buf_free(&path);
    if (!file) {
        js_throw("Error",
                 "No such module \"%s\", imported from \"%s\". A gadget can import its own files, "
                 "by their whole names, and \"" WORKERS_MODULE "\".",
                 name, importer);
        return NULL;
    }
    if (file->failed) {
        JS_Throw(js, JS_DupValue(js, file->failure));
        return NULL;
    }
    if (compiling) {
        struct importer *link = xmalloc(sizeof *link);
        *link = (struct importer){ file->importers, compiling };
        file->importers = link;
    }
    return js_strdup(js, file->name);
}

/*
 * QuickJS frees a module that fails to load, yet keeps those in a cycle with it, which still point
 * to it. None of them may be imported again.
 */
static void mark_failed(struct file *file, JSValueConst error)
{
    if (file->failed)
        return;
    file->failed = true;
    file->failure = JS_DupValue(js, error);
    for (const struct importer *link = file->importers; link; link = link->next)
        mark_failed(link->file, error);
}

/* Declares what lib:workers exports as the module's exports; or, once declared, sets them. */
static int export_workers(JSModuleDef *module, bool declare)
{
    JSValue exports = library_load("lib:workers");
    JSPropertyEnum *names;
    uint32_t count;
    if (JS_GetOwnPropertyNames(js, &names, &count, exports, JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY))
        return -1;
    for (uint32_t i = 0; i < count; i++) {
        const char *name = JS_AtomToCString(js, names[i].atom);
        if (declare)
            JS_AddModuleExport(js, module, name);
        else
            JS_SetModuleExport(js, module, name, JS_GetProperty(js, exports, names[i].atom));
        JS_FreeCString(js, name);
    }
    js_free_names(names, count);
    JS_FreeValue(js, exports);
    return 0;
}

static int evaluate_workers(JSContext *context, JSModuleDef *module)
{
    return export_workers(module, false);
}

static JSModuleDef *load(JSContext *context, const char *name, void *opaque)
{
    struct file *file = find(name);
    if (!file) {
        JSModuleDef *module = JS_NewCModule(js, name, evaluate_workers);
        return module && export_workers(module, true) == 0 ? module : NULL;
    }
    if (!file->text) {
        js_throw("Error", "The module \"%s\" cannot be loaded a second time.", name);
        return NULL;
    }
    struct span source = { file->text, file->len };
    struct buf wrapped = { 0 };
    const char *extension = strrchr(name, '.');
    if (extension && strcmp(extension, ".json") == 0) {
        buf_put_text(&wrapped, "export default JSON.parse(");
        wire_put_string(&wrapped, source);
        buf_put_char(&wrapped, ')');
        source = (struct span){ buf_cstring(&wrapped), wrapped.len };
    }
    struct file *outer = compiling;
    compiling = file;
    JSValue code = compiler_compile(name, source);
    buf_free(&wrapped);
    compiling = outer;
    if (JS_IsException(code)) {
        JSValue error = JS_GetException(js);
        mark_failed(file, error);
        JS_Throw(js, error);
        return NULL;
    }
    free(file->text);
    file->text = NULL;
    JS_FreeValue(js, code); /* the context keeps it */
    return JS_VALUE_GET_PTR(code);
}

static JSValue import_server(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    JSValue loading = find("server.js") ? JS_LoadModule(js, "", "server.js") : JS_UNDEFINED;
    compiler_release();
    return loading;
}

static JSValue sources(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    JSValue all = JS_NewObjectProto(js, JS_NULL);
    for (const struct file *file = files; file; file = file->next)
        if (file->text)
            JS_SetPropertyStr(js, all, file->name,
                              js_new_string((struct span){ file->text, file->len }));
    return all;
}

static JSValue parse_client(JSContext *context, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span text;
    if (!js_get_text(argv[0], &text))
        return JS_EXCEPTION;
    JSValue code = JS_Eval(js, text.data, text.len, CLIENT_MODULE,
                           JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
    js_free_text(text);
    if (JS_IsException(code))
        return code;
    JS_FreeValue(js, code);
    return JS_UNDEFINED;
}

static void init(void)
{
    JS_SetModuleLoaderFunc(JS_GetRuntime(js), resolve, load, NULL);
    compiler_init();
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("importServer", 0, import_server),
    JS_CFUNC_DEF("sources", 0, sources),
    JS_CFUNC_DEF("parseClient", 1, parse_client),
};

const struct native modules_native = { "modules", functions, COUNT_OF(functions), init };
