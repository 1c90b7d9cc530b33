#include "kernel/calls/types.h"

#include "rpc/json.h"

const struct type type_text = { .kind = TYPE_TEXT }, type_bytes = { .kind = TYPE_BYTES },
                  type_boolean = { .kind = TYPE_BOOLEAN }, type_integer = { .kind = TYPE_INTEGER },
                  type_any = { .kind = TYPE_ANY };
const struct type type_texts = { .kind = TYPE_LIST, .element = &type_text };
const struct type type_integers = { .kind = TYPE_LIST, .element = &type_integer };
const struct type type_files = { .kind = TYPE_MAP, .element = &type_text, .name = "Files" };

static const char *const kind_names[] = {
    [TYPE_TEXT] = "a string",          [TYPE_BYTES] = "a Uint8Array",
    [TYPE_LIST] = "an array",          [TYPE_MAP] = "an object",
    [TYPE_RECORD] = "an object",       [TYPE_BOOLEAN] = "true or false",
    [TYPE_INTEGER] = "a whole number", [TYPE_ANY] = "given",
    [TYPE_FUNCTION] = "a function",
};

/* Each of these appends to `path`, and on failure leaves it as the whole complaint. */
static bool check_value(const struct type *type, json_t *value, struct buf *path);

static bool has_kind(enum type_kind kind, const json_t *value)
{
    struct span bytes;
    switch (kind) {
    case TYPE_TEXT:
        return json_is_string(value);
    case TYPE_BYTES:
        return value_get_bytes(value, &bytes);
    case TYPE_BOOLEAN:
        return json_is_boolean(value);
    case TYPE_INTEGER:
        return json_is_integer(value);
    case TYPE_FUNCTION:
        return value_is_stub(value);
    case TYPE_ANY:
        return value != NULL;
    case TYPE_LIST:
        return json_is_array(value);
    default:
        return value_is_record(value);
    }
}

static bool check_part(const struct type *type, json_t *value, struct buf *path, const char *before,
                       const char *name)
{
    size_t len = path->len;
    buf_printf(path, "%s%.100s", before, name);
    if (!check_value(type, value, path))
        return false;
    path->len = len;
    return true;
}

static bool check_param(const struct param *param, json_t *value, struct buf *path,
                        const char *before)
{
    return (param->optional && (!value || json_is_null(value))) ||
           check_part(param->type, value, path, before, param->name);
}

static bool is_member(const struct param *members, const char *name)
{
    while (members->name && strcmp(members->name, name) != 0)
        members++;
    return members->name != NULL;
}

static bool check_record(const struct param *members, json_t *record, struct buf *path)
{
    const char *name;
    json_t *value;
    json_object_foreach (record, name, value) {
        if (is_member(members, name))
            continue;
        buf_printf(path, " has an unknown property \"%.100s\"", name);
        return false;
    }
    for (const struct param *member = members; member->name; member++) {
        value = json_object_get(record, member->name);
        if (!check_param(member, value, path, "."))
            return false;
        if (json_is_null(value))
            json_object_del(record, member->name);
    }
    return true;
}

static bool check_value(const struct type *type, json_t *value, struct buf *path)
{
    if (!has_kind(type->kind, value)) {
        buf_printf(path, " must be %s", kind_names[type->kind]);
        return false;
    }
    if (type->kind == TYPE_RECORD)
        return check_record(type->members, value, path);
    for (size_t i = 0; type->kind == TYPE_LIST && i < json_array_size(value); i++)
        if (!check_part(type->element, json_array_get(value, i), path, "", "[]"))
            return false;
    const char *name;
    json_t *member;
    json_object_foreach (type->kind == TYPE_MAP ? value : NULL, name, member)
        if (!check_part(type->element, member, path, ".", name))
            return false;
    return true;
}

bool types_check(const char *method, const struct param *params, json_t *args, struct fault *fault)
{
    struct buf path = { 0 };
    bool ok = true;
    size_t count = 0;
    for (; ok && params[count].name; count++)
        ok = check_param(&params[count], json_array_get(args, count), &path, "");
    if (ok && json_array_size(args) > count) {
        buf_printf(&path, "too many arguments; it takes %zu", count);
        ok = false;
    }
    if (!ok)
        fault_set(fault, FAULT_INVALID, "%s(): %s.", method, buf_cstring(&path));
    buf_free(&path);
    return ok;
}
