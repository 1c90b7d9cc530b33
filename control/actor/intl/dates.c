/* "native:dates": date patterns, date formats and time zones. */
#include <unicode/ucal.h>
#include <unicode/udat.h>
#include <unicode/udateintervalformat.h>
#include <unicode/udatpg.h>

#include "actor/intl/icu.h"
#include "actor/intl/natives.h"
#include "actor/intl/zoneinfo.h"

static const UChar UTC[] = u"UTC";

static void generator_free(void *object)
{
    udatpg_close(object);
}

static void format_free(void *object)
{
    udat_close(object);
}

static void interval_free(void *object)
{
    udtitvfmt_close(object);
}

static void calendar_free(void *object)
{
    ucal_close(object);
}

static const struct handle_kind generator_kind = { generator_free }, format_kind = { format_free },
                                interval_kind = { interval_free },
                                calendar_kind = { calendar_free };

static void init(void)
{
    icu_init();
    ucal_setDefaultTimeZone(UTC, &(UErrorCode){ U_ZERO_ERROR });
}

static JSValue generator_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UDateTimePatternGenerator *generator =
        U_SUCCESS(status) ? udatpg_open(locale.text, &status) : NULL;
    return icu_new_handle(&generator_kind, generator, status);
}

static JSValue default_hour_cycle(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    const UDateTimePatternGenerator *generator = icu_read_handle(argv[0], &generator_kind, &status);
    UDateFormatHourCycle cycle = generator ? udatpg_getDefaultHourCycle(generator, &status) : 0;
    return U_SUCCESS(status) ? JS_NewInt32(ctx, cycle) : icu_throw(status);
}

static JSValue best_pattern(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    UDateTimePatternGenerator *generator = icu_read_handle(argv[0], &generator_kind, &status);
    struct ustring skeleton, out;
    ustring_read(&skeleton, argv[1], &status);
    ustring_init(&out);
    do
        out.len = udatpg_getBestPatternWithOptions(generator, skeleton.data, skeleton.len,
                                                   UDATPG_MATCH_HOUR_FIELD_LENGTH, out.data,
                                                   out.room, &status);
    while (ustring_retry(&out, &status));
    ustring_free(&skeleton);
    return ustring_finish(&out, status);
}

static JSValue skeleton_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct ustring pattern, out;
    ustring_read(&pattern, argv[0], &status);
    ustring_init(&out);
    do
        out.len = udatpg_getSkeleton(NULL, pattern.data, pattern.len, out.data, out.room, &status);
    while (ustring_retry(&out, &status));
    ustring_free(&pattern);
    return ustring_finish(&out, status);
}

static JSValue field_name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    const UDateTimePatternGenerator *generator = icu_read_handle(argv[0], &generator_kind, &status);
    UDateTimePatternField field = icu_read_enum(argv[1], UDATPG_ZONE_FIELD, &status);
    UDateTimePGDisplayWidth width = icu_read_enum(argv[2], UDATPG_NARROW, &status);
    struct ustring out;
    ustring_init(&out);
    do
        out.len = udatpg_getFieldDisplayName(generator, field, width, out.data, out.room, &status);
    while (ustring_retry(&out, &status));
    return ustring_finish(&out, status);
}

static JSValue format_open_pattern(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    struct ustring pattern;
    ustring_read(&pattern, argv[1], &status);
    UDateFormat *format = udat_open(UDAT_PATTERN, UDAT_PATTERN, locale.text, NULL, 0, pattern.data,
                                    pattern.len, &status);
    ustring_free(&pattern);
    return icu_new_handle(&format_kind, format, status);
}

static JSValue format_open_styles(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    static const UDateFormatStyle styles[] = { UDAT_NONE, UDAT_FULL, UDAT_LONG, UDAT_MEDIUM,
                                               UDAT_SHORT };
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UDateFormatStyle date = styles[icu_read_enum(argv[1], COUNT_OF(styles) - 1, &status)];
    UDateFormatStyle time = styles[icu_read_enum(argv[2], COUNT_OF(styles) - 1, &status)];
    UDateFormat *format = udat_open(time, date, locale.text, NULL, 0, NULL, 0, &status);
    return icu_new_handle(&format_kind, format, status);
}

static JSValue pattern_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    const UDateFormat *format = icu_read_handle(argv[0], &format_kind, &status);
    struct ustring out;
    ustring_init(&out);
    do
        out.len = udat_toPattern(format, false, out.data, out.room, &status);
    while (ustring_retry(&out, &status));
    return ustring_finish(&out, status);
}

static JSValue calendar_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    struct ustring zone;
    ustring_read(&zone, argv[1], &status);
    UCalendar *calendar = ucal_open(zone.data, zone.len, locale.text, UCAL_DEFAULT, &status);
    ustring_free(&zone);
    /* JavaScript's dates are Gregorian before 1582 too. Other calendars refuse this. */
    if (U_SUCCESS(status))
        ucal_setGregorianChange(calendar, -0x1p53, &(UErrorCode){ U_ZERO_ERROR });
    return icu_new_handle(&calendar_kind, calendar, status);
}

/* `argv` is a calendar and the time to set it to. */
static UCalendar *read_moment(JSValueConst *argv, UErrorCode *status)
{
    UCalendar *calendar = icu_read_handle(argv[0], &calendar_kind, status);
    double time = icu_read_double(argv[1], status);
    if (U_SUCCESS(*status))
        ucal_setMillis(calendar, time, status);
    return calendar;
}

