/*
 * A draft is all that a blueprint's version or an archive holds. No I/O.
 *
 *   { title, description, files, bindings: {NAME: {gatekeeper, kind?, description?, urlPattern?}} }
 *
 * It is made of layers, each {title?, description?, bindings?}, of which gadget.json is one. Only
 * the members named here are copied from them, so nothing else can get into a blueprint.
 */
#ifndef COS_KERNEL_CODE_DRAFT_H
#define COS_KERNEL_CODE_DRAFT_H

#include <stdbool.h>

#include "data/fault.h"
#include "store/gadgets/gadgets.h"

/* Checks a layer's description and bindings. `where` names it in the message. */
bool draft_check_layer(json_t *layer, const char *where, struct fault *fault);

/*
 * Lays the gadget.json of `files` on `under`, and `over` on that. Both are checked layers or NULL,
 * and one has a title. Returns NULL, having filled in `fault`, if the files or the sum are wrong.
 */
json_t *draft_make(json_t *files, json_t *under, json_t *over, struct fault *fault);

/* The same from store_get_snapshot(). `options` is {title?, description?}, checked; or NULL. */
json_t *draft_of_gadget(const struct snapshot *snapshot, const json_t *options,
                        struct fault *fault);

/* A new layer of what the draft's own gadget.json does not say, for a gadget's `origin`. */
json_t *draft_origin(const json_t *draft);

#endif
