/*
 * Blocks of STORE_BLOCK_SIZE bytes, of which there may be more than fit in memory: cosd keeps those
 * that have not been used lately. They last no longer than the actor.
 */
#ifndef COS_ACTOR_SQL_BLOCKS_H
#define COS_ACTOR_SQL_BLOCKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `memory` is the actor's limit, of which they and clean.h together take half at most. */
void blocks_start(size_t memory);

/* It holds zeros. No id is 0. */
uint32_t block_new(void);

/* Whether block_open() would need no word with cosd. */
bool block_is_resident(uint32_t id);

/* Its bytes, until the next call here. They may be changed only if `to_write`. */
char *block_open(uint32_t id, bool to_write);

/* After one or many of the first, the second has cosd drop them too. */
void block_free(uint32_t id);
void blocks_tidy(void);

#endif
