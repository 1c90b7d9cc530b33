#include "data/codec.h"

#include "rpc/json.h"

struct reader {
    struct pool *pool;
    bool trusting; /* it is reading a copy, which may be unfinished */
    const struct fault *fault;
};

static void *read_record(struct reader *reader, const struct record_type *type, json_t *stored);

static json_t *member_of(json_t *stored, const struct field *field)
{
    return *field->name ? json_object_get(stored, field->name) : stored;
}

static const char **key_of(const void *record, const struct record_type *type)
{
    return (const char **)((char *)record + type->key);
}

static bool read_element(struct reader *reader, const struct field *field, struct array *array,
                         const char *key, json_t *value)
{
    bool gap = !key && field->presence == OR_NULL && json_is_null(value);
    void *element = gap ? NULL : read_record(reader, field->type, value);
    if (element && key)
        *key_of(element, field->type) = key;
    array_grow(reader->pool, array);
    array->at[array->count++] = element;
    return element || gap;
}

static bool read_enum(const struct field *field, unsigned *place, const json_t *value)
{
    for (unsigned i = 1; field->names[i]; i++)
        if (span_is(value_span(value), field->names[i]))
            *place = i;
    return *place != 0;
}

static bool read_ids(struct pool *pool, struct ids *ids, const json_t *value)
{
    ids->at = pool_alloc(pool, json_array_size(value) * sizeof *ids->at);
    for (const json_t *id; (id = json_array_get(value, ids->count)) && json_is_integer(id);)
        ids->at[ids->count++] = json_integer_value(id);
    return json_is_array(value) && ids->count == json_array_size(value);
}

static bool read_field(struct reader *reader, const struct field *field, void *place, json_t *value)
{
    bool ok = true;
    const char *key;
    size_t i;
    json_t *each;
    switch (field->kind) {
    case FIELD_TEXT:
        *(const char **)place = json_string_value(value);
        return json_is_string(value);
    case FIELD_BOOL:
        *(bool *)place = json_is_true(value);
        return json_is_boolean(value);
    case FIELD_INTEGER:
        *(int64_t *)place = json_integer_value(value);
        return json_is_integer(value);
    case FIELD_JSON:
        *(json_t **)place = value;
        return true;
    case FIELD_SET:
        json_object_foreach (value, key, each) {
            ok = ok && json_is_boolean(each);
            if (json_is_true(each))
                ARRAY_ADD(reader->pool, *(struct texts *)place, key);
        }
        return ok && json_is_object(value);
    case FIELD_IDS:
        return read_ids(reader->pool, place, value);
    case FIELD_ENUM:
        return read_enum(field, place, value);
    case FIELD_RECORD:
        return (*(void **)place = read_record(reader, field->type, value)) != NULL;
    case FIELD_LIST:
        json_array_foreach (value, i, each)
            ok = ok && read_element(reader, field, place, NULL, each);
        return ok && json_is_array(value);
    case FIELD_MAP:
        json_object_foreach (value, key, each)
            ok = ok && read_element(reader, field, place, key, each);
        return ok && json_is_object(value);
    }
    return false;
}

static void *unreadable(struct reader *reader, const struct record_type *type, const char *member)
{
    if (reader->fault)
        return NULL;
    struct fault *fault = pool_alloc(reader->pool, sizeof *fault);
    fault_set(
        fault, FAULT_UNAVAILABLE,
        "A stored %s is damaged: its %s is missing or wrong. The operator can restore it from "
        "a backup.",
        type->name, member);
    fault->cause = CAUSE_DAMAGED;
    reader->fault = fault;
    return NULL;
}

static void *read_record(struct reader *reader, const struct record_type *type, json_t *stored)
{
    if (*type->fields->name && !json_is_object(stored))
        return unreadable(reader, type, "JSON");
    struct record *record = pool_alloc(reader->pool, type->size);
    *record = (struct record){ reader->pool, type, stored, NULL };
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        json_t *value = member_of(stored, field);
        bool needed =
            field->presence == ALWAYS && !reader->trusting &&
            (field->kind == FIELD_TEXT || field->kind == FIELD_ENUM || field->kind == FIELD_RECORD);
        bool there = value && (!json_is_null(value) || field->kind == FIELD_JSON);
        if (there ? !read_field(reader, field, (char *)record + field->offset, value) : needed)
            return unreadable(reader, type, *field->name ? field->name : "value");
    }
    record->as_read = pool_copy(reader->pool, record, type->size);
    return record;
}

