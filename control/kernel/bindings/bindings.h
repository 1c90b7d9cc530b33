/*
 * Introductions. A binding is stored, and passed around, as this record:
 *
 *   id                  random; a name that is bound again gets a new one
 *   gadget, name
 *   source              the id of its source (store/gadgets/book.h)
 *   gatekeeper
 *   user, userName      whose account it uses: the one person who decides its actions
 *   account             that account's id, if there is one
 *   resource, service   the gatekeeper's start config
 *   title, snippet?, tsType?, created
 *   provided            an agent has it from an enabled gatekeeper (kernel/agents/provided.h)
 *   rules               {tag: true} for each kind of action that the user approves in advance
 *
 * A gatekeeper that serves an account, and no gadget, is called through kernel.gatekeeper_call()
 * with just {gatekeeper, user, userName, account, service}. One that answers for an observer has a
 * source_scope() (kernel/observers/aftermath.h).
 */
#ifndef COS_KERNEL_BINDINGS_BINDINGS_H
#define COS_KERNEL_BINDINGS_BINDINGS_H

#include "kernel/core/principal.h"

/*
 * Gives the record of a binding that can be used now: it exists, with this `id` unless that is
 * NULL, and scope_verify() passes it. Never calls back before it has returned.
 */
void binding_open(const char *gadget, struct span name, const char *id, value_cb *done, void *arg);

/* False, with `fault`, unless `name` could be a binding's. */
bool binding_check_name(struct span name, struct fault *fault);

/*
 * These two are for a gadget that gadget_open() has just allowed and a checked name. `who` lasts
 * until `done`, which gets the record. `options` is {gatekeeper?, account?} or NULL.
 */
void binding_create(struct principal *who, const char *gadget, json_t *name, json_t *url,
                    json_t *options, value_cb *done, void *arg);
void binding_remove(struct principal *who, const char *gadget, json_t *name, value_cb *done,
                    void *arg);

/* Breaks every stub from a binding that has been removed. */
void binding_stop(const json_t *binding);

#endif
