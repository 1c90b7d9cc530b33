#include "kernel/sharing/openings.h"

#include <search.h>
#include <stdlib.h>

#include "base/protocol.h"
#include "kernel/engine/change.h"
#include "kernel/observers/rows.h"
#include "kernel/sharing/passes.h"

enum { LINKS_MAX = 256, RENEW_MS = 30 * 1000, LIFETIME_MS = 4 * RENEW_MS };

struct link {
    char id[ID_SIZE]; /* the key in `by_id`, where it is while it has holders */
    char gadget[ID_SIZE];
    struct principal *agent;
    unsigned holders, writes;
    struct fault fault; /* of those writes, if it has a message */
    struct timer renewal;
    value_cb *done; /* until it has been opened */
    void *arg;
};

static void *by_id;

static bool counts(const char *id, const json_t *row)
{
    if (strcmp(record_string(row, "node"), store_node()) == 0)
        return tfind(id, &by_id, id_compare) != NULL;
    return record_integer(row, "until") > clock_now();
}

json_t *links_of(const json_t *record)
{
    json_t *links = json_object(), *row;
    const char *id;
    json_object_foreach (json_object_get(record, "links"), id, row)
        if (counts(id, row))
            json_object_set(links, id, row);
    return links;
}

bool links_are_known(const json_t *record, const json_t *known)
{
    const char *id;
    const json_t *row;
    json_object_foreach (json_object_get(record, "links"), id, row)
        if (!head_has(known, id) && counts(id, row))
            return false;
    return true;
}

json_t *links_agents(const json_t *record)
{
    json_t *names = json_array(), *seen = json_object(), *row;
    const char *id;
    json_object_foreach (json_object_get(record, "links"), id, row) {
        if (!counts(id, row) || head_has(seen, record_string(row, "peer")))
            continue;
        json_object_set(seen, record_string(row, "peer"), json_true());
        json_array_append(names, json_object_get(row, "agent"));
    }
    json_decref(seen);
    if (json_array_size(names))
        return names;
    json_decref(names);
    return NULL;
}

/* {id, row}: lists the link if it is still held, and drops all that no longer count. */
static json_t *rule_list(struct ledger *ledger, json_t *input, struct fault *fault)
{
    const char *id = record_string(input, "id");
    json_t *row = json_object_get(input, "row"), *record = ledger->record;
    json_t *links = links_of(record);
    bool held = counts(id, row), listed = head_has(links, id);
    ledger->record_changed = held || !json_equal(links, json_object_get(record, "links"));
    json_object_set_new(record, "links", links);
    if (!held)
        return json_object();
    if (!head_has(record, "agent") &&
        !head_has(json_object_get(record, "agents"), record_string(row, "peer")))
        return REFUSE(fault, fault_no_gadget.code, "%s", fault_no_gadget.message);
    if (!listed && json_object_size(links) >= LINKS_MAX)
        return REFUSE(fault, FAULT_LIMIT,
                      "An agent can have at most %d sessions with gadgets, and so can a gadget "
                      "with agents.",
                      LINKS_MAX);
    json_object_set(links, id, row);
    return json_object();
}

static value_cb link_written;

static void link_write(void *arg)
{
    struct link *link = arg;
    const char *ends[] = { link->agent->agent, link->gadget };
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        link->writes++;
        change_run(NULL, ends[i], rule_list,
                   json_pack("{sss{sssssssI}}", "id", link->id, "row", "peer", ends[!i], "agent",
                             link->agent->agent_name, "node", store_node(), "until",
                             (json_int_t)clock_now() + LIFETIME_MS),
                   link_written, link);
    }
}

static bool is_holder(const struct pass *pass, const void *id)
{
    return strcmp(pass->agent_link, id) == 0;
}

static void link_written(void *arg, const struct fault *fault, json_t *value)
{
    struct link *link = arg;
    if (fault)
        link->fault = *fault;
    if (--link->writes)
        return;
    if (!link->holders) {
        principal_unref(link->agent);
        free(link);
        return;
    }
    /* Releasing it starts more writes, so it outlasts what follows. */
    fault = *link->fault.message ? &link->fault : NULL;
    value_cb *done = link->done;
    link->done = NULL;
    timer_start(&link->renewal, RENEW_MS, link_write, link);
    if (done)
        done(link->arg, fault, NULL);
    else if (fault)
        passes_end(link->gadget, is_holder, link->id, CLOSE_RESTART, fault->message);
}

void link_open(struct principal *agent, const char *gadget, char id[ID_SIZE], value_cb *done,
               void *arg)
{
    struct link *link = xmalloc(sizeof *link);
    *link = (struct link){ .agent = principal_ref(agent), .holders = 1, .done = done, .arg = arg };
    id_generate(link->id, sizeof link->id);
    id_copy(link->gadget, gadget);
    id_copy(id, link->id);
    tsearch(link, &by_id, id_compare);
    link_write(link);
}

void link_hold(const char *id)
{
    struct link **found = tfind(id, &by_id, id_compare);
    if (found)
        (*found)->holders++;
}

void link_release(const char *id)
{
    struct link **found = tfind(id, &by_id, id_compare);
    if (!found || --(*found)->holders)
        return;
    struct link *link = *found;
    tdelete(link, &by_id, id_compare);
    timer_stop(&link->renewal);
    link_write(link);
}
