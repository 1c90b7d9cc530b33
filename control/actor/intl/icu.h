/*
 * What the bindings to ICU share. They are thin: script validates options and builds skeletons.
 * As in ICU, a function that takes a `status` does nothing if that already says failure.
 */
#ifndef COS_ACTOR_INTL_ICU_H
#define COS_ACTOR_INTL_ICU_H

#include <unicode/uenum.h>
#include <unicode/uformattedvalue.h>
#include <unicode/uloc.h>

#include "actor/engine/library.h"
#include "actor/web/handle.h"

/* Stands for an exception that is already pending in the context. */
#define ICU_THROWN U_ERROR_LIMIT

/* UTF-16 text. It points into itself, so it must not be copied. */
struct ustring {
    UChar *data;
    int32_t len, room;
    UChar small[128];
};

struct locale_id {
    char text[2 * ULOC_FULLNAME_CAPACITY];
};

/* The `init` of every native that uses ICU. */
void icu_init(void);

void ustring_init(struct ustring *string);
void ustring_free(struct ustring *string);

/* Initialises `string`, even on failure, and fills it with `value` as a string. */
void ustring_read(struct ustring *string, JSValueConst value, UErrorCode *status);

/* For `do out.len = icu_call(out.data, out.room, &status); while (ustring_retry(&out, &status));`
 */
bool ustring_retry(struct ustring *string, UErrorCode *status);

/* Frees `string`, and returns it as a script's string or throws. */
JSValue ustring_finish(struct ustring *string, UErrorCode status);

/* ICU's name for a BCP 47 tag. */
struct locale_id icu_read_locale(JSValueConst tag, UErrorCode *status);

/* One of an enumeration's values, from 0 to `last`. */
int icu_read_enum(JSValueConst value, int last, UErrorCode *status);

double icu_read_double(JSValueConst value, UErrorCode *status);

/* NULL on failure. */
void *icu_read_handle(JSValueConst value, const struct handle_kind *kind, UErrorCode *status);

JSValue icu_throw(UErrorCode status);

JSValue icu_new_string(const UChar *units, size_t len);

/* A handle for `object`. On failure it releases the object, if there is one, and throws. */
JSValue icu_new_handle(const struct handle_kind *kind, void *object, UErrorCode status);

/* An array of the strings. Closes `names`. */
JSValue icu_new_list(UEnumeration *names, UErrorCode status);

/* A `Formatted` (js/native/numbers.d.ts) is made with its text, then given its fields. */
JSValue icu_new_formatted(JSValue text);
void icu_add_field(JSValueConst formatted, int category, int field, int32_t start, int32_t end);

/* The text of `value`, or a whole `Formatted` if `with_fields`. */
JSValue icu_formatted(const UFormattedValue *value, bool with_fields, UErrorCode status);

#endif
