/* The codec, on records that have a field of each kind. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "rules.h"
#include "store/redis/rows.h"

enum shade { SHADE_NONE, SHADE_DARK, SHADE_PALE };
static const char *const shade_names[] = { "", "dark", "pale", NULL };

struct part {
    RECORD_HEADER;
    const char *key, *label;
};
ARRAY(parts, struct part);

struct whole {
    RECORD_HEADER;
    const char *id, *note;
    bool on;
    int64_t count;
    json_t *any;
    struct texts tags;
    struct ids ids;
    enum shade shade;
    struct part *one;
    struct parts list, map;
};

static const struct field part_fields[] = { FIELD(part, "label", label) };
static DEFINE_RECORD(part, offsetof(struct part, key));

static const struct field whole_fields[] = {
    FIELD(whole, "id", id, ALWAYS),
    FIELD(whole, "note", note, OR_NULL),
    FIELD(whole, "on", on),
    FIELD(whole, "count", count, ALWAYS),
    FIELD(whole, "any", any),
    FIELD(whole, "tags", tags),
    FIELD(whole, "ids", ids),
    ENUM_FIELD(whole, "shade", shade, shade_names),
    NESTED_FIELD(whole, "one", one, FIELD_RECORD, part),
    NESTED_FIELD(whole, "list", list, FIELD_LIST, part),
    NESTED_FIELD(whole, "map", map, FIELD_MAP, part),
};
static DEFINE_RECORD(whole, offsetof(struct whole, id));

#define FULL                                                                                       \
    "{'id':'a','note':'n','on':true,'count':3,'any':{'x':[]},'tags':{'t':true},'ids':[1,2],'"      \
    "shade':'pale','one':{'label':'o'},'list':[{'label':'l'}],'map':{'k':{'label':'m'}}}"

static void assert_written(const struct whole *whole, const char *expected)
{
    assert_string_equal(text_of(pool_take(pool, record_write(&whole->record))),
                        text_of(parse("%s", expected)));
}

static void every_kind_is_read_and_written(void **state)
{
    struct whole *whole = READ(whole, FULL);
    assert_true(whole->on && whole->count == 3 && whole->shade == SHADE_PALE);
    assert_true(texts_have(&whole->tags, "t") && ids_have(&whole->ids, 2));
    assert_string_equal(ARRAY_FIND(whole->map, key, "k")->label, "m");
    assert_false(record_changed(&whole->record));
    whole->record = (struct record){ .pool = pool, .type = &whole_type };
    assert_written(whole, FULL);
    assert_written(RECORD_NEW(pool, whole, .id = "b"), "{'id':'b','note':null,'count':0}");
}

static void false_and_null_are_not_there(void **state)
{
    struct whole *whole =
        READ(whole, "{'id':'a','on':false,'tags':{'t':false},'one':null,'ids':[]}");
    assert_false(whole->on || texts_have(&whole->tags, "t") || whole->one);
    assert_false(
        record_changed(&((struct whole *)READ(whole, "{'id':'a','on':false,'ids':[]}"))->record));
}

static void unknown_members_are_kept_at_every_depth(void **state)
{
    struct whole *whole = READ(whole, "{'new':1,'id':'a\\u0000b','on':true,'one':{'new':2},'list':["
                                      "{'new':3},{'new':4}],'map':{'k':{'new':5}}}");
    whole->on = false;
    whole->one->label = whole->map.at[0]->label = "x";
    ARRAY_REMOVE(whole->list, whole->list.at[0]);
    assert_true(record_changed(&whole->record));
    assert_written(record_copy(pool, &whole->record),
                   "{'new':1,'id':'a\\u0000b','one':{'new':2,'label':'x'},'list':[{'new':4}],'map':"
                   "{'k':{'new':5,'label':'x'}}}");
}

static void a_wrong_member_makes_the_record_unreadable(void **state)
{
    static const char *const cases[][2] = {
        { "[]", "JSON" },
        { "{}", "id" },
        { "{'id':1}", "id" },
        { "{'id':'a','on':'yes'}", "on" },
        { "{'id':'a','count':1.5}", "count" },
        { "{'id':'a','tags':{'t':1}}", "tags" },
        { "{'id':'a','ids':['1']}", "ids" },
        { "{'id':'a','shade':'loud'}", "shade" },
        { "{'id':'a','list':{}}", "list" },
        { "{'id':'a','map':{'k':{'label':1}}}", "label" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct fault *damage = NULL;
        assert_null(record_read(pool, &whole_type, parse("%s", cases[i][0]), &damage));
        assert_non_null(
            strstr(damage ? damage->message : "", pool_printf(pool, "its %s is", cases[i][1])));
    }
}

static void only_rows_that_differ_are_written(void **state)
{
    ARRAY(wholes, struct whole) loaded = { 0 };
    for (int i = 0; i < 4; i++)
        ARRAY_ADD(pool, loaded, READ(whole, "{'id':'%c'}", 'a' + i));
    struct wholes rows = ARRAY_COPY(pool, loaded);
    rows.at[2]->on = true;
    ARRAY_REMOVE(rows, rows.at[1]);
    ARRAY_ADD(pool, rows, RECORD_NEW(pool, whole, .id = "e"));
    const char *summary = "";
    struct row_writes writes = rows_compare(pool, &loaded.any, &rows.any);
    FOR_EACH (write, writes)
        summary = pool_printf(pool, "%s%c%s", summary, write->record ? '+' : '-', write->key);
    assert_string_equal(summary, "-b+c+e");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        POOLED(every_kind_is_read_and_written),
        POOLED(false_and_null_are_not_there),
        POOLED(unknown_members_are_kept_at_every_depth),
        POOLED(a_wrong_member_makes_the_record_unreadable),
        POOLED(only_rows_that_differ_are_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
