/* listShares(): a graph as people see it, with names for ids and without the links' hashes. */
#include "store/gadgets/shares.h"
#include "kernel/api/handlers.h"
#include "kernel/sharing/graph.h"
#include "rpc/json.h"

enum { PATH_STEPS_MAX = 16 };

/* {by, and one of user, group, link} */
static json_t *show_step(const json_t *graph, const json_t *grant)
{
    const char *user = record_string(grant, "user");
    return json_pack("{ssss*sO*sO*}", "by", graph_name(graph, record_string(grant, "by")), "user",
                     *user ? graph_name(graph, user) : NULL, "group",
                     json_object_get(grant, "group"), "link", json_object_get(grant, "link"));
}

static void show_link(json_t *shown, const json_t *graph, const json_t *link)
{
    json_t *guests = json_array(), *admitted;
    const char *user;
    json_object_foreach (json_object_get(link, "guests"), user, admitted)
        if (json_is_true(admitted))
            json_array_append_new(guests, json_string(graph_name(graph, user)));
    int64_t expires = record_integer(link, "expires");
    json_object_del(shown, "link");
    json_object_update_new(shown, json_pack("{sssosO?sOso}", "id", record_string(link, "link"),
                                            "expires", expires ? value_date(expires) : json_null(),
                                            "uses", json_object_get(link, "uses"), "used",
                                            json_object_get(link, "used"), "guests", guests));
}

static json_t *show_path(const json_t *graph, const json_t *reach, const char *user)
{
    json_t *path = json_array();
    for (const json_t *grant; json_array_size(path) < PATH_STEPS_MAX &&
                              (grant = json_object_get(json_object_get(reach, user), "grant"));
         user = record_string(grant, "by"))
        json_array_insert_new(path, 0, show_step(graph, grant));
    return path;
}

static void list_got_graph(void *arg, const struct fault *fault, json_t *graph)
{
    struct call *call = arg;
    if (fault) {
        call_finish(call, fault, NULL);
        return;
    }
    json_t *grants = json_array(), *links = json_array(), *people = json_array();
    json_t *reach = graph_reach(graph), *each;
    size_t i;
    json_array_foreach (json_object_get(graph, "grants"), i, each) {
        json_t *shown = show_step(graph, each);
        json_object_update_new(
            shown, json_pack("{sssosb}", "role", record_string(each, "role"), "created",
                             value_date(record_integer(each, "created")), "active",
                             json_object_get(reach, record_string(each, "by")) != NULL));
        if (json_object_get(each, "link"))
            show_link(shown, graph, each);
        json_array_append_new(json_object_get(each, "link") ? links : grants, shown);
    }
    const char *user;
    json_object_foreach (reach, user, each)
        json_array_append_new(people, json_pack("{ssssso}", "user", graph_name(graph, user), "role",
                                                record_string(each, "role"), "path",
                                                show_path(graph, reach, user)));
    json_decref(reach);
    const json_t *record = json_object_get(graph, "record");
    call_return(call,
                json_pack("{sosososb}", "grants", grants, "links", links, "people", people,
                          "prohibited", json_object_get(record, "sharingProhibited") != NULL));
}

void api_list_shares(struct call *call, json_t *const argv[])
{
    shares_load(call->self, NULL, list_got_graph, call);
}
