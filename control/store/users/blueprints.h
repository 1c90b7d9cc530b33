/*
 * Published blueprints. They are kept under their publisher's tag, so that one transaction can hold
 * them to that user's limits. Nothing here checks who is asking.
 *
 * A version is {title, description, bindings, version, updated, files}. A record is the latest one
 * without its files, plus {id, owner, ownerName, created, versions: [{version, size}]}.
 */
#ifndef COS_STORE_USERS_BLUEPRINTS_H
#define COS_STORE_USERS_BLUEPRINTS_H

#include "store/redis/files.h"

enum { BLUEPRINTS_PER_USER = 100, BLUEPRINT_VERSIONS_KEPT = 10 };

extern const struct fault fault_no_blueprint;

struct blueprint_change {
    const char *owner, *owner_name;
    const char *id; /* empty for a new blueprint */
    json_t *draft;  /* {title, description, bindings, files}: its next version; NULL deletes it */
    json_t *entry;  /* for the audit log */
    uint64_t quota; /* for all the versions that the owner keeps, in bytes */
};

/* Gives the record, or `fault_no_blueprint` if that owner has none of this id. */
void store_change_blueprint(const struct blueprint_change *change, value_cb *done, void *arg);

/* Gives the record, or NULL. */
void store_get_blueprint(struct span id, value_cb *done, void *arg);

/* Gives the version, or NULL. Its `files` are empty unless they are asked for. */
void store_get_blueprint_version(const json_t *record, int64_t version, bool with_files,
                                 value_cb *done, void *arg);

/* Gives the records, the one with the newest version first. */
void store_list_blueprints(const char *owner, value_cb *done, void *arg);

#endif
