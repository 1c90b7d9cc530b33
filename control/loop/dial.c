#include "loop/dial.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/un.h>
#include <unistd.h>

#include "loop/tls.h"

void dial_cancel(struct dial *dial)
{
    task_cancel(&dial->start);
    if (dial->poll) {
        loop_free_handle(dial->poll);
        close(SSL_get_fd(dial->ssl));
        SSL_free(dial->ssl);
    }
    if (dial->lookup)
        dial->lookup->data = NULL;
    dial->lookup = NULL;
    dial->poll = NULL;
    dial->ssl = NULL;
}

static void dial_fail(struct dial *dial, const char *problem)
{
    dial_cancel(dial);
    dial->done(dial->arg, problem, -1, NULL);
}

static const char *expected_name(const struct dial_target *target)
{
    return target->tls_name ? target->tls_name : target->host;
}

static char *handshake_problem(const struct dial *dial, int error)
{
    long verdict = SSL_get_verify_result(dial->ssl);
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    if (verdict != X509_V_OK)
        return xasprintf("its certificate is not trusted for %s: %s", expected_name(dial->target),
                         X509_verify_cert_error_string(verdict));
    if (reason)
        return xasprintf("the TLS handshake failed: %s", reason);
    return xstrdup(error ? strerror(error) : "it closed the connection in the TLS handshake");
}

static void handshake_step(uv_poll_t *poll, int status, int events)
{
    struct dial *dial = poll->data;
    ERR_clear_error();
    errno = 0;
    int result = SSL_connect(dial->ssl), system_error = errno;
    int error = SSL_get_error(dial->ssl, result);
    if (result == 1) {
        int fd = SSL_get_fd(dial->ssl);
        struct conn_layer layer = tls_layer(dial->ssl);
        loop_free_handle(poll);
        dial->poll = NULL;
        dial->ssl = NULL;
        dial->done(dial->arg, NULL, fd, &layer);
    } else if (status >= 0 && (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)) {
        uv_poll_start(poll, error == SSL_ERROR_WANT_READ ? UV_READABLE : UV_WRITABLE,
                      handshake_step);
    } else {
        char *problem = handshake_problem(dial, system_error);
        ERR_clear_error();
        dial_fail(dial, problem);
        free(problem);
    }
}

static bool expect_name(SSL *ssl, const char *name)
{
    SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name) ||
           (SSL_set1_host(ssl, name) && SSL_set_tlsext_host_name(ssl, name));
}

static void handshake_start(struct dial *dial, int fd)
{
    SSL *ssl = SSL_new(dial->target->tls);
    uv_poll_t *poll = xmalloc(sizeof *poll);
    if (!ssl || !SSL_set_fd(ssl, fd) || !expect_name(ssl, expected_name(dial->target)) ||
        uv_poll_init(uv_default_loop(), poll, fd) != 0) {
        SSL_free(ssl);
        free(poll);
        close(fd);
        dial_fail(dial, "TLS could not be set up");
        return;
    }
    dial->ssl = ssl;
    dial->poll = poll;
    poll->data = dial;
    uv_poll_start(poll, UV_WRITABLE, handshake_step);
}

static void dial_connect(struct dial *dial, const struct sockaddr *to, socklen_t len)
{
    int fd = socket(to->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || (connect(fd, to, len) != 0 && errno != EINPROGRESS)) {
        int error = errno;
        if (fd >= 0)
            close(fd);
        dial_fail(dial, strerror(error));
        return;
    }
    if (to->sa_family != AF_UNIX)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    if (dial->target->tls)
        handshake_start(dial, fd);
    else
        dial->done(dial->arg, NULL, fd, &(struct conn_layer){ 0 });
}

static void dial_resolved(uv_getaddrinfo_t *lookup, int status, struct addrinfo *found)
{
    struct dial *dial = lookup->data;
    if (dial && status != 0) {
        dial_fail(dial, uv_strerror(status));
    } else if (dial) {
        dial->lookup = NULL;
        unsigned count = 1;
        for (const struct addrinfo *at = found->ai_next; at; at = at->ai_next)
            count++;
        const struct addrinfo *chosen = found;
        for (unsigned skip = dial->target->failures % count; skip && chosen->ai_next; skip--)
            chosen = chosen->ai_next;
        dial_connect(dial, chosen->ai_addr, chosen->ai_addrlen);
    }
    uv_freeaddrinfo(found);
    free(lookup);
}

static void dial_begin(void *arg)
{
    struct dial *dial = arg;
    const struct dial_target *target = dial->target;
    if (target->path) {
        struct sockaddr_un to = { .sun_family = AF_UNIX };
        memcpy(to.sun_path, target->path, strnlen(target->path, sizeof to.sun_path - 1));
        dial_connect(dial, (const struct sockaddr *)&to, sizeof to);
        return;
    }
    dial->lookup = xmalloc(sizeof *dial->lookup);
    dial->lookup->data = dial;
    int status = uv_getaddrinfo(uv_default_loop(), dial->lookup, dial_resolved, target->host,
                                target->port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM });
    if (status != 0)
        dial_resolved(dial->lookup, status, NULL);
}

void dial_start(struct dial *dial, const struct dial_target *target, dial_cb *done, void *arg)
{
    *dial = (struct dial){ .target = target, .done = done, .arg = arg };
    task_defer(&dial->start, dial_begin, dial);
}
