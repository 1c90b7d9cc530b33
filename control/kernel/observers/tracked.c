#include "kernel/observers/tracked.h"

#include <openssl/sha.h>

enum {
    FIRST_MAX = 200,
    FIRST_BYTES_MAX = 256 * 1024,
    OTHER_ROWS = 32,
    REPEATED_MAX = 64,
    SAMPLE_SIZE = 4,
};

static size_t bytes_of(const json_t *strings)
{
    size_t bytes = 0;
    for (size_t i = 0; i < json_array_size(strings); i++)
        bytes += json_string_length(json_array_get(strings, i));
    return bytes;
}

static const char *key_at(struct pool *pool, const char *source, unsigned row)
{
    return pool_printf(pool, "%s:%u", source, row);
}

static const char *key_for(struct pool *pool, const char *source, const json_t *string)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)json_string_value(string), json_string_length(string), digest);
    return key_at(pool, source, digest[0] % OTHER_ROWS);
}

void tracked_want(struct pool *pool, struct wanted *wanted, const char *source,
                  const json_t *strings)
{
    texts_add(pool, &wanted->tracked, source);
    for (unsigned row = 0; !strings && row < OTHER_ROWS; row++)
        ARRAY_ADD(pool, wanted->tracked, key_at(pool, source, row));
    for (size_t i = 0; i < json_array_size(strings); i++)
        texts_add(pool, &wanted->tracked, key_for(pool, source, json_array_get(strings, i)));
}

bool tracked_is_incomplete(const struct source *source)
{
    return source->untracked || (source->overflowed && !source->spilled);
}

static json_t *strings_in(const struct tracked *row)
{
    return row ? row->strings : NULL;
}

static int64_t first_count(struct ledger *ledger, const struct source *source)
{
    return (int64_t)json_array_size(strings_in(ledger_tracked(ledger, source->id)));
}

int64_t tracked_count(struct ledger *ledger, const struct source *source)
{
    return first_count(ledger, source) + source->spilled;
}

/* -1 if the row does not have it. */
static int64_t place_in(const struct tracked *row, const json_t *string)
{
    for (size_t i = 0; i < json_array_size(strings_in(row)); i++)
        if (json_equal(json_array_get(row->strings, i), string))
            return row->places ? json_integer_value(json_array_get(row->places, i)) : (int64_t)i;
    return -1;
}

static int64_t place_of(struct ledger *ledger, const struct source *source, const json_t *string)
{
    int64_t place = place_in(ledger_tracked(ledger, source->id), string);
    if (place >= 0 || !source->spilled)
        return place;
    place = place_in(ledger_tracked(ledger, key_for(ledger->pool, source->id, string)), string);
    return place < 0 ? place : first_count(ledger, source) + place;
}

bool tracked_has(struct ledger *ledger, const struct source *source, const json_t *strings)
{
    for (size_t i = 0; i < json_array_size(strings); i++)
        if (place_of(ledger, source, json_array_get(strings, i)) < 0)
            return false;
    return true;
}

/* A record's JSON is not changed in place. */
static json_t *appended(struct pool *pool, json_t *list, json_t *value)
{
    json_t *longer = pool_take(pool, list ? json_copy(list) : json_array());
    json_array_append(longer, value);
    return longer;
}

static struct tracked *row_add(struct ledger *ledger, const char *key, json_t *string)
{
    struct tracked *row = ledger_tracked(ledger, key);
    if (!row)
        row = ARRAY_ADD(ledger->pool, ledger->tables.tracked,
                        RECORD_NEW(ledger->pool, tracked, .key = key));
    row->strings = appended(ledger->pool, row->strings, string);
    return row;
}

static bool add_one(struct ledger *ledger, struct source *source, json_t *string)
{
    struct pool *pool = ledger->pool;
    const json_t *first = strings_in(ledger_tracked(ledger, source->id));
    size_t size = json_string_length(string), with_first = bytes_of(first) + size;
    if (tracked_is_incomplete(source))
        return false;
    source->overflowed |= json_array_size(first) >= FIRST_MAX || with_first > FIRST_BYTES_MAX;
    if (!source->overflowed)
        return row_add(ledger, source->id, string);

    source->untracked = tracked_count(ledger, source) >= TRACKED_MAX ||
                        with_first + (size_t)source->spilled_bytes > TRACKED_BYTES_MAX;
    if (source->untracked)
        return false;
    struct tracked *row = row_add(ledger, key_for(pool, source->id, string), string);
    row->places = appended(pool, row->places, pool_take(pool, json_integer(source->spilled++)));
    source->spilled_bytes += (int64_t)size;
    return true;
}

