/* "native:unicode": collation, segmentation, case, domain names and legacy encodings. */
#include <unicode/ubrk.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/ucol.h>
#include <unicode/uidna.h>
#include <unicode/ustring.h>

#include "actor/intl/icu.h"
#include "actor/intl/natives.h"

static void collator_free(void *object)
{
    ucol_close(object);
}

static void breaker_free(void *object)
{
    ubrk_close(object);
}

static void converter_free(void *object)
{
    ucnv_close(object);
}

static const struct handle_kind collator_kind = { collator_free };
static const struct handle_kind breaker_kind = { breaker_free };
static const struct handle_kind converter_kind = { converter_free };

static JSValue collator_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UCollator *collator = ucol_open(locale.text, &status);
    return icu_new_handle(&collator_kind, collator, status);
}

static JSValue collator_settings(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    const UCollator *collator = icu_read_handle(argv[0], &collator_kind, &status);
    bool upper = ucol_getAttribute(collator, UCOL_CASE_FIRST, &status) == UCOL_UPPER_FIRST;
    bool shifted = ucol_getAttribute(collator, UCOL_ALTERNATE_HANDLING, &status) == UCOL_SHIFTED;
    if (U_FAILURE(status))
        return icu_throw(status);
    JSValue result = JS_NewObjectProto(ctx, JS_NULL);
    JS_SetPropertyStr(ctx, result, "upperFirst", JS_NewBool(ctx, upper));
    JS_SetPropertyStr(ctx, result, "ignorePunctuation", JS_NewBool(ctx, shifted));
    return result;
}

static JSValue collator_compare(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    const UCollator *collator = icu_read_handle(argv[0], &collator_kind, &status);
    struct ustring a, b;
    ustring_read(&a, argv[1], &status);
    ustring_read(&b, argv[2], &status);
    JSValue result = U_SUCCESS(status)
                         ? JS_NewInt32(ctx, ucol_strcoll(collator, a.data, a.len, b.data, b.len))
                         : icu_throw(status);
    ustring_free(&a);
    ustring_free(&b);
    return result;
}

static JSValue breaker_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    static const UBreakIteratorType types[] = { UBRK_CHARACTER, UBRK_WORD, UBRK_SENTENCE };
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UBreakIteratorType type = types[icu_read_enum(argv[1], COUNT_OF(types) - 1, &status)];
    UBreakIterator *breaker = ubrk_open(type, locale.text, NULL, 0, &status);
    return icu_new_handle(&breaker_kind, breaker, status);
}

static JSValue breaker_run(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    UBreakIterator *breaker = icu_read_handle(argv[0], &breaker_kind, &status);
    struct ustring text;
    ustring_read(&text, argv[1], &status);
    struct buf ends = { 0 };
    if (U_SUCCESS(status))
        ubrk_setText(breaker, text.data, text.len, &status);
    for (int32_t end; U_SUCCESS(status) && (end = ubrk_next(breaker)) != UBRK_DONE;) {
        end = ubrk_getRuleStatus(breaker) < UBRK_WORD_NONE_LIMIT ? -end : end;
        buf_put(&ends, &end, sizeof end);
    }
    JSValue result = U_SUCCESS(status) ? js_new_bytes(buf_span(&ends)) : icu_throw(status);
    buf_free(&ends);
    ustring_free(&text);
    return result;
}

static JSValue change_case(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    struct ustring text, out;
    ustring_read(&text, argv[1], &status);
    ustring_init(&out);
    do
        out.len = (JS_ToBool(ctx, argv[2]) ? u_strToUpper : u_strToLower)(
            out.data, out.room, text.data, text.len, locale.text, &status);
    while (ustring_retry(&out, &status));
    ustring_free(&text);
    return ustring_finish(&out, status);
}

static JSValue domain_to_ascii(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    /* The URL Standard does not check hyphens or lengths. */
    const uint32_t allowed = UIDNA_ERROR_EMPTY_LABEL | UIDNA_ERROR_LABEL_TOO_LONG |
                             UIDNA_ERROR_DOMAIN_NAME_TOO_LONG | UIDNA_ERROR_LEADING_HYPHEN |
                             UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4;
    UErrorCode status = U_ZERO_ERROR;
    struct ustring domain, out;
    ustring_read(&domain, argv[0], &status);
    ustring_init(&out);
    UIDNA *idna = uidna_openUTS46(
        UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ | UIDNA_NONTRANSITIONAL_TO_ASCII, &status);
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    do
        out.len =
            uidna_nameToASCII(idna, domain.data, domain.len, out.data, out.room, &info, &status);
    while (ustring_retry(&out, &status));
    uidna_close(idna);
    ustring_free(&domain);
    if (status == ICU_THROWN || (U_SUCCESS(status) && !(info.errors & ~allowed)))
        return ustring_finish(&out, status);
    ustring_free(&out);
    return JS_UNDEFINED;
}

/* ICU's own substitute is U+001A in some encodings. */
static void write_replacement(const void *context, UConverterToUnicodeArgs *args, const char *bytes,
                              int32_t len, UConverterCallbackReason reason, UErrorCode *status)
{
    if (reason > UCNV_IRREGULAR)
        return;
    *status = U_ZERO_ERROR;
    ucnv_cbToUWriteUChars(args, u"\ufffd", 1, 0, status);
}

static JSValue converter_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span name;
    if (!js_get_text(argv[0], &name))
        return JS_EXCEPTION;
    UErrorCode status = U_ZERO_ERROR;
    UConverter *converter = ucnv_open(name.data, &status);
    js_free_text(name);
    ucnv_setToUCallBack(converter,
                        JS_ToBool(ctx, argv[1]) ? UCNV_TO_U_CALLBACK_STOP : write_replacement, NULL,
                        NULL, NULL, &status);
    return icu_new_handle(&converter_kind, converter, status);
}

static JSValue converter_run(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UConverter *converter = handle_get(argv[0], &converter_kind);
    struct span in;
    if (!converter || !js_get_bytes(argv[1], &in))
        return JS_EXCEPTION;
    const char *end = in.data + in.len;
    struct buf units = { 0 };
    UErrorCode status;
    do {
        UChar piece[1024], *to = piece;
        status = U_ZERO_ERROR;
        ucnv_toUnicode(converter, &to, piece + COUNT_OF(piece), &in.data, end, NULL,
                       (UBool)JS_ToBool(ctx, argv[2]), &status);
        buf_put(&units, piece, (size_t)(to - piece) * sizeof *to);
    } while (status == U_BUFFER_OVERFLOW_ERROR);

    JSValue result = JS_UNDEFINED;
    if (U_SUCCESS(status))
        result = icu_new_string((const UChar *)units.data, units.len / sizeof(UChar));
    else
        ucnv_reset(converter);
    buf_free(&units);
    return result;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("openCollator", 1, collator_open),
    JS_CFUNC_DEF("collatorSettings", 1, collator_settings),
    JS_CFUNC_DEF("compare", 3, collator_compare),
    JS_CFUNC_DEF("openBreaker", 2, breaker_open),
    JS_CFUNC_DEF("findBreaks", 2, breaker_run),
    JS_CFUNC_DEF("changeCase", 3, change_case),
    JS_CFUNC_DEF("domainToAscii", 1, domain_to_ascii),
    JS_CFUNC_DEF("openConverter", 2, converter_open),
    JS_CFUNC_DEF("convert", 3, converter_run),
};

const struct native unicode_native = { "unicode", functions, COUNT_OF(functions), icu_init };
