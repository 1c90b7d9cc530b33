/* The declared types of the API's arguments. No I/O. */
#ifndef COS_KERNEL_CALLS_TYPES_H
#define COS_KERNEL_CALLS_TYPES_H

#include <stdbool.h>

#include "data/fault.h"

enum type_kind {
    TYPE_TEXT,
    TYPE_BYTES,
    TYPE_BOOLEAN,
    TYPE_INTEGER,
    TYPE_FUNCTION, /* see call_function() */
    TYPE_ANY,      /* the handler checks it */
    TYPE_LIST,     /* an array of `element` */
    TYPE_MAP,      /* an object whose members, whatever their names, are each an `element` */
    TYPE_RECORD,   /* an object with `members` and no others */
};

/* A list of them ends with one that has no name. An optional one may also be null. */
struct param {
    const char *name;
    const struct type *type;
    bool optional;
};

struct type {
    enum type_kind kind;
    const struct type *element;
    const struct param *members;
    const char *typescript; /* its spelling, where that says more than the kind; or NULL */
    const char *name;       /* under which TypeScript declares it; or NULL */
};

extern const struct type type_text, type_bytes, type_boolean, type_integer, type_any;
extern const struct type type_texts, type_integers; /* lists */
extern const struct type type_files;                /* file names and their texts */

#define TYPE(...) (&(const struct type){ __VA_ARGS__ })
#define WITH_MEMBERS(...) .members = ((const struct param[]){ __VA_ARGS__, { 0 } })
#define RECORD(...) TYPE(TYPE_RECORD, WITH_MEMBERS(__VA_ARGS__))
#define REQUIRED(name, type)                                                                       \
    {                                                                                              \
        name, type, false                                                                          \
    }
#define OPTIONAL(name, type)                                                                       \
    {                                                                                              \
        name, type, true                                                                           \
    }

/*
 * Checks a call's arguments, and removes null members of records, so that an absent value is always
 * NULL. On failure it fills in `fault` and returns false.
 */
bool types_check(const char *method, const struct param *params, json_t *args, struct fault *fault);

#endif
