/*
 * Runs a rule on a gadget's ledger (store/records/ledger.h), as one transaction: its edits, their
 * audit entries, and the hints that say where something now waits.
 */
#ifndef COS_KERNEL_ENGINE_CHANGE_H
#define COS_KERNEL_ENGINE_CHANGE_H

#include "kernel/core/principal.h"
#include "store/gadgets/ledger.h"

/*
 * Does no I/O, and may be called again with a newer ledger. `arg` is the callback's, and holds the
 * rule's input and outcome. False, with `fault`, to refuse: then its edits count for nothing.
 */
typedef bool rule_fn(struct ledger *ledger, void *arg, struct fault *fault);

struct change {
    struct principal *who; /* NULL unless somebody is asking */
    const char *gadget;
    rule_fn *rule; /* NULL only reads, in its turn among the gadget's changes */
    struct wanted wanted;
    const char *audience, *hint; /* through which the gadget was found; removed if it is stale */
};

/* Gives the ledger as the rule left it, once that is durable. */
void change_run(struct change change, ledger_cb *done, void *arg);

#endif
