#include "store/admin/audit_shares.h"

#include <stdlib.h>

#include "base/alloc.h"

/* Gadgets past this many count as one, so that dividing a share never takes long. */
enum { DEPTH = 3, GADGETS_MAX = 16384 };

/*
 * A digest of a member's text, or 0 if there is none. Parsing would cost ten times as much, and
 * `opening` cannot be inside a string, where quotes are escaped.
 */
static int64_t digest(struct span stored, const char *opening)
{
    const char *at = strstr(stored.data, opening);
    if (!at)
        return 0;
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (at += strlen(opening); *at && *at != '"'; at += 1 + (*at == '\\' && at[1]))
        hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
    return (int64_t)(hash >> 3) + 1;
}
#define MEMBER(name) digest(stored, ",\"" name "\":\"")

/* What a gadget did counts for the user whose binding it used, or whom it concerns. */
static void find_path(struct audit_share *log, struct span stored,
                      struct audit_share *path[DEPTH + 1])
{
    int64_t actor = MEMBER("user"), user = actor ? actor : MEMBER("accountOf");
    int64_t keys[DEPTH] = { user ? user : MEMBER("target"),
                            2 * MEMBER("event") + (actor && !MEMBER("agent")), MEMBER("gadget") };
    path[0] = log;
    for (size_t i = 0; i < DEPTH; i++) {
        struct idmap *parts = &path[i]->parts;
        if (i == DEPTH - 1 && parts->count >= GADGETS_MAX && !idmap_get(parts, keys[i]))
            keys[i] = 0;
        if (!(path[i + 1] = idmap_get(parts, keys[i])))
            idmap_put(parts, keys[i], path[i + 1] = xcalloc(1, sizeof **path));
    }
}

void audit_share_count(struct audit_share *log, struct span stored, int64_t weight)
{
    struct audit_share *path[DEPTH + 1];
    find_path(log, stored, path);
    for (size_t i = 0; i <= DEPTH; i++)
        path[i]->weight += weight;
}

/* An equal share of what is left by the parts that weigh no more than `level`. */
static int64_t next_level(const struct audit_share *share, int64_t room, int64_t level)
{
    int64_t heavier = 0;
    size_t position = 0;
    for (const struct audit_share *part; (part = idmap_next(&share->parts, &position));) {
        heavier += part->weight > level;
        room -= part->weight > level ? 0 : part->weight;
    }
    return heavier ? room / heavier : level;
}

void audit_share_divide(struct audit_share *share, int64_t room)
{
    if (share->weight <= room)
        return;
    share->excess = share->weight - room;
    int64_t level = 0;
    for (int64_t next; (next = next_level(share, room, level)) > level;)
        level = next;
    size_t position = 0;
    for (struct audit_share *part; (part = idmap_next(&share->parts, &position));)
        audit_share_divide(part, level);
}

bool audit_share_drops(struct audit_share *log, struct span stored, int64_t weight)
{
    struct audit_share *path[DEPTH + 1];
    find_path(log, stored, path);
    for (size_t i = 0; i <= DEPTH; i++)
        if (path[i]->excess <= 0)
            return false;
    for (size_t i = 0; i <= DEPTH; i++)
        path[i]->excess -= weight;
    return true;
}

void audit_share_clear(struct audit_share *share)
{
    size_t position = 0;
    for (struct audit_share *part; (part = idmap_next(&share->parts, &position));) {
        audit_share_clear(part);
        free(part);
    }
    idmap_free(&share->parts);
    *share = (struct audit_share){ 0 };
}
