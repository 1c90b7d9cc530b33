#include "actor/intl/icu.h"

#include <stdlib.h>
#include <unicode/utf16.h>

#include "base/utf8.h"

/* With no environment ICU would fall back on en_US_POSIX, which sorts like ASCII. */
void icu_init(void)
{
    uloc_setDefault("en_US", &(UErrorCode){ U_ZERO_ERROR });
}

void ustring_init(struct ustring *string)
{
    string->data = string->small;
    string->len = 0;
    string->room = COUNT_OF(string->small);
}

void ustring_free(struct ustring *string)
{
    if (string->data != string->small)
        free(string->data);
    ustring_init(string);
}

static void ustring_reserve(struct ustring *string, size_t len)
{
    if (len < (size_t)string->room)
        return;
    ustring_free(string);
    string->data = xmalloc((len + 1) * sizeof(UChar));
    string->room = (int32_t)len + 1;
}

void ustring_read(struct ustring *string, JSValueConst value, UErrorCode *status)
{
    ustring_init(string);
    if (U_FAILURE(*status))
        return;
    /* CESU-8 encodes each code unit by itself, so lone surrogates and indexes are kept. */
    size_t size;
    const uint8_t *bytes = (const uint8_t *)JS_ToCStringLen2(js, &size, value, true);
    if (!bytes || size >= INT32_MAX) {
        *status = bytes ? U_INPUT_TOO_LONG_ERROR : ICU_THROWN;
        JS_FreeCString(js, (const char *)bytes);
        return;
    }
    ustring_reserve(string, size);
    for (size_t i = 0; i < size;) {
        unsigned unit = bytes[i++];
        int more = (unit >= 0xc0) + (unit >= 0xe0);
        for (unit &= more ? 0x3fU >> more : 0x7f; more && i < size; more--)
            unit = unit << 6 | (bytes[i++] & 0x3f);
        string->data[string->len++] = (UChar)unit;
    }
    JS_FreeCString(js, (const char *)bytes);
}

bool ustring_retry(struct ustring *string, UErrorCode *status)
{
    if (*status != U_BUFFER_OVERFLOW_ERROR || string->len < string->room)
        return false;
    ustring_reserve(string, (size_t)string->len);
    *status = U_ZERO_ERROR;
    return true;
}

JSValue icu_new_string(const UChar *units, size_t len)
{
    struct buf text = { 0 };
    for (size_t i = 0; i < len;) {
        UChar32 code_point;
        U16_NEXT(units, i, len, code_point);
        utf8_put(&text, (uint32_t)code_point);
    }
    JSValue string = js_new_string(buf_span(&text));
    buf_free(&text);
    return string;
}

JSValue ustring_finish(struct ustring *string, UErrorCode status)
{
    JSValue result =
        U_SUCCESS(status) ? icu_new_string(string->data, (size_t)string->len) : icu_throw(status);
    ustring_free(string);
    return result;
}

struct locale_id icu_read_locale(JSValueConst tag, UErrorCode *status)
{
    struct locale_id id = { "" };
    struct span text;
    if (U_FAILURE(*status))
        return id;
    if (!js_get_text(tag, &text)) {
        *status = ICU_THROWN;
        return id;
    }
    int32_t parsed = 0;
    uloc_forLanguageTag(text.data, id.text, sizeof id.text - 1, &parsed, status);
    if (U_SUCCESS(*status) && (size_t)parsed != text.len)
        *status = U_ILLEGAL_ARGUMENT_ERROR;
    js_free_text(text);
    return id;
}

double icu_read_double(JSValueConst value, UErrorCode *status)
{
    double number = 0;
    if (U_SUCCESS(*status) && JS_ToFloat64(js, &number, value))
        *status = ICU_THROWN;
    return number;
}

int icu_read_enum(JSValueConst value, int last, UErrorCode *status)
{
    double number = icu_read_double(value, status);
    if (U_FAILURE(*status))
        return 0;
    if (number >= 0 && number <= last)
        return (int)number;
    *status = U_ILLEGAL_ARGUMENT_ERROR;
    return 0;
}

void *icu_read_handle(JSValueConst value, const struct handle_kind *kind, UErrorCode *status)
{
    if (U_FAILURE(*status))
        return NULL;
    void *object = handle_get(value, kind);
    if (!object)
        *status = ICU_THROWN;
    return object;
}

JSValue icu_throw(UErrorCode status)
{
    if (status == ICU_THROWN)
        return JS_EXCEPTION;
    return js_throw("RangeError", "ICU refused the locale, options or value: %s",
                    u_errorName(status));
}

JSValue icu_new_handle(const struct handle_kind *kind, void *object, UErrorCode status)
{
    if (U_SUCCESS(status))
        return handle_new(kind, object);
    if (object)
        kind->release(object);
    return icu_throw(status);
}

JSValue icu_new_list(UEnumeration *names, UErrorCode status)
{
    JSValue list = JS_NewArray(js);
    uint32_t count = 0;
    for (const char *name; (name = uenum_next(names, NULL, &status));)
        JS_DefinePropertyValueUint32(js, list, count++, JS_NewString(js, name), JS_PROP_C_W_E);
    uenum_close(names);
    if (U_SUCCESS(status))
        return list;
    JS_FreeValue(js, list);
    return icu_throw(status);
}

JSValue icu_new_formatted(JSValue text)
{
    if (JS_IsException(text))
        return text;
    JSValue formatted = JS_NewArray(js);
    JS_DefinePropertyValueUint32(js, formatted, 0, text, JS_PROP_C_W_E);
    return formatted;
}

void icu_add_field(JSValueConst formatted, int category, int field, int32_t start, int32_t end)
{
    const int32_t numbers[] = { category, field, start, end };
    JSValue entry = JS_NewArray(js);
    for (uint32_t i = 0; i < COUNT_OF(numbers); i++)
        JS_DefinePropertyValueUint32(js, entry, i, JS_NewInt32(js, numbers[i]), JS_PROP_C_W_E);
    uint32_t count = 0;
    JS_ToUint32(js, &count, JS_GetPropertyStr(js, formatted, "length"));
    JS_DefinePropertyValueUint32(js, formatted, count, entry, JS_PROP_C_W_E);
}

JSValue icu_formatted(const UFormattedValue *value, bool with_fields, UErrorCode status)
{
    int32_t len = 0;
    const UChar *units = U_SUCCESS(status) ? ufmtval_getString(value, &len, &status) : NULL;
    if (U_FAILURE(status))
        return icu_throw(status);
    JSValue text = icu_new_string(units, (size_t)len);
    if (!with_fields || JS_IsException(text))
        return text;

    JSValue formatted = icu_new_formatted(text);
    UConstrainedFieldPosition *at = ucfpos_open(&status);
    while (U_SUCCESS(status) && ufmtval_nextPosition(value, at, &status)) {
        int32_t start = 0, end = 0;
        ucfpos_getIndexes(at, &start, &end, &status);
        icu_add_field(formatted, ucfpos_getCategory(at, &status), ucfpos_getField(at, &status),
                      start, end);
    }
    ucfpos_close(at);
    if (U_SUCCESS(status))
        return formatted;
    JS_FreeValue(js, formatted);
    return icu_throw(status);
}
