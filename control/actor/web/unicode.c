/* "native:unicode": domain names and legacy encodings, by ICU. */
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/uidna.h>

#include "actor/engine/handle.h"
#include "actor/engine/natives.h"

static JSValueRef domain_to_ascii(const JSValueRef *argv)
{
    /* The URL Standard does not check hyphens or lengths. */
    const uint32_t allowed = UIDNA_ERROR_EMPTY_LABEL | UIDNA_ERROR_LABEL_TOO_LONG |
                             UIDNA_ERROR_DOMAIN_NAME_TOO_LONG | UIDNA_ERROR_LEADING_HYPHEN |
                             UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4;
    struct span domain;
    if (!js_get_text(argv[0], &domain))
        return NULL;
    UErrorCode status = U_ZERO_ERROR;
    UIDNA *idna = uidna_openUTS46(
        UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ | UIDNA_NONTRANSITIONAL_TO_ASCII, &status);
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    struct buf out = { 0 };
    int32_t size = 0;
    do {
        status = status == U_BUFFER_OVERFLOW_ERROR ? U_ZERO_ERROR : status;
        size = uidna_nameToASCII_UTF8(idna, domain.data, (int32_t)domain.len,
                                      buf_reserve(&out, (size_t)size), size, &info, &status);
    } while (status == U_BUFFER_OVERFLOW_ERROR);
    bool ok = U_SUCCESS(status) && !(info.errors & ~allowed);
    JSValueRef result = ok ? js_new_string((struct span){ out.data, (size_t)size }) : js_undefined;
    uidna_close(idna);
    buf_free(&out);
    js_free_text(domain);
    return result;
}

static void converter_free(void *object)
{
    ucnv_close(object);
}

static const struct handle_kind converter_kind = { converter_free, false };

/* ICU's own substitute is U+001A in some encodings. */
static void write_replacement(const void *context, UConverterToUnicodeArgs *args, const char *bytes,
                              int32_t len, UConverterCallbackReason reason, UErrorCode *status)
{
    if (reason > UCNV_IRREGULAR)
        return;
    *status = U_ZERO_ERROR;
    ucnv_cbToUWriteUChars(args, u"\ufffd", 1, 0, status);
}

static JSValueRef converter_open(const JSValueRef *argv)
{
    struct span name;
    if (!js_get_text(argv[0], &name))
        return NULL;
    UErrorCode status = U_ZERO_ERROR;
    UConverter *converter = ucnv_open(name.data, &status);
    js_free_text(name);
    ucnv_setToUCallBack(converter,
                        js_get_bool(argv[1]) ? UCNV_TO_U_CALLBACK_STOP : write_replacement, NULL,
                        NULL, NULL, &status);
    if (U_SUCCESS(status))
        return handle_new(&converter_kind, converter);
    ucnv_close(converter);
    return js_throw("RangeError", "ICU cannot decode this: %s.", u_errorName(status));
}

static JSValueRef converter_run(const JSValueRef *argv)
{
    UConverter *converter = handle_get(argv[0], &converter_kind);
    struct span in;
    if (!converter || !js_get_bytes(argv[1], &in))
        return NULL;
    const char *end = in.data + in.len;
    struct buf units = { 0 };
    UErrorCode status;
    do {
        UChar piece[1024], *to = piece;
        status = U_ZERO_ERROR;
        ucnv_toUnicode(converter, &to, piece + COUNT_OF(piece), &in.data, end, NULL,
                       (UBool)js_get_bool(argv[2]), &status);
        buf_put(&units, piece, (size_t)(to - piece) * sizeof *to);
    } while (status == U_BUFFER_OVERFLOW_ERROR);

    JSValueRef result = js_undefined;
    if (U_SUCCESS(status))
        result = js_new_units((const JSChar *)(void *)units.data, units.len / sizeof(JSChar));
    else
        ucnv_reset(converter);
    buf_free(&units);
    return result;
}

static const struct native_function functions[] = {
    { "domainToAscii", domain_to_ascii },
    { "openConverter", converter_open },
    { "convert", converter_run },
};

const struct native unicode_native = { "unicode", functions, COUNT_OF(functions), NULL };
