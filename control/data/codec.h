/*
 * A record is a struct and a table of its fields. This is the only code that turns one into the
 * JSON that is stored, and back. No I/O.
 *
 * A record remembers the JSON that it was read from, and writing changes only the members whose
 * fields differ. So members that this version does not know are kept, at every depth.
 *
 * A member that is absent or null reads as zero: NULL, false, 0 or empty. One of the wrong type
 * makes the whole record unreadable, and so does a text that must always be there and is not.
 */
#ifndef COS_DATA_CODEC_H
#define COS_DATA_CODEC_H

#include "data/array.h"
#include "data/fault.h"

enum field_kind {
    FIELD_TEXT,
    FIELD_BOOL,
    FIELD_INTEGER,
    FIELD_JSON, /* any value, even null; it must not be changed in place */
    FIELD_SET,  /* struct texts, as {TEXT: true} */
    FIELD_IDS,
    FIELD_ENUM,   /* as its name */
    FIELD_RECORD, /* a pointer to one */
    FIELD_LIST,   /* an ARRAY of records */
    FIELD_MAP,    /* the same, as an object by their keys */
};

/* How a zero is written. A collection that is emptied stays. A list OR_NULL may also hold nulls. */
enum field_presence { LEFT_OUT, ALWAYS, OR_NULL };

struct field {
    const char *name; /* or WHOLE_VALUE, for the one field of a record that is not an object */
    size_t offset, size;
    enum field_kind kind;
    enum field_presence presence;
    const struct record_type *type;
    const char *const *names; /* of an enum's values from 1 on, ending with NULL */
};

#define WHOLE_VALUE ""

struct record_type {
    const char *name;
    size_t size;
    const struct field *fields;
    size_t field_count;
    size_t key; /* the offset of the text by which a FIELD_MAP holds it */
};

/*
 * Each takes the name of the struct. The kind follows from the member's C type. The last argument,
 * a presence, may be left out.
 */
#define FIELD(owner, key, member, ...)                                                             \
    FIELD_ROW(owner, key, member, KIND_OF(((struct owner *)0)->member), .presence = __VA_ARGS__ + 0)
#define ENUM_FIELD(owner, key, member, values, ...)                                                \
    FIELD_ROW(owner, key, member, FIELD_ENUM, .names = (values), .presence = __VA_ARGS__ + 0)
#define NESTED_FIELD(owner, key, member, how, inner, ...)                                          \
    FIELD_ROW(owner, key, member, how, .type = &inner##_type, .presence = __VA_ARGS__ + 0)

// clang-format off
#define FIELD_ROW(owner, key, member, how, ...) \
    { .name = (key), .kind = (how), .offset = offsetof(struct owner, member), \
      .size = sizeof(((struct owner *)0)->member), __VA_ARGS__ }
#define KIND_OF(member) \
    _Generic(member, const char *: FIELD_TEXT, bool: FIELD_BOOL, int64_t: FIELD_INTEGER, \
             json_t *: FIELD_JSON, struct texts: FIELD_SET, struct ids: FIELD_IDS)
// clang-format on

/* Defines NAME_type from NAME_fields. */
#define DEFINE_RECORD(name, key_offset)                                                            \
    const struct record_type name##_type = { #name, sizeof(struct name), name##_fields,            \
                                             COUNT_OF(name##_fields), key_offset }

struct record {
    struct pool *pool;
    const struct record_type *type;
    json_t *stored;      /* NULL for a new one */
    const void *as_read; /* a shallow copy of the struct that `stored` gave; or NULL */
};

/* The first member of every record. */
#define RECORD_HEADER                                                                              \
    union {                                                                                        \
        struct record record;                                                                      \
        struct pool *pool;                                                                         \
    }

/* The record does not copy what its members point to. */
#define RECORD_NEW(in, name, ...)                                                                  \
    POOL_NEW(in, struct name, .record = { .pool = (in), .type = &name##_type }, __VA_ARGS__)

/* NULL if `stored` is. Also NULL if it is unreadable, and only then is `*fault` set. */
void *record_read(struct pool *pool, const struct record_type *type, json_t *stored,
                  const struct fault **fault);

/* A new reference, which must not be changed in place. */
json_t *record_write(const struct record *record);

/* From now on it counts as having been read from what it now writes, which is returned. */
json_t *record_settle(struct record *record);

/* Whether it is new, or differs from what was read. */
bool record_changed(const struct record *record);

/* One that shares nothing but JSON with the original. */
void *record_copy(struct pool *pool, const struct record *record);

#endif
