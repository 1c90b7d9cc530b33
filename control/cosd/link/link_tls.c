#include "cosd/link/link_tls.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include "base/protocol.h"
#include "cosd/link/link.h"
#include "loop/report.h"
#include "loop/tls.h"

enum {
    HANDSHAKES_MAX = 256,
    HANDSHAKE_WAIT_MS = 10 * 1000,
    COMPLAINT_PAUSE_MS = 60 * 1000,
    PROBE_SECONDS = 10,
    PEER_SILENCE_MS = 60 * 1000,
};

struct handshake {
    struct list link;
    int fd;
    SSL *ssl;
    uv_poll_t *poll;
    struct timer deadline;
};

static SSL_CTX *context;
static unsigned char psk[SHA256_DIGEST_LENGTH];
static struct list handshakes = LIST_OF(handshakes); /* the oldest first */
static size_t handshake_count;

static void read_key(const char *path)
{
    unsigned char text[LINK_KEY_FILE_MAX + 1];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, text, sizeof text);
    if (got < 0)
        report_fatal("cannot read COS_LINK_KEY_FILE, '%s': %s", path, strerror(errno));
    close(fd);
    size_t len = 0;
    for (ssize_t i = 0; i < got; i++)
        if (text[i] > ' ')
            text[len++] = text[i];
    if (len < LINK_KEY_MIN || got > LINK_KEY_FILE_MAX)
        report_fatal("COS_LINK_KEY_FILE must hold %d to %d random characters; "
                     "`openssl rand -hex 32` makes a key",
                     LINK_KEY_MIN, LINK_KEY_FILE_MAX);
    SHA256(text, len, psk);
    explicit_bzero(text, sizeof text);
}

static unsigned find_key(SSL *ssl, const char *identity, unsigned char *key, unsigned max)
{
    if (!identity || strcmp(identity, LINK_TLS_IDENTITY) != 0 || max < sizeof psk)
        return 0;
    memcpy(key, psk, sizeof psk);
    return sizeof psk;
}

static unsigned offer_key(SSL *ssl, const char *hint, char *identity, unsigned identity_max,
                          unsigned char *key, unsigned max)
{
    snprintf(identity, identity_max, "%s", LINK_TLS_IDENTITY);
    return find_key(ssl, identity, key, max);
}

/* With no certificate and no tickets, the key is the only way through a handshake. */
void link_tls_load(const char *key_file)
{
    read_key(key_file);
    context = SSL_CTX_new(TLS_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(context, LINK_TLS_SUITE) || !SSL_CTX_set_num_tickets(context, 0))
        report_fatal("cannot set up TLS 1.3 for the link");
    SSL_CTX_set_psk_server_callback(context, find_key);
    SSL_CTX_set_psk_client_callback(context, offer_key);
    tls_prepare(context);
}

SSL_CTX *link_tls_context(void)
{
    return context;
}

static void handshake_free(struct handshake *handshake)
{
    list_remove(&handshake->link);
    handshake_count--;
    timer_stop(&handshake->deadline);
    loop_free_handle(handshake->poll);
    free(handshake);
}

static void handshake_drop(void *arg)
{
    struct handshake *handshake = arg;
    int fd = handshake->fd;
    SSL_free(handshake->ssl);
    handshake_free(handshake);
    close(fd);
}

/* Anybody who reaches the port can cause this. */
static void complain(const char *reason)
{
    static uint64_t quiet_until;
    if (uv_now(uv_default_loop()) < quiet_until)
        return;
    quiet_until = uv_now(uv_default_loop()) + COMPLAINT_PAUSE_MS;
    report("refused a link whose TLS handshake failed (%s); is cos_link_key the same key?", reason);
}

static void handshake_step(uv_poll_t *poll, int status, int events)
{
    struct handshake *handshake = poll->data;
    ERR_clear_error();
    int result = SSL_accept(handshake->ssl);
    int error = SSL_get_error(handshake->ssl, result);
    if (result == 1) {
        int fd = handshake->fd;
        struct conn_layer layer = tls_layer(handshake->ssl);
        handshake_free(handshake);
        link_accept_secured(fd, &layer);
    } else if (status >= 0 && (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)) {
        uv_poll_start(poll, error == SSL_ERROR_WANT_READ ? UV_READABLE : UV_WRITABLE,
                      handshake_step);
    } else {
        /* A health check that only connects gives no reason. */
        const char *reason = ERR_reason_error_string(ERR_peek_error());
        if (reason)
            complain(reason);
        ERR_clear_error();
        handshake_drop(handshake);
    }
}

/* A machine that vanishes closes nothing, and its sessions would stay for ever. */
static void tune_socket(int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){ PROBE_SECONDS }, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){ PROBE_SECONDS }, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){ PEER_SILENCE_MS }, sizeof(int));
}

void link_tls_accept(int fd)
{
    /* The oldest gives way, so that idle strangers cannot keep nginx out. */
    if (handshake_count == HANDSHAKES_MAX)
        handshake_drop(CONTAINER_OF(handshakes.next, struct handshake, link));
    SSL *ssl = SSL_new(context);
    uv_poll_t *poll = xmalloc(sizeof *poll);
    if (!ssl || !SSL_set_fd(ssl, fd) || uv_poll_init(uv_default_loop(), poll, fd) != 0) {
        SSL_free(ssl);
        free(poll);
        close(fd);
        return;
    }
    tune_socket(fd);
    struct handshake *handshake = xmalloc(sizeof *handshake);
    *handshake = (struct handshake){ .fd = fd, .ssl = ssl, .poll = poll };
    poll->data = handshake;
    list_append(&handshakes, &handshake->link);
    handshake_count++;
    timer_start(&handshake->deadline, HANDSHAKE_WAIT_MS, handshake_drop, handshake);
    uv_poll_start(poll, UV_READABLE, handshake_step);
}
