#include "kernel/host/gate.h"

#include <stdlib.h>

#include "kernel/bindings/bindings.h"
#include "kernel/core/users.h"
#include "kernel/observers/admission.h"
#include "kernel/observers/propagate.h"
#include "kernel/observers/rows.h"
#include "kernel/observers/sources.h"
#include "kernel/sharing/sharing.h"
#include "store/users/standings.h"

struct passage {
    json_t *binding, *book;
    struct fault unread; /* why there is no book */
    value_cb *done;
    void *arg;
};

static void passage_finish(struct passage *passage, const struct fault *fault)
{
    passage->done(passage->arg, fault, fault ? NULL : passage->book);
    json_decref(passage->binding);
    json_decref(passage->book);
    free(passage);
}

static void passage_judge(struct passage *passage, bool has_access)
{
    struct fault fault;
    const json_t *binding = passage->binding;
    if (!has_access)
        fault_set(&fault, FAULT_DENIED,
                  "The binding %s uses the account of %s, who has no access to the gadget.",
                  record_string(binding, "name"), record_string(binding, "userName"));
    passage_finish(passage,
                   has_access && sources_let_out(passage->book, binding, &fault) ? NULL : &fault);
}

static void passage_got_roster(void *arg, const struct fault *fault, json_t *roster)
{
    struct passage *passage = arg;
    if (fault)
        passage_finish(passage, fault);
    else
        passage_judge(passage, head_has(json_object_get(roster, "users"),
                                        record_string(passage->binding, "user")));
}

static void passage_opened(void *arg, const struct fault *fault, json_t *value)
{
    struct passage *passage = arg;
    const json_t *binding = passage->binding, *record = json_object_get(passage->book, "record");
    const char *user = record_string(binding, "user");
    if (fault || !record)
        passage_finish(passage, fault ? fault : &passage->unread);
    else if (strcmp(record_string(record, "owner"), user) == 0 ||
             strcmp(record_string(binding, "userName"), USER_OPERATOR) == 0)
        passage_judge(passage, !suspensions_include(user));
    else
        sharing_roster(record_string(binding, "gadget"), passage_got_roster, passage);
}

static void passage_got_book(void *arg, const struct fault *fault, json_t *book)
{
    struct passage *passage = arg;
    passage->book = json_incref(book);
    if (!book)
        passage->unread = fault ? *fault : fault_no_gadget;
}

/* The two reads share a round trip, and are answered in order. */
void gate_pass(json_t *binding, value_cb *done, void *arg)
{
    struct passage *passage = xmalloc(sizeof *passage);
    *passage = (struct passage){ .binding = json_incref(binding), .done = done, .arg = arg };
    const char *gadget = record_string(binding, "gadget");
    json_t *wanted = admission_wanted(record_string(binding, "user"));
    book_load(gadget, wanted, passage_got_book, passage);
    json_decref(wanted);
    binding_open(gadget, span_of(record_string(binding, "name")), record_string(binding, "id"),
                 passage_opened, passage);
}

bool gate_is_marked(const json_t *book, const json_t *binding)
{
    return head_has(book_row(book, "sources", record_string(binding, "source")), "read");
}

void gate_read(const json_t *book, json_t *binding, value_cb *done, void *arg)
{
    struct fault fault;
    if (book && !sources_let_read(json_object_get(book, "record"), binding, &fault))
        done(arg, &fault, NULL);
    else if (!book || gate_is_marked(book, binding))
        done(arg, NULL, NULL);
    else
        spread_run(record_string(binding, "gadget"), sources_mark,
                   json_pack("{sOso}", "binding", binding, "wanted", sources_wanted(NULL)), done,
                   arg);
}
