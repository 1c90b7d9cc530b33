/* A command is a row of the table in main.c, which checks its arguments, and a function here. */
#ifndef COS_COSCTL_COMMAND_H
#define COS_COSCTL_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

enum option {
    OPTION_AS,
    OPTION_JSON,
    OPTION_OPEN,
    OPTION_AGENT,
    OPTION_LABEL,
    OPTION_TO,
    OPTION_TITLE,
    OPTION_DESCRIPTION,
    OPTION_VERSION,
    OPTION_GADGET,
    OPTION_VENDOR,
    OPTION_ACCOUNT,
    OPTION_TOOLS,
    OPTION_READ_ONLY,
    OPTION_ALL,
    OPTION_TOKEN_FILE,
    OPTION_GROUP,
    OPTION_LINK,
    OPTION_PREVIEW,
    OPTION_EXPIRES,
    OPTION_USES,
    OPTION_FORCE,
    OPTION_HEADER_FILE,
    OPTION_COUNT
};

struct invocation {
    const char *options[OPTION_COUNT]; /* NULL if absent; "" for one that takes no value */
    char **args;                       /* what follows the command's name */
    size_t count;
};

/* It prints its result and returns, or else ends the program through fail(). */
typedef void command_fn(const struct invocation *invocation);

command_fn command_login, command_token;                          /* users.c */
command_fn command_call, command_logs, command_list;              /* gadgets.c */
command_fn command_export, command_afresh;                        /* gadgets.c */
command_fn command_push;                                          /* push.c */
command_fn command_connect, command_accounts, command_disconnect; /* accounts.c */
command_fn command_account_disconnected, command_account_uses, command_account_restore,
    command_account_forget;
command_fn command_admin, command_audit; /* admin.c */

command_fn command_backup, command_restore, command_rotate_key; /* backup.c */

/* Says on standard error which credentials cosd cannot decrypt, and returns how many. */
struct cap;
long long warn_of_wrong_key(struct cap *maintenance);

command_fn command_doctor, command_metrics; /* doctor.c */

/* blueprints.c */
command_fn command_blueprint_list, command_blueprint_show, command_blueprint_publish,
    command_blueprint_create, command_blueprint_import, command_blueprint_export,
    command_blueprint_remove;

command_fn command_versions, command_diff, command_rollback, command_rename; /* versions.c */

/* sharing.c */
command_fn command_share, command_unshare, command_shares, command_link;

/* agents.c, and for tokens users.c */
command_fn command_agent_list, command_agent_show, command_agent_introduce, command_agent_withdraw,
    command_agent_clear, command_agent_remove;
command_fn command_requests, command_grant, command_deny, command_tokens, command_revoke;

command_fn command_readers;                 /* readers.c */
command_fn command_storage, command_delete; /* storage.c */

/* bindings.c */
command_fn command_bind, command_unbind, command_bindings, command_rules;
command_fn command_actions, command_approve, command_reject, command_retry, command_revert;

#endif
