/*
 * The handlers that the API's tables (interfaces.h) name, by file. In GadgetApi's, `self` is the
 * gadget's id and `access` is what gadget_open() gives.
 */
#ifndef COS_KERNEL_API_HANDLERS_H
#define COS_KERNEL_API_HANDLERS_H

#include "kernel/calls/method.h"
#include "kernel/sharing/access.h"

/* accounts.c */
handler_fn api_account_get_metadata, api_account_reconnect, api_account_disconnect,
    api_account_list_resources, api_account_get_picker, api_open_account, api_connect_account,
    api_list_accounts, api_list_gatekeepers, api_list_all_gatekeepers;
admit_fn api_account_admit;

/* actions.c */
handler_fn api_list_actions, api_list_pending_actions, api_count_pending_actions;

/* admin.c */
handler_fn api_get_branding, api_get_config, api_update_config, api_get_admin_api;

/* afresh.c */
handler_fn api_start_afresh;

/* agent_context.c */
handler_fn api_context_get_instructions, api_context_list_bindings, api_context_get_binding_types,
    api_context_request_introduction, api_context_list_requests, api_context_list_sources,
    api_context_execute_code, api_get_agent_context;

/* agents.c */
handler_fn api_agent_get_metadata, api_agent_create_token, api_agent_list_gadgets,
    api_agent_introduce_gadget, api_agent_withdraw_gadget, api_agent_list_requests,
    api_agent_grant_request, api_agent_deny_request, api_agent_list_sources,
    api_agent_clear_sources, api_agent_delete, api_open_agent, api_list_agents, api_create_agent,
    api_list_tokens, api_revoke_token, api_list_introduction_requests, api_create_token;
admit_fn api_agent_admit;
void api_agent_dispose(void *self);

/* api.c */
handler_fn api_create_login_link, api_whoami, api_list_gadgets, api_create_gadget, api_open_gadget,
    api_begin_import, api_get_storage, api_authenticate, api_get_operator_api;

/* audit_search.c */
handler_fn api_list_audit;

/* bindings.c */
handler_fn api_list_bindings, api_list_rules, api_bind, api_unbind, api_withdraw_binding,
    api_get_binding_types;

/* blueprints.c */
handler_fn api_blueprint_get_metadata, api_blueprint_get_files, api_blueprint_create_gadget,
    api_blueprint_export_archive, api_blueprint_delete, api_open_blueprint, api_list_blueprints,
    api_begin_blueprint_import, api_set_featured;
admit_fn api_blueprint_admit;

/* decisions.c: each resolves once what it set going has been done */
handler_fn api_approve_actions, api_reject_actions, api_retry_action, api_revert_action,
    api_set_rule;

/* declarations.c */
handler_fn api_get_types;

/* disconnected.c */
handler_fn api_list_disconnected_accounts, api_list_account_uses, api_restore_account,
    api_forget_account;

/* gadget.c */
handler_fn api_gadget_get_metadata, api_gadget_get_ui_bundle, api_gadget_set_title,
    api_gadget_begin_import, api_gadget_get_logs, api_gadget_append_logs,
    api_gadget_get_export_formats, api_gadget_delete;
admit_fn api_gadget_admit;
void api_gadget_dispose(void *self);

/* history.c */
handler_fn api_list_decided_actions;

/* import.c */
handler_fn api_import_write, api_import_finish;
void api_import_dispose(void *import);

/* publish.c */
handler_fn api_publish_blueprint, api_export_archive;

/* readers.c */
handler_fn api_set_readers, api_set_source_readers, api_list_readers;

/* rules.c */
handler_fn api_list_active_rules, api_list_lent_bindings;

/* running.c */
handler_fn api_list_running_gadgets, api_stop_gadget;
handler_fn api_pause_gadget, api_resume_gadget, api_list_paused_gadgets;

/* shares.c */
handler_fn api_list_shares;

/* sharing.c */
handler_fn api_share, api_unshare, api_preview_unshare, api_create_share_link,
    api_redeem_share_link, api_leave_gadget;

/* sources.c */
handler_fn api_list_gadget_sources;

/* transfer.c */
handler_fn api_transfer_gadgets, api_preview_transfer;

/* users.c */
handler_fn api_list_users, api_suspend_user, api_restore_user;

/* verification.c */
handler_fn api_get_verification, api_choose_account;

/* versions.c */
handler_fn api_get_files, api_set_files, api_change_files, api_roll_back, api_list_versions,
    api_check_code;

/* watch.c: other parts make a watch speak through store/nodes/changes.h */
handler_fn api_watch_user, api_watch_gadget, api_list_present;
void api_watch_dispose(void *self);

/* ---- What handlers share ---- */

/* Finishes `call` with the GadgetApi of its caller's role, within gadget_open()'s callback. */
void gadget_api_return(struct call *call, const struct access *access);

/* A gadget, as the API shows it. */
json_t *api_metadata(const struct access *access);

/* In a call of GadgetApi: the caller's role, but no more than the stub was opened with. */
enum role api_role(const struct call *call);

/* Finishes a call with a page of them. */
access_page_cb api_finish_gadgets;

/* Finishes a call with what requests_list() gave. */
value_cb api_finish_requests;

/* Finishes `call` with a new import, which is to replace `gadget`'s code or, if NULL, make one. */
void import_begin(struct call *call, const char *gadget);

/* The same, to add a version to a published blueprint or, if NULL, to publish one. */
void import_begin_blueprint(struct call *call, const char *blueprint);

#endif
