/* "native:locales": language tags, what each locale supports, and display names. */
#include <unicode/ucal.h>
#include <unicode/ucol.h>
#include <unicode/ucurr.h>
#include <unicode/uldnames.h>
#include <unicode/unumsys.h>
#include <unicode/ures.h>

#include "actor/intl/icu.h"
#include "actor/intl/natives.h"

enum { AS_IT_IS, MAXIMIZE, MINIMIZE };

static JSValue rewrite_tag(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int how)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id given = icu_read_locale(argv[0], &status), changed = given, tag = { "" };
    if (how != AS_IT_IS)
        (how == MAXIMIZE ? uloc_addLikelySubtags : uloc_minimizeSubtags)(
            given.text, changed.text, sizeof changed.text - 1, &status);
    uloc_toLanguageTag(changed.text, tag.text, sizeof tag.text - 1, true, &status);
    return U_SUCCESS(status) ? JS_NewString(ctx, tag.text) : icu_throw(status);
}

/* Whether `names` holds `wanted`. Closes it. */
static bool enumerates(UEnumeration *names, const char *wanted, UErrorCode *status)
{
    const char *name;
    do
        name = uenum_next(names, NULL, status);
    while (name && strcmp(name, wanted) != 0);
    uenum_close(names);
    return name != NULL;
}

static JSValue is_available(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UEnumeration *all = uloc_openAvailableByType(ULOC_AVAILABLE_WITH_LEGACY_ALIASES, &status);
    bool found = enumerates(all, locale.text, &status);
    return U_SUCCESS(status) ? JS_NewBool(ctx, found) : icu_throw(status);
}

enum { CALENDARS, USUAL_CALENDARS, COLLATIONS, ALL_COLLATIONS, CURRENCIES, DIGITS, ZONES };

static UEnumeration *open_values(int what, const char *locale, UErrorCode *status)
{
    char region[ULOC_COUNTRY_CAPACITY + 1] = "";
    switch (what) {
    case CALENDARS:
    case USUAL_CALENDARS:
        return ucal_getKeywordValuesForLocale("calendar", locale, what == USUAL_CALENDARS, status);
    case COLLATIONS:
        return ucol_getKeywordValuesForLocale("collation", locale, false, status);
    case ALL_COLLATIONS:
        return ucol_getKeywordValues("collation", status);
    case CURRENCIES:
        return ucurr_openISOCurrencies(UCURR_COMMON | UCURR_NON_DEPRECATED, status);
    case DIGITS:
        return unumsys_openAvailableNames(status);
    default:
        uloc_getCountry(locale, region, sizeof region - 1, status);
        return ucal_openTimeZoneIDEnumeration(UCAL_ZONE_TYPE_CANONICAL_LOCATION,
                                              *region ? region : NULL, NULL, status);
    }
}

static JSValue list_values(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                           int what)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UEnumeration *names = U_SUCCESS(status) ? open_values(what, locale.text, &status) : NULL;
    return icu_new_list(names, status);
}

static JSValue numbering_system(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UNumberingSystem *system = unumsys_open(locale.text, &status);
    JSValue name = status == ICU_THROWN ? JS_EXCEPTION : JS_UNDEFINED;
    if (U_SUCCESS(status) && !unumsys_isAlgorithmic(system))
        name = JS_NewString(ctx, unumsys_getName(system));
    unumsys_close(system);
    return name;
}

static JSValue currency_digits(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct ustring code;
    ustring_read(&code, argv[0], &status);
    code.data[code.len] = 0;
    int32_t digits = ucurr_getDefaultFractionDigits(code.data, &status);
    ustring_free(&code);
    return U_SUCCESS(status) ? JS_NewInt32(ctx, digits) : icu_throw(status);
}

static JSValue describe(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UCalendar *calendar = ucal_open(u"UTC", -1, locale.text, UCAL_GREGORIAN, &status);
    if (U_FAILURE(status))
        return icu_throw(status);
    uint32_t weekend = 0;
    for (int day = UCAL_SUNDAY; day <= UCAL_SATURDAY; day++)
        weekend |= (uint32_t)(ucal_getDayOfWeekType(calendar, day, &status) != UCAL_WEEKDAY) << day;
    int32_t first_day = ucal_getAttribute(calendar, UCAL_FIRST_DAY_OF_WEEK);
    ucal_close(calendar);

    JSValue facts = JS_NewObjectProto(ctx, JS_NULL);
    JS_SetPropertyStr(ctx, facts, "firstDay", JS_NewInt32(ctx, first_day));
    JS_SetPropertyStr(ctx, facts, "weekend", JS_NewUint32(ctx, weekend));
    JS_SetPropertyStr(ctx, facts, "rightToLeft", JS_NewBool(ctx, uloc_isRightToLeft(locale.text)));
    return facts;
}