bool tracked_add(struct ledger *ledger, struct source *source, const json_t *strings)
{
    for (size_t i = 0; i < json_array_size(strings); i++) {
        json_t *string = json_array_get(strings, i);
        if (place_of(ledger, source, string) < 0 && !add_one(ledger, source, string))
            return false;
    }
    return true;
}

void tracked_repeat(struct ledger *ledger, struct source *source, const json_t *strings)
{
    const struct ids *old = &source->repeated;
    int64_t place = place_of(ledger, source, json_array_get(strings, 0));
    struct ids all = { pool_alloc(ledger->pool, (old->count + 1) * sizeof *all.at), 0 };
    bool drops_oldest = old->count >= REPEATED_MAX && !ids_have(old, place);
    for (size_t i = drops_oldest; i < old->count; i++)
        if (old->at[i] != place)
            all.at[all.count++] = old->at[i];
    all.at[all.count++] = place;
    source->repeated = all;
}

json_t *tracked_all(struct ledger *ledger, const struct source *source)
{
    json_t *all = pool_take(ledger->pool, json_array());
    if (!source)
        return all;
    json_array_extend(all, strings_in(ledger_tracked(ledger, source->id)));
    size_t first = json_array_size(all);
    /* A string that a damaged row has lost is one that no gatekeeper passes. */
    for (int64_t i = 0; i < source->spilled && i < TRACKED_MAX; i++)
        json_array_append_new(all, json_string(""));
    for (unsigned at = 0; source->spilled && at < OTHER_ROWS; at++) {
        const struct tracked *row = ledger_tracked(ledger, key_at(ledger->pool, source->id, at));
        for (size_t i = 0; i < json_array_size(strings_in(row)); i++)
            json_array_set(all, first + (size_t)json_integer_value(json_array_get(row->places, i)),
                           json_array_get(row->strings, i));
    }
    return all;
}

static void sample_add(struct ids *sample, int64_t place, int64_t count)
{
    if (place < count && !ids_have(sample, place))
        sample->at[sample->count++] = place;
}

struct ids tracked_sample(struct ledger *ledger, const struct source *source, int64_t round)
{
    const struct ids *repeated = &source->repeated;
    int64_t count = tracked_count(ledger, source);
    struct ids sample = { pool_alloc(ledger->pool, SAMPLE_SIZE * sizeof *sample.at), 0 };
    if (repeated->count) {
        sample_add(&sample, repeated->at[repeated->count - 1], count);
        for (size_t i = 0; i < 2; i++)
            sample_add(&sample, repeated->at[(2 * (size_t)round + i) % repeated->count], count);
    }
    /* The rest goes round all of them, from the newest. */
    int64_t skipped = round * (repeated->count ? 1 : SAMPLE_SIZE);
    for (int64_t i = 0; i < count && sample.count < SAMPLE_SIZE; i++)
        sample_add(&sample, count - 1 - (skipped + i) % count, count);
    return sample;
}

void tracked_clear(struct ledger *ledger, struct source *source)
{
    struct wanted rows = { 0 };
    tracked_want(ledger->pool, &rows, source->id, NULL);
    FOR_EACH (key, rows.tracked)
        ARRAY_REMOVE(ledger->tables.tracked, ledger_tracked(ledger, key));
    source->overflowed = source->untracked = false;
    source->spilled = source->spilled_bytes = 0;
    source->repeated = (struct ids){ 0 };
}

json_t *strings_without(struct pool *pool, const json_t *strings, const json_t *others)
{
    json_t *rest = pool_take(pool, json_array()), *known = json_object(), *text;
    const json_t *lists[] = { others, strings };
    size_t i;
    for (size_t list = 0; json_array_size(strings) && list < COUNT_OF(lists); list++) {
        json_array_foreach (lists[list], i, text) {
            size_t before = json_object_size(known);
            json_object_setn_nocheck(known, json_string_value(text), json_string_length(text),
                                     text);
            if (list && json_object_size(known) > before)
                json_array_append(rest, text);
        }
    }
    json_decref(known);
    return rest;
}

json_t *strings_join(struct pool *pool, json_t *old, const json_t *added)
{
    json_t *all = pool_take(pool, json_copy(old));
    json_array_extend(all, strings_without(pool, added, old));
    return json_array_size(all) <= TRACKED_MAX && bytes_of(all) <= TRACKED_BYTES_MAX ? all : NULL;
}
