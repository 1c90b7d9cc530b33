#include "kernel/sharing/edits.h"

#include "store/redis/query.h"

const struct fault fault_no_link = { .code = FAULT_NOT_FOUND,
                                     .message =
                                         "This share link is not valid, or has been revoked." };

static bool refuse(struct fault *fault, const struct fault *why)
{
    *fault = *why;
    return false;
}

static bool has(const json_t *record, const char *member, const char *text)
{
    return strcmp(record_string(record, member), text) == 0;
}

static json_t *part(const struct edit *edit, const char *name)
{
    return json_object_get(edit->graph, name);
}

static enum role role_before(const struct edit *edit, const char *user)
{
    return role_of(json_object_get(edit->reach, user));
}

static bool is_builder(const struct edit *edit, struct fault *fault)
{
    enum role role = role_before(edit, edit->user);
    return role >= ROLE_BUILD ||
           refuse(fault, role ? FAULT(FAULT_DENIED, "Only a builder can change who has access.")
                              : &fault_no_gadget);
}

static bool allows_sharing(const struct edit *edit, struct fault *fault)
{
    return !json_object_get(part(edit, "record"), "sharingProhibited") ||
           refuse(fault, FAULT(FAULT_DENIED, "This gadget has read data that must not be shared."));
}

static void add_person(const struct edit *edit, const char *user, const char *name)
{
    if (!json_object_get(part(edit, "people"), user))
        json_object_set_new(part(edit, "people"), user, json_pack("{ss}", "name", name));
}

static bool same_target(const json_t *a, const json_t *b)
{
    return has(a, "user", record_string(b, "user")) && has(a, "group", record_string(b, "group")) &&
           has(a, "link", record_string(b, "link"));
}

static json_t *find_grant(const json_t *grants, const char *by, const json_t *target)
{
    size_t i;
    json_t *grant;
    json_array_foreach (grants, i, grant)
        if (has(grant, "by", by) && same_target(grant, target))
            return grant;
    return NULL;
}

static json_t *event_new(const char *event, const json_t *target)
{
    return json_pack("{sssO*sO*sO*sO*}", "event", event, "target", json_object_get(target, "name"),
                     "group", json_object_get(target, "group"), "link",
                     json_object_get(target, "link"), "role", json_object_get(target, "role"));
}

bool edit_grant(struct edit *edit, struct fault *fault)
{
    json_t *input = edit->input;
    const char *user = record_string(input, "user"), *name = record_string(input, "name");
    if (!is_builder(edit, fault) || !allows_sharing(edit, fault))
        return false;
    if (has(part(edit, "record"), "owner", user))
        return refuse(fault, FAULT(FAULT_INVALID, "%s owns this gadget.", name));
    if (has(input, "user", edit->user))
        return refuse(fault, FAULT(FAULT_INVALID, "You cannot share a gadget with yourself."));

    json_t *grant = find_grant(part(edit, "grants"), edit->user, input);
    if (role_of(grant) == role_of(input))
        return true;
    edit->event = event_new("share.add", input);
    if (grant) {
        edit->narrowed = role_of(input) < role_of(grant);
        json_object_set(grant, "role", json_object_get(input, "role"));
        return true;
    }
    grant = json_pack("{sssI}", "by", edit->user, "created", (json_int_t)edit->now);
    json_object_update(grant, input);
    json_object_del(grant, "name");
    if (json_object_get(grant, "link")) {
        json_object_set_new(grant, "used", json_integer(0));
        json_object_set_new(grant, "guests", json_object());
    }
    json_array_append_new(part(edit, "grants"), grant);
    if (*user)
        add_person(edit, user, name);
    return true;
}

