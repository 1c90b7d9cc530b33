#include "actor/engine/js.h"

#include <stdlib.h>

JSGlobalContextRef js;
JSValueRef js_undefined;

static JSValueRef thrown;

JSValueRef js_keep(JSValueRef value)
{
    JSValueProtect(js, value);
    return value;
}

void js_drop(JSValueRef value)
{
    if (value)
        JSValueUnprotect(js, value);
}

JSValueRef js_throw_value(JSValueRef value)
{
    js_drop(thrown);
    thrown = js_keep(value);
    return NULL;
}

JSValueRef js_caught(void)
{
    JSValueRef value = thrown;
    js_drop(value);
    thrown = NULL;
    return value ? value : js_undefined;
}

JSValueRef js_throw(const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = xvasprintf(format, args);
    va_end(args);
    JSValueRef text = js_new_string(span_of(message)), error = NULL;
    free(message);
    JSValueRef type = js_get(JSContextGetGlobalObject(js), name), made = NULL;
    if (JSValueIsObject(js, type))
        made = JSObjectCallAsConstructor(js, (JSObjectRef)type, 1, &text, &error);
    return js_throw_value(made ? made : error ? error : text);
}

JSValueRef js_call(JSValueRef function, size_t argc, const JSValueRef *argv)
{
    JSValueRef error = NULL, result = NULL;
    if (JSValueIsObject(js, function))
        result = JSObjectCallAsFunction(js, (JSObjectRef)function, NULL, argc, argv, &error);
    if (result)
        return result;
    return error ? js_throw_value(error) : js_throw("TypeError", "That is not a function.");
}

JSValueRef js_evaluate(JSValueRef source, const char *file)
{
    JSValueRef error = NULL;
    JSStringRef script = JSValueToStringCopy(js, source, &error);
    if (!script)
        return js_throw_value(error);
    JSStringRef name = JSStringCreateWithUTF8CString(file);
    JSValueRef result = JSEvaluateScript(js, script, NULL, name, 1, &error);
    JSStringRelease(name);
    JSStringRelease(script);
    return result ? result : js_throw_value(error);
}

JSValueRef js_get(JSValueRef object, const char *name)
{
    if (!JSValueIsObject(js, object))
        return js_undefined;
    JSStringRef key = JSStringCreateWithUTF8CString(name);
    JSValueRef value = JSObjectGetProperty(js, (JSObjectRef)object, key, NULL);
    JSStringRelease(key);
    return value ? value : js_undefined;
}

JSValueRef js_get_at(JSValueRef array, size_t index)
{
    JSValueRef value = NULL;
    if (JSValueIsObject(js, array))
        value = JSObjectGetPropertyAtIndex(js, (JSObjectRef)array, (unsigned)index, NULL);
    return value ? value : js_undefined;
}

size_t js_get_length(JSValueRef array)
{
    static JSStringRef key;
    key = key ? key : JSStringCreateWithUTF8CString("length");
    JSValueRef length =
        JSValueIsObject(js, array) ? JSObjectGetProperty(js, (JSObjectRef)array, key, NULL) : NULL;
    return length ? js_get_size(length) : 0;
}

void js_set(JSValueRef object, const char *name, JSValueRef value)
{
    JSStringRef key = JSStringCreateWithUTF8CString(name);
    JSObjectSetProperty(js, (JSObjectRef)object, key, value, kJSPropertyAttributeNone, NULL);
    JSStringRelease(key);
}

void js_set_at(JSValueRef array, size_t index, JSValueRef value)
{
    JSObjectSetPropertyAtIndex(js, (JSObjectRef)array, (unsigned)index, value, NULL);
}

static JSValueRef orphan(JSObjectRef object)
{
    JSObjectSetPrototype(js, object, JSValueMakeNull(js));
    return object;
}

JSValueRef js_new_object(void)
{
    return orphan(JSObjectMake(js, NULL, NULL));
}

JSValueRef js_new_array(void)
{
    return orphan(JSObjectMakeArray(js, 0, NULL, NULL));
}

JSValueRef js_new_bool(bool value)
{
    return JSValueMakeBoolean(js, value);
}

JSValueRef js_new_number(double value)
{
    return JSValueMakeNumber(js, value);
}

static void *copy_of(struct span bytes)
{
    void *copy = xmalloc(bytes.len + !bytes.len);
    return bytes.len ? memcpy(copy, bytes.data, bytes.len) : copy;
}

static void free_copy(void *bytes, void *context)
{
    free(bytes);
}

JSValueRef js_new_bytes(struct span bytes)
{
    return JSObjectMakeTypedArrayWithBytesNoCopy(js, kJSTypedArrayTypeUint8Array, copy_of(bytes),
                                                 bytes.len, free_copy, NULL, NULL);
}

JSValueRef js_new_buffer(struct span bytes)
{
    return JSObjectMakeArrayBufferWithBytesNoCopy(js, copy_of(bytes), bytes.len, free_copy, NULL,
                                                  NULL);
}

JSValueRef js_share(JSTypedArrayType type, void *memory, size_t size)
{
    return JSObjectMakeTypedArrayWithBytesNoCopy(js, type, memory, size, NULL, NULL, NULL);
}

bool js_get_bool(JSValueRef value)
{
    return JSValueToBoolean(js, value);
}

double js_get_number(JSValueRef value)
{
    return JSValueToNumber(js, value, NULL);
}

int32_t js_get_int(JSValueRef value)
{
    double number = js_get_number(value);
    return number >= INT32_MIN && number <= INT32_MAX ? (int32_t)number : 0;
}

size_t js_get_size(JSValueRef value)
{
    double number = js_get_number(value);
    return number > 0 && number < 0x1p53 ? (size_t)number : 0;
}

bool js_get_bytes(JSValueRef value, struct span *out)
{
    JSObjectRef object = (JSObjectRef)value;
    JSTypedArrayType type = JSValueGetTypedArrayType(js, value, NULL);
    if (type == kJSTypedArrayTypeArrayBuffer) /* the engine gives out WebAssembly's only this way */
        object =
            JSObjectMakeTypedArrayWithArrayBuffer(js, kJSTypedArrayTypeUint8Array, object, NULL);
    if (type == kJSTypedArrayTypeNone || !object) {
        js_throw("TypeError", "Expected an ArrayBuffer, a typed array or a DataView.");
        return false;
    }
    size_t len = JSObjectGetTypedArrayByteLength(js, object, NULL);
    const char *buffer = len ? JSObjectGetTypedArrayBytesPtr(js, object, NULL) : NULL;
    *out = buffer ? (struct span){ buffer + JSObjectGetTypedArrayByteOffset(js, object, NULL), len }
                  : SPAN("");
    return true;
}
