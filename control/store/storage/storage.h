/*
 * One gadget's stored fields, under its lease: the reads and commits of docs/protocol.md. Requests
 * come from an actor and may hold any bytes at all.
 */
#ifndef COS_STORE_STORAGE_STORAGE_H
#define COS_STORE_STORAGE_STORAGE_H

#include "base/frame.h"
#include "store/storage/lease.h"

struct storage_events {
    /* The oldest `count` commits not yet reported are durable. With 0, it may only be less busy. */
    void (*durable)(void *arg, size_t count);
    /* The payload that answers the last GET, LIST, SPILL or UNSPILL. */
    void (*answer)(void *arg, struct span items);
    /* No commit that has not been reported ever will be. The last event before `closed`. */
    void (*failed)(void *arg, const char *reason);
    /* After storage_close(): the lease has been released and the storage freed. */
    void (*closed)(void *arg);
    /* The next commit changes the bytes of quota in use. Returns NULL, or why it is refused. */
    const char *(*resize)(void *arg, uint64_t used);
    /* The same for `growth` that is in Redis for the moment only. `sum` is the owner's, with it. */
    const char *(*hold)(void *arg, uint64_t sum, uint64_t growth);
};

struct storage *storage_open(const struct lease *lease, uint64_t quota,
                             const struct storage_events *events, void *arg);

/* Takes one of those, or a WRITE, CLEAR, COMMIT or ALARM. Returns NULL, or why it is refused. */
const char *storage_request(struct storage *storage, const struct frame *frame);

/* No request may be made until the next event: a read is out, or too much is waiting. */
bool storage_is_busy(const struct storage *storage);

/* The memory that it takes in cosd. */
size_t storage_buffered(const struct storage *storage);

/* Bytes of quota, as Redis has confirmed them. */
uint64_t storage_used(const struct storage *storage);

/* Fails the storage if its lease has been taken. */
void storage_verify(struct storage *storage);

/* Drops uncommitted writes. Commits still go ahead, and are reported. */
void storage_close(struct storage *storage);

#endif
