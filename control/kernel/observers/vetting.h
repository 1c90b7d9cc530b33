/*
 * Finding out, before anything is stored, whether all who have access to a gadget may see what is
 * about to be carried into it. They need not be online: each is tried with their own account.
 */
#ifndef COS_KERNEL_OBSERVERS_VETTING_H
#define COS_KERNEL_OBSERVERS_VETTING_H

#include "data/fault.h"

/*
 * `book` is a member's of a circle, and `items` are of its cargo (circle.h). Each item gets
 * `verified`, {USER: {user, name, account?}}. Gives NULL if all may see them; or else the first
 * check (admission.h) that failed, with the person's `name`. Never calls back before it returns.
 */
void vetting_run(json_t *book, json_t *items, value_cb *done, void *arg);

#endif
