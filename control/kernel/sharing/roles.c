#include "kernel/sharing/roles.h"

#include "kernel/core/text.h"

static const char *const use_methods[] = {
    "getMetadata",   "getUiBundle", "getExportFormats", "appendLogs", "getVerification",
    "chooseAccount", "watch",       "listPresent",      "getTypes",   NULL,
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

bool role_may_call(enum role role, const char *method)
{
    return role == ROLE_OWNER || (role >= ROLE_USE && text_is_listed(use_methods, method)) ||
           (role >= ROLE_BUILD && text_is_listed(build_methods, method));
}
