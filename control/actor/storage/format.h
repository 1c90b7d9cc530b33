/* The stored encoding of docs/values.md, and what its two directions share. */
#ifndef COS_ACTOR_STORAGE_FORMAT_H
#define COS_ACTOR_STORAGE_FORMAT_H

#include "actor/storage/value.h"

enum { VALUE_VERSION = 1, VALUE_DEPTH_MAX = 2000 };

/* These are stored: they never change. From TAG_OBJECT on, a value can be referred to again. */
enum tag {
    TAG_END = 0,
    TAG_UNDEFINED = 1,
    TAG_NULL = 2,
    TAG_FALSE = 3,
    TAG_TRUE = 4,
    TAG_INTEGER = 5,
    TAG_DOUBLE = 6,
    TAG_BIGINT = 7,
    TAG_STRING = 8,
    TAG_REFERENCE = 9,
    TAG_OBJECT = 16,
    TAG_ARRAY = 17,
    TAG_SPARSE_ARRAY = 18,
    TAG_BUFFER = 19,
    TAG_FIRST_KIND = 32, /* and up: lib:values has their table */
};

/* What lib:values does for every kind of object but plain ones, arrays and buffers. */
enum kinds_function { KINDS_TAKE_APART, KINDS_CREATE, KINDS_ASSEMBLE, KINDS_REFUSE, KINDS_COUNT };

JSValue kinds_call(enum kinds_function function, int argc, JSValueConst *argv);

#endif
