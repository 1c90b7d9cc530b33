/* The records of a backup, and the rules of their order: docs/backup.md. No I/O. */
#ifndef COS_BACKUP_RECORD_H
#define COS_BACKUP_RECORD_H

#include <openssl/types.h>

#include "base/buf.h"
#include "data/fault.h"

enum record_kind {
    RECORD_PREAMBLE = 'H',
    RECORD_UNIT = 'U',
    RECORD_KEY = 'K',
    RECORD_VALUES = 'V',
    RECORD_CHANGES = 'W',
    RECORD_COMMIT = 'C',
    RECORD_DISCARD = 'D',
    RECORD_END = 'E',
};

struct key_type {
    const char *name;
    const char *scan, *write; /* commands; a string and a list have no `scan` */
    bool paired;              /* its items are a field and a value, or a member and a score */
};

/* NULL for a type that a backup cannot hold. */
const struct key_type *key_type_find(struct span name);

struct record_writer {
    struct buf out;
    EVP_MD_CTX *digest;
};

/* The first writes the header, and takes it; the last writes the digest. */
void writer_begin(struct record_writer *writer, json_t *header);
void writer_put(struct record_writer *writer, enum record_kind kind, struct span payload);
void writer_put_key(struct record_writer *writer, const char *name, const struct key_type *type,
                    int64_t expires);
void writer_put_changes(struct record_writer *writer, const char *name, struct span writes);
void writer_end(struct record_writer *writer);
void writer_free(struct record_writer *writer);

/* All zeros is a new one. Bytes are added to `in`, and may be any at all. */
struct record_reader {
    struct buf in;
    EVP_MD_CTX *digest;
    enum record_kind last; /* 0 at first */
    json_t *header;
    char *tag;                   /* of the present unit; empty if its keys have none */
    char *key;                   /* the present key: its name, without the prefix */
    const struct key_type *type; /* its type */
    int64_t expires;             /* and when it expires, or 0 */
    struct span values;          /* items or writes, until `in` is next written to */
    char *changed;               /* the name of the hash that those writes are to */
};

enum reader_status { READER_GOT, READER_MORE, READER_BAD };

/* Takes the next record, whose kind is then `last`. Only RECORD_END vouches for those before it. */
enum reader_status reader_next(struct record_reader *reader, struct fault *fault);

/* Whether it has seen the end, and nothing after it. */
bool reader_is_whole(const struct record_reader *reader, struct fault *fault);

void reader_free(struct record_reader *reader); /* leaves it new */

#endif
