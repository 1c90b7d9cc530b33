#include "cosd/config/redis_settings.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "cosd/config/settings.h"
#include "loop/report.h"
#include "loop/tls.h"

static _Noreturn void refuse_file(const char *setting, const char *path)
{
    unsigned long error = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    report_fatal("cannot use %s, '%s': %s", setting, path, reason ? reason : "it is not PEM");
}

static SSL_CTX *load_tls(void)
{
    const char *ca = settings_text("COS_REDIS_CA", "");
    const char *cert = settings_text("COS_REDIS_CERT", "");
    const char *key = settings_text("COS_REDIS_CERT_KEY", cert);
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION))
        report_fatal("cannot set up TLS for Redis");
    tls_prepare(context);
    /* An encrypted key then fails, instead of asking at the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (!(*ca ? SSL_CTX_load_verify_file(context, ca) : SSL_CTX_set_default_verify_paths(context)))
        refuse_file("COS_REDIS_CA", ca);
    if (*key && !SSL_CTX_use_certificate_chain_file(context, cert))
        refuse_file("COS_REDIS_CERT", cert);
    if (*key && !(SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) &&
                  SSL_CTX_check_private_key(context)))
        refuse_file("COS_REDIS_CERT_KEY", key);
    return context;
}

/* The operator believes that the connection is encrypted. */
static void refuse_idle_tls_settings(void)
{
    static const char *const names[] = { "COS_REDIS_CA", "COS_REDIS_CERT", "COS_REDIS_CERT_KEY",
                                         "COS_REDIS_TLS_NAME" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*settings_text(names[i], ""))
            report_fatal("%s is set, but COS_REDIS does not ask for TLS with rediss://", names[i]);
}

/* The values are left out of the messages, since they may hold passwords. */
void redis_settings_load(struct redis_address *address)
{
    if (!redis_parse_address(settings_text("COS_REDIS", NULL), address))
        report_fatal("COS_REDIS must be unix:PATH, of at most 107 bytes, "
                     "redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DB], or "
                     "redis[s]+sentinel://[[USER]:PASSWORD@]HOST[:PORT],.../NAME[/DB]");
    address->replicas = settings.redis_replicas;
    address->replica_timeout_ms = settings.redis_replica_timeout_ms;
    const char *name = settings_text("COS_REDIS_TLS_NAME", "");
    address->target.tls_name = *name ? name : NULL;
    if (address->wants_tls)
        address->target.tls = load_tls();
    else
        refuse_idle_tls_settings();

    const char *credentials = settings_text("COS_REDIS_SENTINEL_AUTH", "");
    for (size_t i = 0; i < address->sentinel_count; i++) {
        struct redis_address *sentinel = &address->sentinels[i];
        sentinel->target.tls = address->target.tls;
        sentinel->target.tls_name = address->target.tls_name;
        if (*credentials && !redis_parse_credentials(span_of(credentials), sentinel))
            report_fatal("COS_REDIS_SENTINEL_AUTH must be [USER]:PASSWORD");
    }
}