static JSValue resource_text(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    UResourceBundle *bundle = NULL;
    for (int i = 0; i < argc && U_SUCCESS(status); i++) {
        struct span key;
        if (!js_get_text(argv[i], &key)) {
            ures_close(bundle);
            return JS_EXCEPTION;
        }
        UResourceBundle *parent = bundle;
        bundle = parent ? ures_getByKey(parent, key.data, NULL, &status)
                        : ures_openDirect(NULL, key.data, &status);
        ures_close(parent);
        js_free_text(key);
    }
    int32_t len = 0;
    const UChar *units = ures_getString(bundle, &len, &status);
    JSValue text = U_SUCCESS(status) ? icu_new_string(units, (size_t)len) : JS_UNDEFINED;
    ures_close(bundle);
    return text;
}

static void names_free(void *object)
{
    uldn_close(object);
}

static const struct handle_kind names_kind = { names_free };

static JSValue names_open(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    UErrorCode status = U_ZERO_ERROR;
    struct locale_id locale = icu_read_locale(argv[0], &status);
    UDisplayContext contexts[] = {
        JS_ToBool(ctx, argv[1]) ? UDISPCTX_LENGTH_FULL : UDISPCTX_LENGTH_SHORT,
        JS_ToBool(ctx, argv[2]) ? UDISPCTX_DIALECT_NAMES : UDISPCTX_STANDARD_NAMES,
        JS_ToBool(ctx, argv[3]) ? UDISPCTX_SUBSTITUTE : UDISPCTX_NO_SUBSTITUTE,
        UDISPCTX_CAPITALIZATION_FOR_STANDALONE,
    };
    ULocaleDisplayNames *names =
        uldn_openForContext(locale.text, contexts, COUNT_OF(contexts), &status);
    return icu_new_handle(&names_kind, names, status);
}

static int32_t calendar_name(const ULocaleDisplayNames *names, const char *code, UChar *out,
                             int32_t room, UErrorCode *status)
{
    const char *type = uloc_toLegacyType("calendar", code);
    return uldn_keyValueDisplayName(names, "calendar", type ? type : code, out, room, status);
}

static int32_t currency_name(const ULocaleDisplayNames *names, const char *code, UChar *out,
                             int32_t room, UErrorCode *status)
{
    return uldn_keyValueDisplayName(names, "currency", code, out, room, status);
}

static JSValue display_name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    static int32_t (*const lookups[])(const ULocaleDisplayNames *, const char *, UChar *, int32_t,
                                      UErrorCode *) = {
        uldn_localeDisplayName, uldn_regionDisplayName, uldn_scriptDisplayName,
        calendar_name,          currency_name,
    };
    UErrorCode status = U_ZERO_ERROR;
    const ULocaleDisplayNames *names = icu_read_handle(argv[0], &names_kind, &status);
    int type = icu_read_enum(argv[1], COUNT_OF(lookups) - 1, &status);
    struct span code;
    if (U_FAILURE(status))
        return icu_throw(status);
    if (!js_get_text(argv[2], &code))
        return JS_EXCEPTION;
    struct ustring out;
    ustring_init(&out);
    do
        out.len = lookups[type](names, code.data, out.data, out.room, &status);
    while (ustring_retry(&out, &status));
    js_free_text(code);
    if (U_SUCCESS(status) && out.len)
        return ustring_finish(&out, status);
    ustring_free(&out);
    return JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_MAGIC_DEF("normalize", 1, rewrite_tag, AS_IT_IS),
    JS_CFUNC_MAGIC_DEF("maximize", 1, rewrite_tag, MAXIMIZE),
    JS_CFUNC_MAGIC_DEF("minimize", 1, rewrite_tag, MINIMIZE),
    JS_CFUNC_DEF("isAvailable", 1, is_available),
    JS_CFUNC_MAGIC_DEF("calendars", 1, list_values, CALENDARS),
    JS_CFUNC_MAGIC_DEF("usualCalendars", 1, list_values, USUAL_CALENDARS),
    JS_CFUNC_MAGIC_DEF("collations", 1, list_values, COLLATIONS),
    JS_CFUNC_MAGIC_DEF("allCollations", 1, list_values, ALL_COLLATIONS),
    JS_CFUNC_MAGIC_DEF("currencies", 1, list_values, CURRENCIES),
    JS_CFUNC_MAGIC_DEF("numberingSystems", 1, list_values, DIGITS),
    JS_CFUNC_MAGIC_DEF("timeZones", 1, list_values, ZONES),
    JS_CFUNC_DEF("numberingSystem", 1, numbering_system),
    JS_CFUNC_DEF("currencyDigits", 1, currency_digits),
    JS_CFUNC_DEF("describe", 1, describe),
    JS_CFUNC_DEF("resourceText", 1, resource_text),
    JS_CFUNC_DEF("openNames", 4, names_open),
    JS_CFUNC_DEF("displayName", 3, display_name),
};

const struct native locales_native = { "locales", functions, COUNT_OF(functions), icu_init };
