/* listShares(): a graph as people see it, with names for ids and without the links' hashes. */
#include "store/gadgets/shares.h"
#include "kernel/api/handlers.h"
#include "kernel/sharing/graph.h"
#include "rpc/json.h"

enum { PATH_STEPS_MAX = 16 };

/* {by, and one of user, group, link} */
static json_t *show_step(struct graph *graph, const struct grant *grant, bool with_link)
{
    return json_pack("{ssss*ss*ss*}", "by", graph_name(graph, grant->by), "user",
                     grant->user ? graph_name(graph, grant->user) : NULL, "group", grant->group,
                     "link", with_link ? grant->link : NULL);
}

static json_t *show_link(struct graph *graph, const struct grant *link)
{
    json_t *guests = json_array();
    FOR_EACH (guest, link->guests)
        if (guest->admitted)
            json_array_append_new(guests, json_string(graph_name(graph, guest->user)));
    return json_pack("{ssso?so?sIso}", "id", link->link, "expires",
                     link->expires ? value_date(link->expires) : NULL, "uses",
                     link->uses ? json_integer(link->uses) : NULL, "used", (json_int_t)link->used,
                     "guests", guests);
}

static json_t *show_path(const struct reach *reach, const struct reached *person)
{
    json_t *path = json_array();
    for (; person->grant && json_array_size(path) < PATH_STEPS_MAX;
         person = reach_find(reach, person->grant->by))
        json_array_insert_new(path, 0, show_step(reach->graph, person->grant, true));
    return path;
}

static void list_got_graph(void *call, const struct fault *fault, struct graph *graph)
{
    if (call_failed(call, fault))
        return;
    json_t *grants = json_array(), *links = json_array(), *people = json_array();
    const struct reach *reach = graph_reach(graph);
    FOR_EACH (grant, graph->grants) {
        json_t *shown = show_step(graph, grant, false);
        json_object_update_new(shown, json_pack("{sssosb}", "role", role_name(grant->role),
                                                "created", value_date(grant->created), "active",
                                                reach_find(reach, grant->by) != NULL));
        if (grant->link)
            json_object_update_new(shown, show_link(graph, grant));
        json_array_append_new(grant->link ? links : grants, shown);
    }
    FOR_EACH (person, reach->all)
        json_array_append_new(people,
                              json_pack("{ssssso}", "user", person->name, "role",
                                        role_name(person->role), "path", show_path(reach, person)));
    call_return(call, json_pack("{sosososb}", "grants", grants, "links", links, "people", people,
                                "prohibited", graph->gadget->sharing_prohibited));
}

void api_list_shares(struct call *call, json_t *const argv[])
{
    shares_load(call->self, call->who->user, list_got_graph, call);
}