/* The grants that reach `target` and that the asker may not remove are left. */
static bool remove_target(struct edit *edit, const json_t *target, struct fault *fault)
{
    const char *user = record_string(target, "user"), *name = record_string(target, "name");
    bool leaving = has(target, "user", edit->user), others = false;
    if (has(part(edit, "record"), "owner", user))
        return refuse(fault, FAULT(FAULT_INVALID, "%s owns this gadget.", name));

    json_t *grants = part(edit, "grants");
    for (size_t i = json_array_size(grants); i--;) {
        json_t *grant = json_array_get(grants, i), *guests = json_object_get(grant, "guests");
        bool guest = json_is_true(json_object_get(guests, user));
        if (!guest && !same_target(grant, target))
            continue;
        if (!leaving && !has(grant, "by", edit->user) &&
            role_before(edit, edit->user) != ROLE_OWNER) {
            others = true;
            continue;
        }
        edit->narrowed = true;
        if (!guest)
            json_array_remove(grants, i);
        else if (leaving)
            json_object_del(guests, user);
        else /* they still have the key */
            json_object_set(guests, user, json_false());
    }
    if (edit->narrowed) {
        edit->event = event_new("share.remove", target);
        return true;
    }
    if (others)
        return refuse(fault, FAULT(FAULT_DENIED, "Only the owner, or whoever made a grant, can "
                                                 "remove it."));
    const char *group =
        record_string(json_object_get(json_object_get(edit->reach, user), "grant"), "group");
    if (*group)
        return refuse(
            fault, FAULT(FAULT_INVALID, "%s has access as a member of the group %s.", name, group));
    return refuse(fault, FAULT(FAULT_NOT_FOUND, "The gadget is not shared with %s%s%s.", name,
                               record_string(target, "group"),
                               json_object_get(target, "link") ? "that link" : ""));
}

bool edit_remove(struct edit *edit, struct fault *fault)
{
    return is_builder(edit, fault) && remove_target(edit, edit->input, fault);
}

bool edit_leave(struct edit *edit, struct fault *fault)
{
    if (!role_before(edit, edit->user))
        return refuse(fault, &fault_no_gadget);
    json_t *self = json_pack("{ssss}", "user", edit->user, "name", edit->name);
    bool ok = remove_target(edit, self, fault);
    json_decref(self);
    return ok;
}

bool edit_redeem(struct edit *edit, struct fault *fault)
{
    json_t *link;
    for (size_t i = 0; (link = json_array_get(part(edit, "grants"), i)); i++)
        if (json_equal(json_object_get(link, "hash"), json_object_get(edit->input, "hash")))
            break;
    enum role maker = role_before(edit, record_string(link, "by"));
    if (!maker)
        return refuse(fault, &fault_no_link);
    /* Opening it again, or trying one's own link, costs no use. */
    if (role_before(edit, edit->user) >= (maker < role_of(link) ? maker : role_of(link)))
        return true;

    json_t *guests = json_object_get(link, "guests");
    int64_t expires = record_integer(link, "expires"), uses = record_integer(link, "uses"),
            used = record_integer(link, "used");
    if (json_is_false(json_object_get(guests, edit->user)))
        return refuse(fault, &fault_no_link);
    if (expires && expires <= edit->now)
        return refuse(fault, FAULT(FAULT_DENIED, "This share link has expired."));
    if (uses && used >= uses)
        return refuse(fault, FAULT(FAULT_DENIED, "This share link has been used up."));
    if (!allows_sharing(edit, fault))
        return false;
    json_object_set_new(link, "used", json_integer(used + 1));
    json_object_set(guests, edit->user, json_true());
    add_person(edit, edit->user, edit->name);
    edit->event = event_new("share.redeem", link);
    return true;
}

bool edit_enter(struct edit *edit, struct fault *fault)
{
    const json_t *grant = json_object_get(json_object_get(edit->reach, edit->user), "grant");
    if (grant && !json_object_get(part(edit, "people"), edit->user)) {
        add_person(edit, edit->user, edit->name);
        edit->event = event_new("share.enter", grant);
    }
    return true;
}

