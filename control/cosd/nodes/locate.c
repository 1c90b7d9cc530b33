/*
 * A gadget is wherever its lease is, and that can change at any step, so each refusal that a move
 * could explain leads to another look.
 */
#include "cosd/nodes/locate.h"

#include <stdlib.h>

#include "cosd/nodes/peers.h"
#include "store/nodes/nodes.h"
#include "store/storage/lease.h"

/* Longer than it takes for a dead node's leases to lapse. */
enum { PATIENCE_MS = 2 * NODE_LIFETIME_MS, PAUSE_MS = 100 };

struct search {
    char gadget[ID_SIZE];
    enum session_kind kind;
    json_t *guest;
    uint64_t deadline;
    unsigned looks;
    struct timer pause;
    session_cb *done;
    void *arg;
};

static void search_look(void *arg);

static void search_finish(struct search *search, const struct fault *fault, struct end *session)
{
    search->done(search->arg, fault, session);
    timer_stop(&search->pause);
    json_decref(search->guest);
    free(search);
}

static void search_again(struct search *search, const struct fault *fault)
{
    if (clock_steady() >= search->deadline)
        search_finish(search, fault, NULL);
    else
        timer_start(&search->pause, search->looks > 1 ? PAUSE_MS : 0, search_look, search);
}

static void search_tried_here(void *search, const struct fault *fault, struct end *session)
{
    if (fault_is(fault, CAUSE_ELSEWHERE))
        search_again(search, fault);
    else
        search_finish(search, fault, session);
}

static void search_tried_there(void *search, const struct fault *fault, struct end *session,
                               bool may_have_moved)
{
    if (may_have_moved)
        search_again(search, fault);
    else
        search_finish(search, fault, session);
}

static void search_got_holder(void *arg, const struct fault *fault, json_t *holder)
{
    struct search *search = arg;
    if (fault)
        search_finish(search, fault, NULL);
    else if (holder)
        peer_open_session(holder, search->gadget, search->kind, search->guest, search_tried_there,
                          search);
    else
        runner_connect_here(search->gadget, search->kind, json_incref(search->guest),
                            search_tried_here, search);
}

static void search_look(void *arg)
{
    struct search *search = arg;
    search->looks++;
    lease_find_holder(search->gadget, search_got_holder, search);
}

static struct search *search_new(const char *gadget, session_cb *done, void *arg)
{
    struct search *search = xmalloc(sizeof *search);
    *search = (struct search){ .deadline = clock_steady() + PATIENCE_MS, .done = done, .arg = arg };
    id_copy(search->gadget, gadget);
    return search;
}

bool locate_is_likely_here(const char *gadget)
{
    return nodes_alone() || runner_is_here(gadget);
}

void locate_connect(const char *gadget, enum session_kind kind, json_t *guest, session_cb *done,
                    void *arg)
{
    struct search *search = search_new(gadget, done, arg);
    search->kind = kind;
    search->guest = guest;
    if (locate_is_likely_here(gadget))
        runner_connect_here(gadget, kind, json_incref(guest), search_tried_here, search);
    else
        search_look(search);
}
