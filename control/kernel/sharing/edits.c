#include "kernel/sharing/edits.h"

const struct fault fault_no_link = { .code = FAULT_NOT_FOUND,
                                     .message =
                                         "This share link is not valid, or has been revoked." };

static bool is_builder(const struct edit *edit, struct fault *fault)
{
    enum role role = reach_role(edit->reach, edit->user);
    if (!role)
        return REFUSE_AS(fault, &fault_no_gadget);
    return role >= ROLE_BUILD ||
           REFUSE(fault, FAULT_DENIED, "Only a builder can change who has access.");
}

static bool allows_sharing(const struct edit *edit, struct fault *fault)
{
    return !edit->graph->gadget->sharing_prohibited ||
           REFUSE(fault, FAULT_DENIED, "This gadget has read data that must not be shared.");
}

static bool is_not_owner(const struct edit *edit, const struct edit_input *target,
                         struct fault *fault)
{
    return !text_equal(edit->graph->gadget->owner, target->user) ||
           REFUSE(fault, FAULT_INVALID, "%s owns this gadget.", target->name);
}

static struct edit_input target_of(const struct grant *grant)
{
    return (struct edit_input){
        .user = grant->user, .group = grant->group, .link = grant->link, .role = grant->role
    };
}

static bool is_for(const struct grant *grant, struct edit_input target)
{
    return text_equal(grant->user, target.user) && text_equal(grant->group, target.group) &&
           text_equal(grant->link, target.link);
}

static struct grant *find_grant(const struct grants *grants, const char *by,
                                struct edit_input target)
{
    FOR_EACH (grant, *grants)
        if (text_equal(grant->by, by) && is_for(grant, target))
            return grant;
    return NULL;
}

static struct event event_about(const char *name, struct edit_input target)
{
    return (struct event){ .name = name,
                           .target = target.name,
                           .group = target.group,
                           .link = target.link,
                           .role = role_name(target.role) };
}

static void set_guest(struct grant *link, const char *user, bool admitted)
{
    struct guest *guest = ARRAY_FIND(link->guests, user, user);
    if (!guest)
        guest = ARRAY_ADD(link->pool, link->guests, RECORD_NEW(link->pool, guest, .user = user));
    guest->admitted = admitted;
}

bool edit_grant(struct edit *edit, struct fault *fault)
{
    const struct edit_input *input = &edit->input;
    struct graph *graph = edit->graph;
    if (!is_builder(edit, fault) || !allows_sharing(edit, fault) ||
        !is_not_owner(edit, input, fault))
        return false;
    if (text_equal(input->user, edit->user))
        return REFUSE(fault, FAULT_INVALID, "You cannot share a gadget with yourself.");
    struct grant *grant = find_grant(&graph->grants, edit->user, *input);
    if (grant && grant->role == input->role)
        return true;
    edit->event = event_about("share.add", *input);
    if (grant) {
        edit->narrowed = input->role < grant->role;
        grant->role = input->role;
        return true;
    }
    grant =
        RECORD_NEW(graph->pool, grant, .by = edit->user, .role = input->role, .created = edit->now,
                   .user = input->user, .group = input->group, .link = input->link,
                   .hash = input->hash, .expires = input->expires, .uses = input->uses);
    if (grant->link) /* a stored link always has these */
        grant->record.stored = pool_take(graph->pool, json_pack("{sis{}}", "used", 0, "guests"));
    ARRAY_ADD(graph->pool, graph->grants, grant);
    if (input->user)
        graph_add_person(graph, input->user, input->name);
    return true;
}

static bool explain_no_grant(const struct edit *edit, const struct edit_input *target,
                             struct fault *fault)
{
    const struct reached *reached = reach_find(edit->reach, target->user);
    if (reached && reached->grant->group)
        return REFUSE(fault, FAULT_INVALID, "%s has access as a member of the group %s.",
                      target->name, reached->grant->group);
    return REFUSE(fault, FAULT_NOT_FOUND, "The gadget is not shared with %s.",
                  target->user    ? target->name
                  : target->group ? target->group
                                  : "that link");
}

/* The grants that reach `target` and that the asker may not remove are left. */
static bool remove_target(struct edit *edit, struct edit_input target, struct fault *fault)
{
    if (!is_not_owner(edit, &target, fault))
        return false;
    bool leaving = text_equal(target.user, edit->user), others = false;
    bool removes_any = leaving || reach_role(edit->reach, edit->user) == ROLE_OWNER;
    struct grants grants = ARRAY_COPY(edit->graph->pool, edit->graph->grants);
    FOR_EACH (grant, grants) {
        struct guest *guest = ARRAY_FIND(grant->guests, user, target.user);
        if (!(guest && guest->admitted) && !is_for(grant, target))
            continue;
        if (!removes_any && !text_equal(grant->by, edit->user)) {
            others = true;
            continue;
        }
        edit->narrowed = true;
        if (!guest)
            ARRAY_REMOVE(edit->graph->grants, grant);
        else if (leaving)
            ARRAY_REMOVE(grant->guests, guest);
        else
            guest->admitted = false;
    }
    if (edit->narrowed) {
        edit->event = event_about("share.remove", target);
        return true;
    }
    if (others)
        return REFUSE(fault, FAULT_DENIED,
                      "Only the owner, or whoever made a grant, can remove it.");
    return explain_no_grant(edit, &target, fault);
}

