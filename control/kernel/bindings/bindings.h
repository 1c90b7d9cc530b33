/* Introductions: making, finding and removing a binding. */
#ifndef COS_KERNEL_BINDINGS_BINDINGS_H
#define COS_KERNEL_BINDINGS_BINDINGS_H

#include "kernel/core/principal.h"
#include "kernel/manifests/tools.h"
#include "store/gadgets/ledger.h"

/*
 * Gives a binding that can be used now: it exists, with this `id` unless that is NULL, and
 * scope_verify() passes it.
 */
void binding_open(const char *gadget, struct span name, const char *id, binding_cb *done,
                  void *arg);

/* What is to be bound. All of it is borrowed, as a record is. The two that narrow may be empty. */
struct bind_order {
    const char *name; /* checked */
    struct span url, gatekeeper, account;
    struct tool_choice tools;
    bool provided;
};

/* From the API's options, {gatekeeper?, account?, tools?, readOnly?}, or NULL. */
struct bind_order bind_order_of(const char *name, struct span url, const json_t *options);

/* These two are for a gadget that gadget_open() has just allowed. */
void binding_create(struct principal *who, const char *gadget, const struct bind_order *order,
                    binding_cb *done, void *arg);
void binding_remove(struct principal *who, const char *gadget, const char *name, binding_cb *done,
                    void *arg);

/* Removes only a binding of their own, and so needs no role. */
void binding_withdraw(struct principal *who, const char *gadget, const char *name, binding_cb *done,
                      void *arg);

#endif