void *record_read(struct pool *pool, const struct record_type *type, json_t *stored,
                  const struct fault **fault)
{
    struct reader reader = { .pool = pool };
    void *record = stored ? read_record(&reader, type, pool_share(pool, stored)) : NULL;
    if (reader.fault)
        *fault = reader.fault;
    return record;
}

void *record_copy(struct pool *pool, const struct record *record)
{
    struct reader reader = { .pool = pool, .trusting = true };
    return read_record(&reader, record->type, pool_take(pool, record_write(record)));
}

/*
 * A new value, even for a zero unless it is JSON. A text that has not been replaced keeps its NULs.
 */
static json_t *write_field(const struct field *field, const void *place, json_t *old)
{
    const void *pointer = NULL;
    const struct array *array = place;
    const struct ids *ids = place;
    json_t *all = NULL;
    switch (field->kind) {
    case FIELD_TEXT:
        pointer = *(const char *const *)place;
        return !pointer                            ? json_null()
               : pointer == json_string_value(old) ? json_incref(old)
                                                   : value_text(span_of(pointer));
    case FIELD_BOOL:
        return json_boolean(*(const bool *)place);
    case FIELD_INTEGER:
        return json_integer(*(const int64_t *)place);
    case FIELD_JSON:
        return json_incref(*(json_t *const *)place);
    case FIELD_ENUM:
        return *(const unsigned *)place ? json_string(field->names[*(const unsigned *)place])
                                        : json_null();
    case FIELD_RECORD:
        pointer = *(void *const *)place;
        return pointer ? record_write(pointer) : json_null();
    case FIELD_IDS:
        all = ids->at ? json_array() : json_null();
        for (size_t i = 0; ids->at && i < ids->count; i++)
            json_array_append_new(all, json_integer(ids->at[i]));
        break;
    case FIELD_LIST:
        all = json_array();
        FOR_EACH (element, *array)
            json_array_append_new(all, element ? record_write(element) : json_null());
        break;
    case FIELD_SET:
        all = json_object();
        FOR_EACH (text, *array)
            json_object_set(all, text, json_true());
        break;
    case FIELD_MAP:
        all = json_object();
        FOR_EACH (element, *array)
            json_object_set_new(all, *key_of(element, field->type), record_write(element));
        break;
    }
    return all;
}

static bool is_zero(const struct field *field, const json_t *value)
{
    if (!value || field->kind == FIELD_JSON)
        return !value;
    if (json_is_null(value))
        return true;
    if (field->kind == FIELD_RECORD || field->kind == FIELD_IDS || json_is_string(value))
        return false;
    return !json_is_true(value) && !json_integer_value(value) && !json_array_size(value) &&
           !json_object_size(value);
}

/* A transaction compares all that it has read, so this must be quick for what it left alone. */
static bool is_untouched(const struct record *record, const struct field *field)
{
    const char *place = (const char *)record + field->offset;
    bool flat = field->kind == FIELD_TEXT || field->kind == FIELD_BOOL ||
                field->kind == FIELD_INTEGER || field->kind == FIELD_JSON ||
                field->kind == FIELD_ENUM;
    /* Each of the others begins with a pointer, to what may have changed in place. */
    return record->as_read && (flat || !*(void *const *)place) &&
           memcmp(place, (const char *)record->as_read + field->offset, field->size) == 0;
}

json_t *record_write(const struct record *record)
{
    const struct record_type *type = record->type;
    json_t *stored = record->stored, *written = stored ? NULL : json_object();
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        if (is_untouched(record, field))
            continue;
        json_t *old = member_of(stored, field);
        json_t *value = write_field(field, (const char *)record + field->offset, old);
        bool zero = is_zero(field, value);
        if (!*field->name) {
            json_decref(written);
            return value;
        }
        if (!stored || (zero ? !is_zero(field, old) : !json_equal(value, old))) {
            written = written ? written : json_copy(stored);
            bool emptied = old && (json_is_array(value) || json_is_object(value));
            if (zero && field->presence == LEFT_OUT && !emptied)
                json_object_del(written, field->name);
            else
                json_object_set(written, field->name, value);
        }
        json_decref(value);
    }
    return written ? written : json_incref(stored);
}

json_t *record_settle(struct record *record)
{
    record->stored = pool_take(record->pool, record_write(record));
    record->as_read = NULL;
    return record->stored;
}

bool record_changed(const struct record *record)
{
    json_t *written = record_write(record);
    bool changed = written != record->stored;
    json_decref(written);
    return changed;
}
