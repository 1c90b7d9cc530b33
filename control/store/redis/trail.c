#include "store/redis/trail.h"

#include "store/redis/keys.h"

void trail_add(struct query *query, const char *letter, const char *id, const char *place,
               const char *kind, struct span change)
{
    query_add(query, "RPUSHX " KEY_TRAIL " %s:%s\n%b", letter, id, place, kind, change);
}
