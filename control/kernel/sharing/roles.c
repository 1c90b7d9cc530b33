#include "kernel/sharing/roles.h"

#include <string.h>

static const char *const use_methods[] = {
    "getMetadata",   "getUiBundle", "getExportFormats", "appendLogs", "getVerification",
    "chooseAccount", "watch",       "listPresent",      NULL,
};

/* Besides those above. Who may decide an action, or set a rule, is up to its binding. */
static const char *const build_methods[] = {
    "getFiles",
    "setFiles",
    "beginImport",
    "getLogs",
    "listBindings",
    "bind",
    "unbind",
    "getBindingTypes",
    "listActions",
    "countPendingActions",
    "approveActions",
    "rejectActions",
    "retryAction",
    "revertAction",
    "listRules",
    "setRule",
    "share",
    "unshare",
    "previewUnshare",
    "createShareLink",
    "listShares",
    "publishBlueprint",
    "exportArchive",
    "setTitle",
    "changeFiles",
    "rollBack",
    "listVersions",
    "checkCode",
    NULL,
};

static bool is_listed(const char *const *list, const char *method)
{
    while (*list && strcmp(*list, method) != 0)
        list++;
    return *list != NULL;
}

bool role_may_call(enum role role, const char *method)
{
    return role == ROLE_OWNER || (role >= ROLE_USE && is_listed(use_methods, method)) ||
           (role >= ROLE_BUILD && is_listed(build_methods, method));
}
