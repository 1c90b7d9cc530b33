/* "native:numbers": numbers, and the formats built on them: plurals, relative times and lists. */
#include <stdlib.h>
#include <unicode/ulistformatter.h>
#include <unicode/unumberformatter.h>
#include <unicode/unumberrangeformatter.h>
#include <unicode/upluralrules.h>
#include <unicode/ureldatefmt.h>

#include "actor/intl/icu.h"
#include "actor/intl/natives.h"

static void number_free(void *object)
{
    unumf_close(object);
}

static void range_free(void *object)
{
    unumrf_close(object);
}

static void plural_free(void *object)
{
    uplrules_close(object);
}

static void relative_free(void *object)
{
    ureldatefmt_close(object);
}

static void list_free(void *object)
{
    ulistfmt_close(object);
}

static const struct handle_kind number_kind = { number_free }, range_kind = { range_free },
                                plural_kind = { plural_free }, relative_kind = { relative_free },
                                list_kind = { list_free };

enum { ONE_NUMBER, RANGE };

static JSValue number_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                           int what)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    struct ustring skeleton;
    ustring_read(&skeleton, argv[1], &status);
    void *format = NULL;
    if (U_SUCCESS(status) && what == ONE_NUMBER)
        format = unumf_openForSkeletonAndLocale(skeleton.data, skeleton.len, locale.text, &status);
    else if (U_SUCCESS(status))
        format = unumrf_openForSkeletonWithCollapseAndIdentityFallback(
            skeleton.data, skeleton.len, UNUM_RANGE_COLLAPSE_AUTO,
            UNUM_IDENTITY_FALLBACK_APPROXIMATELY, locale.text, NULL, &status);
    ustring_free(&skeleton);
    return icu_new_handle(what == ONE_NUMBER ? &number_kind : &range_kind, format, status);
}

/* Its data is NULL on failure. Free it with js_free_text(). */
static struct span read_decimal(JSValueConst value, UErrorCode *status)
{
    struct span text = { 0 };
    if (U_SUCCESS(*status) && !js_get_text(value, &text))
        *status = ICU_THROWN;
    return text;
}

/* `argv` is a format and a value. The caller closes the result. */
static UFormattedNumber *run_number(JSValueConst *argv, UErrorCode *status)
{
    const UNumberFormatter *format = icu_read_handle(argv[0], &number_kind, status);
    UFormattedNumber *result = U_SUCCESS(*status) ? unumf_openResult(status) : NULL;
    if (JS_IsNumber(argv[1])) {
        unumf_formatDouble(format, icu_read_double(argv[1], status), result, status);
        return result;
    }
    struct span decimal = read_decimal(argv[1], status);
    unumf_formatDecimal(format, decimal.data, (int32_t)decimal.len, result, status);
    js_free_text(decimal);
    return result;
}

/* `argv` is a format and two values. The caller closes the result. */
static UFormattedNumberRange *run_range(JSValueConst *argv, UErrorCode *status)
{
    const UNumberRangeFormatter *format = icu_read_handle(argv[0], &range_kind, status);
    UFormattedNumberRange *result = U_SUCCESS(*status) ? unumrf_openResult(status) : NULL;
    if (JS_IsNumber(argv[1]) && JS_IsNumber(argv[2])) {
        double from = icu_read_double(argv[1], status), to = icu_read_double(argv[2], status);
        unumrf_formatDoubleRange(format, from, to, result, status);
        return result;
    }
    struct span from = read_decimal(argv[1], status), to = read_decimal(argv[2], status);
    unumrf_formatDecimalRange(format, from.data, (int32_t)from.len, to.data, (int32_t)to.len,
                              result, status);
    js_free_text(from);
    js_free_text(to);
    return result;
}

static JSValue number_format(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                             int with_fields)
{
    UErrorCode status = U_ZERO_ERROR;
    UFormattedNumber *number = run_number(argv, &status);
    const UFormattedValue *value = unumf_resultAsValue(number, &status);
    JSValue result = icu_formatted(value, with_fields, status);
    unumf_closeResult(number);
    return result;
}

static JSValue range_format(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    UFormattedNumberRange *range = run_range(argv, &status);
    const UFormattedValue *value = unumrf_resultAsValue(range, &status);
    JSValue result = icu_formatted(value, true, status);
    unumrf_closeResult(range);
    return result;
}

static JSValue plural_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UPluralType type = JS_ToBool(ctx, argv[1]) ? UPLURAL_TYPE_ORDINAL : UPLURAL_TYPE_CARDINAL;
    UPluralRules *rules = uplrules_openForType(locale.text, type, &status);
    return icu_new_handle(&plural_kind, rules, status);
}

static JSValue plural_categories(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    const UPluralRules *rules = icu_read_handle(argv[0], &plural_kind, &status);
    UEnumeration *names = uplrules_getKeywords(rules, &status);
    return icu_new_list(names, status);
}