/* The new owner takes over the old one's grants, so that the collaborators stay. */
bool edit_transfer(struct edit *edit, struct fault *fault)
{
    json_t *record = part(edit, "record"), *kept = json_array(), *grant;
    const char *from = record_string(edit->input, "from"), *to = record_string(edit->input, "user");
    if (!has(record, "owner", from) || !allows_sharing(edit, fault)) {
        json_decref(kept);
        return !has(record, "owner", from);
    }
    size_t i;
    json_array_foreach (part(edit, "grants"), i, grant) {
        json_t *guests = json_object_get(grant, "guests");
        json_object_del(guests, to);
        if (has(grant, "by", from)) {
            json_object_set_new(grant, "by", json_string(to));
            json_object_set(guests, from, json_false());
        }
        json_t *twin = has(grant, "by", to) ? find_grant(kept, to, grant) : NULL;
        if (twin && role_of(grant) > role_of(twin))
            json_object_set(twin, "role", json_object_get(grant, "role"));
        else if (!twin && !has(grant, "user", to))
            json_array_append(kept, grant);
    }
    json_object_set_new(edit->graph, "grants", kept);
    json_object_del(part(edit, "people"), to);
    json_object_set_new(part(edit, "people"), from,
                        json_pack("{ssss}", "name", record_string(record, "ownerName"), "role",
                                  role_name(ROLE_OWNER)));
    edit->event = event_new("gadget.transfer", edit->input);
    json_object_set(edit->event, "from", json_object_get(record, "ownerName"));
    json_object_set(record, "owner", json_object_get(edit->input, "user"));
    json_object_set(record, "ownerName", json_object_get(edit->input, "name"));
    edit->narrowed = true;
    return true;
}

static json_t *named_by_grants(const json_t *graph)
{
    json_t *named = json_object(), *grant, *admitted;
    const char *user;
    size_t i;
    json_array_foreach (json_object_get(graph, "grants"), i, grant) {
        json_object_set(named, record_string(grant, "by"), json_true());
        json_object_set(named, record_string(grant, "user"), json_true());
        json_object_foreach (json_object_get(grant, "guests"), user, admitted)
            if (json_is_true(admitted))
                json_object_set(named, user, admitted);
    }
    return named;
}

bool graph_settle(json_t *graph, const json_t *reach, json_t *lost)
{
    json_t *people = json_object_get(graph, "people"), *named = named_by_grants(graph), *person;
    bool changed = false;
    const char *user;
    void *next;
    json_object_foreach_safe(people, next, user, person)
    {
        enum role role = role_of(json_object_get(reach, user));
        changed |= role != role_of(person);
        if (role) {
            json_object_set_new(person, "role", json_string(role_name(role)));
            continue;
        }
        if (json_object_del(person, "role") == 0)
            json_object_set(lost, user, json_object_get(person, "name"));
        if (!json_object_get(named, user))
            json_object_del(people, user);
    }
    json_decref(named);
    return changed;
}

bool graph_fits(const json_t *graph, struct fault *fault)
{
    const json_t *grants = json_object_get(graph, "grants"), *grant;
    size_t i, groups = 0, guests = 0;
    json_array_foreach (grants, i, grant) {
        groups += json_object_get(grant, "group") != NULL;
        guests += json_object_size(json_object_get(grant, "guests"));
    }
    const struct {
        size_t count, max;
        const char *what;
    } limits[] = {
        { json_array_size(grants), GRANTS_MAX, "grants and links" },
        { groups, GROUP_GRANTS_MAX, "grants to groups" },
        { guests, GUESTS_MAX, "guests of its links" },
        { json_object_size(json_object_get(graph, "people")), PEOPLE_MAX, "collaborators" },
    };
    for (i = 0; i < COUNT_OF(limits); i++)
        if (limits[i].count > limits[i].max)
            return refuse(fault, FAULT(FAULT_LIMIT, "A gadget can have at most %zu %s.",
                                       limits[i].max, limits[i].what));
    return true;
}
