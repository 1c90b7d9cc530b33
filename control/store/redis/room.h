/*
 * Room in Redis. Growth is refused while a fifth of it is still free, so that what takes things
 * away, and whatever else must always work, finds the little that it needs.
 *
 * What is in use is read with each heartbeat, and sooner while it changes fast. What this node has
 * admitted since is added to that.
 */
#ifndef COS_STORE_REDIS_ROOM_H
#define COS_STORE_REDIS_ROOM_H

#include "store/redis/redis.h"

/* Redis's maxmemory, or else a quarter of its machine's memory. It can change at any time. */
uint64_t room_capacity(void);

/*
 * For what Redis holds only for a moment, such as a copy. Returns NULL, or why there is no room for
 * that much more. The text lasts until the next call here. Nothing has to be given back.
 */
const char *room_take(uint64_t bytes);

/*
 * How much more a user who stores `held` bytes may add now; negative if they are past that. Nobody
 * may hold over four times what is still free, so those who hold the least are refused last.
 */
int64_t room_for(int64_t held);

/* Why that is not enough. */
const char *room_refusal(void);

/* Lasting growth has been admitted; or, if it is negative, room has been given back. */
void room_note(int64_t growth);

/* Reads what is in use, unless that has just been done. It precedes the next store_send(). */
void room_refresh(void);

/* For each heartbeat. `nodes` may be writing, with this one. */
void room_follow(size_t nodes);

/* ---- When something else has filled Redis all the same ---- */

/* Redis then refuses every transaction, and most commands that write. */
bool room_is_exhausted(void);
void room_set_exhausted(void);

/* If it is, gives up the ballast, a key that is kept for this. Each transaction does that first. */
void room_spare(struct redis *redis);

/* ---- For people ---- */

/* Such as "1.5 MiB". It lasts until the end of the enclosing block. */
#define SIZE_TEXT(bytes) size_text((char[24]){ 0 }, bytes)
const char *size_text(char text[24], uint64_t bytes);

#endif