static JSValue plural_select(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                             int what)
{
    UErrorCode status = U_ZERO_ERROR;
    const UPluralRules *rules = icu_read_handle(argv[0], &plural_kind, &status);
    struct ustring out;
    ustring_init(&out);
    if (what == ONE_NUMBER) {
        UFormattedNumber *number = run_number(argv + 1, &status);
        out.len = uplrules_selectFormatted(rules, number, out.data, out.room, &status);
        unumf_closeResult(number);
    } else {
        UFormattedNumberRange *range = run_range(argv + 1, &status);
        out.len = uplrules_selectForRange(rules, range, out.data, out.room, &status);
        unumrf_closeResult(range);
    }
    return ustring_finish(&out, status);
}

static JSValue relative_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UDateRelativeDateTimeFormatterStyle style = icu_read_enum(argv[1], UDAT_STYLE_NARROW, &status);
    UNumberFormat *digits = unum_open(UNUM_DECIMAL, NULL, 0, locale.text, NULL, &status);
    if (U_FAILURE(status))
        return icu_throw(status);
    unum_setAttribute(digits, UNUM_MINIMUM_GROUPING_DIGITS, UNUM_MINIMUM_GROUPING_DIGITS_AUTO);
    URelativeDateTimeFormatter *format = /* takes over `digits` */
        ureldatefmt_open(locale.text, digits, style, UDISPCTX_CAPITALIZATION_NONE, &status);
    return icu_new_handle(&relative_kind, format, status);
}

static JSValue relative_format(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    const URelativeDateTimeFormatter *format = icu_read_handle(argv[0], &relative_kind, &status);
    double offset = icu_read_double(argv[1], &status);
    URelativeDateTimeUnit unit = icu_read_enum(argv[2], UDAT_REL_UNIT_SECOND, &status);
    if (U_FAILURE(status))
        return icu_throw(status);
    UFormattedRelativeDateTime *time = ureldatefmt_openResult(&status);
    (JS_ToBool(ctx, argv[3]) ? ureldatefmt_formatNumericToResult
                             : ureldatefmt_formatToResult)(format, offset, unit, time, &status);
    const UFormattedValue *value = ureldatefmt_resultAsValue(time, &status);
    JSValue result = icu_formatted(value, true, status);
    ureldatefmt_closeResult(time);
    return result;
}

static JSValue list_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UListFormatterType type = icu_read_enum(argv[1], ULISTFMT_TYPE_UNITS, &status);
    UListFormatterWidth width = icu_read_enum(argv[2], ULISTFMT_WIDTH_NARROW, &status);
    UListFormatter *format = ulistfmt_openForType(locale.text, type, width, &status);
    return icu_new_handle(&list_kind, format, status);
}

static JSValue list_format(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    const UListFormatter *format = icu_read_handle(argv[0], &list_kind, &status);
    int count = icu_read_enum(argv[2], INT32_MAX, &status);
    if (U_FAILURE(status))
        return icu_throw(status);
    struct ustring *items = xcalloc((size_t)count + 1, sizeof *items);
    const UChar **texts = xcalloc((size_t)count + 1, sizeof(const UChar *));
    int32_t *lengths = xcalloc((size_t)count + 1, sizeof *lengths);
    for (int i = 0; i < count; i++) {
        JSValue item = JS_GetPropertyUint32(ctx, argv[1], (uint32_t)i);
        ustring_read(&items[i], item, &status);
        JS_FreeValue(ctx, item);
        texts[i] = items[i].data;
        lengths[i] = items[i].len;
    }
    UFormattedList *list = ulistfmt_openResult(&status);
    ulistfmt_formatStringsToResult(format, texts, lengths, count, list, &status);
    const UFormattedValue *value = ulistfmt_resultAsValue(list, &status);
    JSValue result = icu_formatted(value, true, status);
    ulistfmt_closeResult(list);
    for (int i = 0; i < count; i++)
        ustring_free(&items[i]);
    free(items);
    free(texts);
    free(lengths);
    return result;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_MAGIC_DEF("openNumber", 2, number_open, ONE_NUMBER),
    JS_CFUNC_MAGIC_DEF("openRange", 2, number_open, RANGE),
    JS_CFUNC_MAGIC_DEF("numberText", 2, number_format, false),
    JS_CFUNC_MAGIC_DEF("formatNumber", 2, number_format, true),
    JS_CFUNC_DEF("formatRange", 3, range_format),
    JS_CFUNC_DEF("openPlurals", 2, plural_open),
    JS_CFUNC_DEF("pluralCategories", 1, plural_categories),
    JS_CFUNC_MAGIC_DEF("selectPlural", 3, plural_select, ONE_NUMBER),
    JS_CFUNC_MAGIC_DEF("selectRangePlural", 4, plural_select, RANGE),
    JS_CFUNC_DEF("openRelative", 2, relative_open),
    JS_CFUNC_DEF("formatRelative", 4, relative_format),
    JS_CFUNC_DEF("openList", 3, list_open),
    JS_CFUNC_DEF("formatList", 3, list_format),
};

const struct native numbers_native = { "numbers", functions, COUNT_OF(functions), icu_init };
