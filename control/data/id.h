/* Random identifiers and secrets, and the hashes under which secrets are stored. All are hex. */
#ifndef COS_DATA_ID_H
#define COS_DATA_ID_H

#include "base/span.h"
#include "data/pool.h"

/* Each counts the NUL. */
enum { ID_SIZE = 33, EPOCH_SIZE = 17, SECRET_SIZE = 65, HASH_SIZE = 65 };

/* `size` is one of the above. */
void id_generate(char *out, size_t size);

/* The same, in a pool. */
NEVER_NULL char *id_new(struct pool *pool, size_t size);

/* Has the form of a user's, gadget's or node's id. */
bool id_valid(struct span text);

/* Copies `id`, cutting it if it is too long to be one. */
void id_copy(char out[ID_SIZE], const char *id);

/* SHA-256. */
void id_hash(char out[HASH_SIZE], struct span secret);
NEVER_NULL char *id_hash_new(struct pool *pool, struct span secret);

/* For a tsearch() tree of structs that begin with their id. */
int id_compare(const void *a, const void *b);

#endif