bool edit_remove(struct edit *edit, struct fault *fault)
{
    return is_builder(edit, fault) && remove_target(edit, edit->input, fault);
}

bool edit_leave(struct edit *edit, struct fault *fault)
{
    if (!reach_role(edit->reach, edit->user))
        return REFUSE_AS(fault, &fault_no_gadget);
    return remove_target(edit, (struct edit_input){ .user = edit->user, .name = edit->name },
                         fault);
}

bool edit_redeem(struct edit *edit, struct fault *fault)
{
    struct grant *link = ARRAY_FIND(edit->graph->grants, hash, edit->input.hash);
    if (!link || !reach_role(edit->reach, link->by))
        return REFUSE_AS(fault, &fault_no_link);
    /* Opening it again, or trying one's own link, costs no use. */
    if (reach_role(edit->reach, edit->user) >=
        role_lower(reach_role(edit->reach, link->by), link->role))
        return true;
    const struct guest *guest = ARRAY_FIND(link->guests, user, edit->user);
    if (guest && !guest->admitted)
        return REFUSE_AS(fault, &fault_no_link);
    const struct standing *maker = ARRAY_FIND(edit->graph->standings, user, link->by);
    if (maker && maker->suspended)
        return REFUSE(fault, FAULT_DENIED,
                      "Whoever made this share link has been suspended. Ask another of the "
                      "gadget's builders for access, or an admin.");
    if (link->expires && link->expires <= edit->now)
        return REFUSE(fault, FAULT_DENIED, "This share link has expired.");
    if (link->uses && link->used >= link->uses)
        return REFUSE(fault, FAULT_DENIED, "This share link has been used up.");
    if (!allows_sharing(edit, fault))
        return false;
    link->used++;
    set_guest(link, edit->user, true);
    graph_add_person(edit->graph, edit->user, edit->name);
    edit->event = event_about("share.redeem", target_of(link));
    return true;
}

bool edit_enter(struct edit *edit, struct fault *fault)
{
    const struct reached *reached = reach_find(edit->reach, edit->user);
    if (reached && reached->grant && !graph_person(edit->graph, edit->user)) {
        graph_add_person(edit->graph, edit->user, edit->name);
        edit->event = event_about("share.enter", target_of(reached->grant));
    }
    return true;
}

/* The new owner takes over the old one's grants, so that the collaborators stay. */
bool edit_transfer(struct edit *edit, struct fault *fault)
{
    struct graph *graph = edit->graph;
    struct gadget *gadget = graph->gadget;
    const char *from = edit->input.from, *to = edit->input.user;
    if (!text_equal(gadget->owner, from))
        return true;
    if (!allows_sharing(edit, fault))
        return false;
    struct grants kept = { 0 };
    FOR_EACH (grant, graph->grants) {
        ARRAY_REMOVE(grant->guests, ARRAY_FIND(grant->guests, user, to));
        if (text_equal(grant->by, from) && grant->link)
            set_guest(grant, from, false);
        if (text_equal(grant->by, from))
            grant->by = to;
        struct grant *twin =
            text_equal(grant->by, to) ? find_grant(&kept, to, target_of(grant)) : NULL;
        if (twin && grant->role > twin->role)
            twin->role = grant->role;
        else if (!twin && !text_equal(grant->user, to))
            ARRAY_ADD(graph->pool, kept, grant);
    }
    graph->grants = kept;
    graph_remove_person(graph, to);
    graph_add_person(graph, from, gadget->owner_name)->role = ROLE_OWNER;
    edit->event = event_about("gadget.transfer", edit->input);
    edit->event.from = gadget->owner_name;
    gadget->owner = to;
    gadget->owner_name = edit->input.name;
    edit->narrowed = true;
    return true;
}

static struct index *named_by_grants(const struct graph *graph)
{
    struct index *named = index_new(graph->pool);
    FOR_EACH (grant, graph->grants) {
        index_put(named, grant->by, grant);
        if (grant->user)
            index_put(named, grant->user, grant);
        FOR_EACH (guest, grant->guests)
            if (guest->admitted)
                index_put(named, guest->user, grant);
    }
    return named;
}

bool graph_settle(const struct reach *reach, struct texts *lost)
{
    struct graph *graph = reach->graph;
    struct index *named = named_by_grants(graph);
    struct people people = ARRAY_COPY(graph->pool, graph->people);
    bool changed = false;
    FOR_EACH (person, people) {
        enum role role = reach_role(reach, person->user);
        changed |= role != person->role;
        if (person->role && !role)
            ARRAY_ADD(graph->pool, *lost, person->user);
        person->role = role;
        if (!role && !index_get(named, person->user))
            graph_remove_person(graph, person->user);
    }
    return changed;
}

bool graph_fits(const struct graph *graph, struct fault *fault)
{
    size_t groups = 0, guests = 0;
    FOR_EACH (grant, graph->grants) {
        groups += grant->group != NULL;
        guests += grant->guests.count;
    }
    const struct {
        size_t count, max;
        const char *what;
    } limits[] = {
        { graph->grants.count, GRANTS_MAX, "grants and links" },
        { groups, GROUP_GRANTS_MAX, "grants to groups" },
        { guests, GUESTS_MAX, "guests of its links" },
        { graph->people.count, PEOPLE_MAX, "collaborators" },
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i].count > limits[i].max)
            return REFUSE(fault, FAULT_LIMIT, "A gadget can have at most %zu %s.", limits[i].max,
                          limits[i].what);
    return true;
}