static JSValue offset_at(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    const UCalendar *calendar = read_moment(argv, &status);
    if (U_FAILURE(status))
        return icu_throw(status);
    int32_t offset = ucal_get(calendar, UCAL_ZONE_OFFSET, &status);
    offset += ucal_get(calendar, UCAL_DST_OFFSET, &status);
    return U_SUCCESS(status) ? JS_NewInt32(ctx, offset) : icu_throw(status);
}

static JSValue format_date(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                           int with_fields)
{
    UErrorCode status = U_ZERO_ERROR;
    const UDateFormat *format = icu_read_handle(argv[0], &format_kind, &status);
    UCalendar *calendar = read_moment(argv + 1, &status);
    UFieldPositionIterator *fields = with_fields ? ufieldpositer_open(&status) : NULL;
    struct ustring out;
    ustring_init(&out);
    do
        out.len =
            udat_formatCalendarForFields(format, calendar, out.data, out.room, fields, &status);
    while (ustring_retry(&out, &status));

    JSValue result = ustring_finish(&out, status);
    if (fields && !JS_IsException(result)) {
        result = icu_new_formatted(result);
        for (int32_t field, start, end; (field = ufieldpositer_next(fields, &start, &end)) >= 0;)
            icu_add_field(result, UFIELD_CATEGORY_DATE, field, start, end);
    }
    ufieldpositer_close(fields);
    return result;
}

static JSValue interval_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    struct ustring skeleton;
    ustring_read(&skeleton, argv[1], &status);
    UDateIntervalFormat *format =
        udtitvfmt_open(locale.text, skeleton.data, skeleton.len, NULL, 0, &status);
    ustring_free(&skeleton);
    return icu_new_handle(&interval_kind, format, status);
}

static JSValue format_interval(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    const UDateIntervalFormat *format = icu_read_handle(argv[0], &interval_kind, &status);
    double end = icu_read_double(argv[3], &status);
    UCalendar *from = read_moment(argv + 1, &status);
    UCalendar *to = ucal_clone(from, &status);
    if (U_FAILURE(status))
        return icu_throw(status);
    ucal_setMillis(to, end, &status);
    UFormattedDateInterval *interval = udtitvfmt_openResult(&status);
    udtitvfmt_formatCalendarToResult(format, from, to, interval, &status);
    const UFormattedValue *value = udtitvfmt_resultAsValue(interval, &status);
    JSValue result = icu_formatted(value, true, status);
    udtitvfmt_closeResult(interval);
    ucal_close(to);
    return result;
}

static JSValue canonical_zone(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct ustring name, out;
    ustring_read(&name, argv[0], &status);
    ustring_init(&out);
    UBool known = false;
    out.len = ucal_getCanonicalTimeZoneID(name.data, name.len, out.data, out.room, &known, &status);
    ustring_free(&name);
    return known || status == ICU_THROWN ? ustring_finish(&out, status) : JS_UNDEFINED;
}

static JSValue zone_data_version(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    const char *version = ucal_getTZDataVersion(&status);
    return U_SUCCESS(status) ? JS_NewString(ctx, version) : icu_throw(status);
}

static JSValue system_zone(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    struct span name, file;
    const char *proper_name;
    if (!js_get_text(argv[0], &name))
        return JS_EXCEPTION;
    bool found = strlen(name.data) == name.len && zoneinfo_find(name.data, &proper_name, &file);
    js_free_text(name);
    if (!found)
        return JS_UNDEFINED;
    JSValue zone = JS_NewObjectProto(ctx, JS_NULL);
    JS_SetPropertyStr(ctx, zone, "name", JS_NewString(ctx, proper_name));
    JS_SetPropertyStr(ctx, zone, "file", js_new_bytes(file));
    return zone;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("openGenerator", 1, generator_open),
    JS_CFUNC_DEF("defaultHourCycle", 1, default_hour_cycle),
    JS_CFUNC_DEF("bestPattern", 2, best_pattern),
    JS_CFUNC_DEF("skeletonOf", 1, skeleton_of),
    JS_CFUNC_DEF("fieldName", 3, field_name),
    JS_CFUNC_DEF("openPattern", 2, format_open_pattern),
    JS_CFUNC_DEF("openStyles", 3, format_open_styles),
    JS_CFUNC_DEF("patternOf", 1, pattern_of),
    JS_CFUNC_DEF("openCalendar", 2, calendar_open),
    JS_CFUNC_DEF("offsetAt", 2, offset_at),
    JS_CFUNC_MAGIC_DEF("dateText", 3, format_date, false),
    JS_CFUNC_MAGIC_DEF("formatDate", 3, format_date, true),
    JS_CFUNC_DEF("openInterval", 2, interval_open),
    JS_CFUNC_DEF("formatInterval", 4, format_interval),
    JS_CFUNC_DEF("canonicalZone", 1, canonical_zone),
    JS_CFUNC_DEF("zoneDataVersion", 0, zone_data_version),
    JS_CFUNC_DEF("systemZone", 1, system_zone),
};

const struct native dates_native = { "dates", functions, COUNT_OF(functions), init };
