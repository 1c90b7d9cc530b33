/* Every Redis key, as a format for query_add(). docs/storage.md says what each one holds. */
#ifndef COS_STORE_REDIS_KEYS_H
#define COS_STORE_REDIS_KEYS_H

enum { STORE_FORMAT = 1 };

#define KEY_FORMAT "%Pformat"
#define KEY_RESTORING "%Prestoring"
#define KEY_BALLAST "%Pballast"
#define KEY_ALL_GADGETS "%Pgadgets"
#define KEY_ALARMS "%Palarms"
#define KEY_PAUSED "%Ppaused"
#define KEY_REVIEWS "%Previews"
#define KEY_SUSPENDED "%P{c:admin}:suspended"
#define KEY_FEATURED "%P{c:admin}:featured"
#define KEY_CONFIG "%P{c:admin}:config"
#define KEY_AUDIT "%P{audit}:%s"
#define KEY_AUDIT_OUTBOX "%P{%s}:audit:%b"
#define KEY_WORK "%Pwork"
#define KEY_NODE "%Pnode:{%s}"
#define KEY_CLOCK "%Pnode:clock"
#define KEY_LOGINS "%Plogins"
#define KEY_NODES "%Pnodes"
#define KEY_RECALLS "%Precalls"
#define KEY_CENSUS "%Pcensus:{%s}"
#define KEY_USERS "%Pusers"
#define CHANNEL_BUS "%Pbus:%s" /* by the database, since Redis's channels span them all */
#define CHANNEL_BARRIER "%Pbarrier"
#define KEY_BLUEPRINT_OWNER "%Pblueprint:{%b}"

/* What is counted (store/gadgets/sizes.h): by the start of an id, or by a user's id. */
#define KEY_SIZES_COUNTED "%Psizes:counted"
#define KEY_SIZES_DUE "%Psizes:due:{%b}"
#define KEY_SIZES_PAYERS "%Psizes:payers:{%b}"
#define KEY_SIZES "%Psizes:{u:%s}:all"
#define KEY_SIZES_RANKED "%Psizes:{u:%s}:ranked"
#define KEY_SIZES_GRACE "%Psizes:{u:%s}:grace:%s"

/* By the hash of a name; by a kind of credential and the hash of its secret. */
#define KEY_NAME "%Pname:{%s}"
#define KEY_CREDENTIAL "%P%s:{%s}"
#define KEY_GROUPS "%P{n:%s}:groups"

/* By the hash tag of a user or a group. */
#define KEY_GADGET_LIST "%P{%s}:gadgets"

/* By a hash tag's letter, and its id. */
#define KEY_TRAIL "%P{%s:%s}:trail"

/* By a user's id. */
#define KEY_USER "%P{u:%s}:meta"
#define KEY_USER_ACCOUNTS "%P{u:%s}:accounts"
#define KEY_USER_DISCONNECTED "%P{u:%s}:disconnected"
#define KEY_USER_BLUEPRINTS "%P{u:%s}:blueprints"
#define KEY_USER_FLOWS "%P{u:%s}:flows"
#define KEY_USER_READERS "%P{u:%s}:readers"
#define KEY_USER_INBOX "%P{u:%s}:inbox"
#define KEY_USER_DECIDED "%P{u:%s}:decided"
#define KEY_USER_RULED "%P{u:%s}:ruled"
#define KEY_USER_STORE_USED "%P{u:%s}:store-used"

/* By a user's id and a table of store/users/keyring.h. */
#define KEY_USER_KEYRING "%P{u:%s}:%s"

/* By a user's id, and the hash of a gatekeeper's name and resource; or a binding's id. */
#define KEY_STORE_DATA "%P{u:%s}:store:%s:data"
#define KEY_STORE_INDEX "%P{u:%s}:store:%s:index"
#define KEY_STORE_SERIALS "%P{u:%s}:store-serials:%s"

/* By a user's id, a blueprint's id and a version. */
#define KEY_BLUEPRINT_VERSION "%P{u:%s}:blueprint:%s:%d"

/* By a gadget's id. */
#define KEY_META "%P{g:%s}:meta"
#define KEY_SHARES "%P{g:%s}:shares"
#define KEY_CODE "%P{g:%s}:code"
#define KEY_COMPILED "%P{g:%s}:compiled"
#define KEY_VERSIONS "%P{g:%s}:versions"
#define KEY_UNDO "%P{g:%s}:undo"
#define KEY_PRESENT "%P{g:%s}:present"
#define KEY_LOGS "%P{g:%s}:logs"
#define KEY_LEASE "%P{g:%s}:lease"
#define KEY_LEDGER "%P{g:%s}:ledger"
#define KEY_BINDINGS "%P{g:%s}:bindings"
#define KEY_OPEN_ACTIONS "%P{g:%s}:open-actions"
#define KEY_ACTIONS "%P{g:%s}:actions"
#define KEY_HISTORY "%P{g:%s}:history"

/* By a gadget's id and one of its ledger's tables. */
#define KEY_TABLE "%P{g:%s}:%s"

/* By a gadget's id and its lease's epoch. */
#define KEY_STATE "%P{g:%s}:%s:state"
#define KEY_DATA "%P{g:%s}:%s:data"
#define KEY_INDEX "%P{g:%s}:%s:index"
#define KEY_SPILLED "%P{g:%s}:%s:spilled"

#endif
