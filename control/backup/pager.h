/* Reads one key into a backup, in pages of about the same size whatever its values. No I/O. */
#ifndef COS_BACKUP_PAGER_H
#define COS_BACKUP_PAGER_H

#include "backup/record.h"
#include "store/redis/query.h"

struct pager {
    const struct key_type *type;
    char cursor[24];
    int64_t offset, items;
};

void pager_begin(struct pager *pager, const struct key_type *type);

/* Adds the command for the next page of the key with that name. */
void pager_ask(const struct pager *pager, struct query *query, const char *name);

/* Writes its reply. False if that was the last. */
bool pager_take(struct pager *pager, redisReply *reply, struct record_writer *writer);

#endif
