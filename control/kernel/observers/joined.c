#include "kernel/observers/joined.h"

#include <stdlib.h>

#include "kernel/observers/rows.h"
#include "kernel/observers/sources.h"
#include "kernel/sharing/openings.h"

/* The last two are totals over the members, and bound the work of comparing their books. */
enum { MEMBERS_MAX = 256, ROWS_MAX = 2048, STRING_BYTES_MAX = 4 * 1024 * 1024 };

struct walk {
    json_t *circle, *seen;
    size_t awaited, rows, string_bytes;
    struct fault fault; /* if it has a message */
    value_cb *done;
    void *arg;
};

static value_cb walk_got_book;

static void walk_visit(struct walk *walk, const char *member)
{
    if (head_has(walk->seen, member) || *walk->fault.message)
        return;
    if (json_object_size(walk->seen) == MEMBERS_MAX) {
        fault_set(&walk->fault, FAULT_LIMIT,
                  "At most %d gadgets and agents can be joined by open sessions.", MEMBERS_MAX);
        return;
    }
    json_object_set(walk->seen, member, json_true());
    json_t *wanted = json_pack("{sbsbsb}", "sources", true, "observers", true, "tracked", true);
    walk->awaited++;
    book_load(member, wanted, walk_got_book, walk);
    json_decref(wanted);
}

static void walk_weigh(struct walk *walk, const json_t *book)
{
    const char *id;
    const json_t *row, *text;
    size_t i;
    walk->rows += json_object_size(book_table(book, "sources"));
    json_object_foreach (book_table(book, "tracked"), id, row)
        json_array_foreach (json_object_get(row, "strings"), i, text)
            walk->string_bytes += json_string_length(text);
    if (json_object_size(walk->seen) > 1 &&
        (walk->rows > ROWS_MAX || walk->string_bytes > STRING_BYTES_MAX))
        fault_set(&walk->fault, FAULT_LIMIT,
                  "Gadgets and agents that are joined by open sessions can have at most %d sources "
                  "in all, which track %d MiB. Have fewer gadgets open at once.",
                  ROWS_MAX, STRING_BYTES_MAX >> 20);
}

/* One that has been deleted has no book, and is no longer a member. */
static void walk_got_book(void *arg, const struct fault *fault, json_t *book)
{
    struct walk *walk = arg;
    const json_t *record = json_object_get(book, "record"), *link;
    json_t *links = links_of(record);
    if (fault)
        walk->fault = *fault;
    walk_weigh(walk, book);
    json_object_set(json_object_get(walk->circle, "books"), record_string(record, "id"), book);
    json_object_update(json_object_get(walk->circle, "links"), links);
    const char *id;
    json_object_foreach (links, id, link)
        walk_visit(walk, record_string(link, "peer"));
    json_decref(links);
    if (--walk->awaited)
        return;
    fault = *walk->fault.message ? &walk->fault : NULL;
    walk->done(walk->arg, fault, fault ? NULL : walk->circle);
    json_decref(walk->circle);
    json_decref(walk->seen);
    free(walk);
}

void circle_load(const char *member, value_cb *done, void *arg)
{
    struct walk *walk = xmalloc(sizeof *walk);
    *walk = (struct walk){ .circle = json_pack("{s{}s{}}", "books", "links"),
                           .seen = json_object(),
                           .done = done,
                           .arg = arg };
    walk_visit(walk, member);
}

static json_t *item_for(json_t *cargo, json_t *source)
{
    size_t i;
    json_t *item;
    json_array_foreach (cargo, i, item)
        if (sources_are_same(json_object_get(item, "source"), source))
            return item;
    item = json_pack("{sOs[]s{}}", "source", source, "strings", "choices");
    json_array_append_new(cargo, item);
    return item;
}

static void item_add(json_t *item, const json_t *book, const json_t *source)
{
    const char *id = record_string(source, "id"), *user;
    json_t *strings =
        sources_join_tracked(json_object_get(item, "strings"), sources_tracked(book, source));
    if (!strings || head_has(source, "overflowed"))
        json_object_set(item, "overflowed", json_true());
    json_object_set_new(item, "strings", strings);

    /* Someone with several accounts is tried with the one that they have used for this before. */
    json_t *choices = json_object_get(item, "choices"), *observer;
    json_object_foreach (book_table(book, "observers"), user, observer) {
        json_object_set(choices, user, json_object_get(observer_entry(observer, id), "account"));
        json_object_set(choices, user, json_object_get(json_object_get(observer, "choices"), id));
    }
}

json_t *circle_cargo(const json_t *circle, const json_t *only)
{
    json_t *cargo = json_array(), *book, *source;
    const char *member, *id;
    json_object_foreach (json_object_get(circle, "books"), member, book)
        json_object_foreach (book_table(book, "sources"), id, source)
            if (only ? sources_are_same(source, only) : head_has(source, "read"))
                item_add(item_for(cargo, source), book, source);
    return cargo;
}

bool circle_is_prohibited(const json_t *circle)
{
    const char *member;
    const json_t *book;
    json_object_foreach (json_object_get(circle, "books"), member, book) {
        const json_t *record = json_object_get(book, "record");
        if (head_has(record, "sharingProhibited") && !head_has(record, "unmerged"))
            return true;
    }
    return false;
}
