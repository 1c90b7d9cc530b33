/*
 * Who may do what with a blueprint. Knowing its id is what lets a user open one. Records and
 * versions are those of store/users/blueprints.h; an installed blueprint has one version and no
 * owner.
 */
#ifndef COS_KERNEL_BLUEPRINTS_BLUEPRINTS_H
#define COS_KERNEL_BLUEPRINTS_BLUEPRINTS_H

#include "kernel/core/principal.h"

/* At start-up. Its id is made of `name`. False, with `fault`, if that is taken or there is no room.
 */
bool blueprint_install(struct span name, json_t *draft, struct fault *fault);

/* Gives the record. */
void blueprint_open(const struct principal *who, struct span id, value_cb *done, void *arg);

/* Gives records: the `featured` ones, the caller's own, the installed. `who` must last. */
void blueprint_list(const struct principal *who, value_cb *done, void *arg);

/* Gives a version, which must not be changed: the latest, if `number` is NULL. */
void blueprint_get_version(const json_t *record, const json_t *number, bool with_files,
                           value_cb *done, void *arg);

/* NULL if `who` may add versions to it. */
const struct fault *blueprint_admit_publisher(const struct principal *who, const json_t *record);

/*
 * Makes `draft` (draft.h) the next version of the caller's blueprint `id`, or of a new one if that
 * is empty. `gadget`, which may be NULL, is for the audit log. Gives the record.
 */
void blueprint_publish(const struct principal *who, const char *id, json_t *draft,
                       const char *gadget, value_cb *done, void *arg);

void blueprint_delete(const struct principal *who, const json_t *record, value_cb *done, void *arg);

#endif
