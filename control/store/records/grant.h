/* A gadget's graph of grants, and what holds of its people on every gadget. */
#ifndef COS_STORE_RECORDS_GRANT_H
#define COS_STORE_RECORDS_GRANT_H

#include "store/records/gadget.h"

struct guest {
    RECORD_HEADER;
    const char *user;
    bool admitted; /* otherwise barred: they were removed, and still have the key */
};
ARRAY(guests, struct guest);

struct grant {
    RECORD_HEADER;
    const char *by;
    enum role role;
    int64_t created;
    const char *user, *group, *link; /* one of them */

    /* A share link's. The two limits may be 0, for none. */
    const char *hash;
    int64_t expires, uses, used;
    struct guests guests;
};
ARRAY(grants, struct grant);

/* Someone whom a grant names, or a member of a group who has come in. */
struct person {
    RECORD_HEADER;
    const char *user, *name;
    enum role role; /* as of the last change; it decides nothing */
};
ARRAY(people, struct person);

/* A user's groups are stored apart from any graph, and so is a suspension. */
struct standing {
    RECORD_HEADER;
    json_t *groups; /* {NAME: true}; or NULL */
    int64_t expires;
    const char *user, *name;
    bool suspended;
};
ARRAY(standings, struct standing);

struct graph {
    RECORD_HEADER;
    struct grants grants;
    struct people people; /* changed only by the functions below */
    struct index *people_by_user;

    /* Read with it. */
    struct gadget *gadget;
    struct standings standings;
    struct paths *paths; /* store/gadgets/paths.h; or NULL */
};

struct person *graph_person(struct graph *graph, const char *user); /* or NULL */
struct person *graph_add_person(struct graph *graph, const char *user, const char *name);
void graph_remove_person(struct graph *graph, const char *user);

bool standing_has_group(const struct standing *standing, const char *group);

extern const struct record_type graph_type, grant_type, guest_type, person_type, standing_type;

#endif
