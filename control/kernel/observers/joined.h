/*
 * A circle is the gadgets and agents that links (links.h) join, directly or through each other.
 * Data can pass between any two, so all have the same read sources. It is {books: {ID: book},
 * links: {ID: anything}}, where a book (store/gadgets/book.h) has its `record` and all of its
 * sources, observers and tracked strings.
 */
#ifndef COS_KERNEL_OBSERVERS_JOINED_H
#define COS_KERNEL_OBSERVERS_JOINED_H

#include <stdbool.h>

#include "data/fault.h"

/* Gives the circle that this gadget or agent is in. Never calls back before it has returned. */
void circle_load(const char *member, value_cb *done, void *arg);

/*
 * A new array of what its members have read, with an item for each resource on each account:
 * {source, strings: all that any member tracks, overflowed?, choices: {USER: account}}. With
 * `only`, a binding, it has just that one's, read or not.
 */
json_t *circle_cargo(const json_t *circle, const json_t *only);

/* Whether a member has read what must not be shared. */
bool circle_is_prohibited(const json_t *circle);

#endif
