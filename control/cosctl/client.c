#include "cosctl/client.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cosctl/output.h"
#include "rpc/port.h"
#include "rpc/wire.h"

enum {
    CHANNEL = 1,
    OPEN_TIMEOUT_S = 70,
    READ_SIZE = 256 * 1024,
    RESULT_VALUES_MAX = 20 * 1000 * 1000,
    HTTP_SWITCHING_PROTOCOLS = 101,
    HTTP_OK = 200,
    HTTP_UNAVAILABLE = 503,
};

static struct {
    int fd;
    struct buf in, out;
    struct port *port;
    struct rpc_limits limits;
    struct payload *held; /* its slots own the stubs and promises that we have handed out */
} client = { .fd = -1 };

/* This program is PREFIX/bin/cosctl, and in a checkout PREFIX is build. Gives PREFIX/`name`. */
static char *below_prefix(const char *name)
{
    char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path))
        fail(EXIT_UNREACHABLE, "cannot find my own executable; is /proc mounted?");
    for (int i = 0; i < 2; i++) {
        char *slash = strrchr(path, '/');
        if (slash)
            *slash = '\0';
    }
    return xasprintf("%s/%s", path, name);
}

static bool is_installed(void)
{
    char *daemon = below_prefix("libexec/cos/cosd");
    bool found = access(daemon, F_OK) == 0;
    free(daemon);
    return found;
}

/* The defaults are those of the systemd unit and of `make run`. */
static char *data_folder(void)
{
    const char *setting = getenv("COS_DATA");
    if (setting && *setting)
        return xstrdup(setting);
    return is_installed() ? xstrdup("/var/lib/cos") : below_prefix("data");
}

static _Noreturn void fail_to_connect(const char *folder)
{
    int error = errno;
    if (error == ENOENT || error == ECONNREFUSED)
        fail(EXIT_UNREACHABLE,
             "no cosd is running in %s. Start it with %s, or set COS_DATA to its folder.", folder,
             is_installed() ? "`systemctl start cosd` (`journalctl -u cosd` says why it stopped)"
                            : "`make run`");
    fail(EXIT_UNREACHABLE, "cannot open %s/cosctl.sock: %s%s", folder, strerror(error),
         error == EACCES ? ". Run cosctl as root, or as the user that runs cosd." : "");
}

static void connect_to_cosd(void)
{
    char *folder = data_folder();
    /* The folder's own path may be longer than a socket's address can be. */
    int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd < 0)
        fail_to_connect(folder);
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/cosctl.sock", folder_fd);

    struct timeval timeout = { .tv_sec = OPEN_TIMEOUT_S };
    client.fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (client.fd < 0 || setsockopt(client.fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) ||
        connect(client.fd, (struct sockaddr *)&address, sizeof address))
        fail_to_connect(folder);
    close(folder_fd);
    free(folder);
}

/* Waits until something can be written or read, and does it. */
static void transfer(int timeout_ms)
{
    struct pollfd ready = { client.fd, POLLIN | (client.out.len ? POLLOUT : 0), 0 };
    if (poll(&ready, 1, timeout_ms) == 0)
        fail(EXIT_UNREACHABLE, "cosd has not answered in %d s", OPEN_TIMEOUT_S);
    if (ready.revents & POLLOUT) {
        /* If this fails, the read below gets cosd's last words and then the error. */
        ssize_t sent =
            send(client.fd, client.out.data, client.out.len, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent > 0)
            buf_consume(&client.out, (size_t)sent);
    }
    ssize_t got = recv(client.fd, buf_reserve(&client.in, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
    if (got > 0)
        client.in.len += (size_t)got;
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        fail(EXIT_UNREACHABLE, "lost the connection to cosd%s",
             client.port ? "; what was asked may or may not have been done" : "");
}

static struct frame next_frame(int timeout_ms)
{
    struct frame frame;
    enum frame_status status;
    while ((status = frame_take(&client.in, LINK_FRAME_MAX, &frame)) == FRAME_MORE)
        transfer(timeout_ms);
    if (status == FRAME_BAD)
        fail(EXIT_UNREACHABLE, "what answers on cosctl.sock does not speak cosd's protocol");
    if (frame.type == FRAME_PING)
        frame_put(&client.out, FRAME_PONG, 0, frame.payload);
    return frame;
}

static void send_opening(const char *path, const char *user, bool upgrade)
{
    size_t begun = frame_begin(&client.out, FRAME_HELLO, 0);
    field_put_number(&client.out, "min", LINK_VERSION);
    field_put_number(&client.out, "max", LINK_VERSION);
    frame_end(&client.out, begun);

    begun = frame_begin(&client.out, FRAME_OPEN, CHANNEL);
    field_put(&client.out, "method", SPAN("GET"));
    field_put(&client.out, "path", span_of(path));
    if (upgrade) {
        field_put(&client.out, "upgrade", SPAN(""));
        field_put(&client.out, "collections", SPAN(""));
    }
    if (user)
        field_put(&client.out, "as", span_of(user));
    frame_end(&client.out, begun);
    if (client.out.len > LINK_FRAME_MAX)
        fail(EXIT_USAGE, "the id or the user's name is too long");
}

/* Returns the fields of a REPLY that accepts the request. */
static struct span await_acceptance(void)
{
    for (;;) {
        struct frame frame = next_frame(OPEN_TIMEOUT_S * 1000);
        struct span why = SPAN("cosd refused the request");
        uint64_t status = 0;
        if (frame.type == FRAME_HELLO && field_find(frame.payload, "error", &why))
            fail(EXIT_UNREACHABLE, "%.*s", SPAN_ARGS(why));
        if (frame.type != FRAME_REPLY && frame.type != FRAME_CLOSE)
            continue;
        field_find_number(frame.payload, "status", &status);
        if (status == HTTP_SWITCHING_PROTOCOLS || status == HTTP_OK)
            return frame.payload;
        field_find(frame.payload, "message", &why);
        fail(status == HTTP_UNAVAILABLE ? EXIT_UNREACHABLE : EXIT_REFUSED, "%.*s", SPAN_ARGS(why));
    }
}

static struct cap *hold(struct cap *cap)
{
    payload_put_cap(client.held, cap);
    return cap;
}

/* await() flushes before each wait anyway. */
static void ignore_wake(void *arg)
{
}

struct cap *client_open(const char *path, const char *user)
{
    send_opening(path, user, true);
    connect_to_cosd();
    uint64_t message_max;
    if (!field_find_number(await_acceptance(), "max-message", &message_max))
        fail(EXIT_UNREACHABLE, "cosd did not say how large a message may be");
    client.limits = (struct rpc_limits){
        .message = message_max,
        .depth = 1000,
        .exports = 100000,
        .calls = 1000,
        .memory = 4 * message_max,
        .map_work = message_max,
    };
    client.port = port_new(&(struct port_config){
        .channel = CHANNEL, .limits = &client.limits, .wake = ignore_wake, .collections = true });
    client.held = payload_new();
    return hold(port_remote(client.port));
}

void client_download(const char *path, const char *user, FILE *file)
{
    send_opening(path, user, false);
    connect_to_cosd();
    await_acceptance();
    for (struct frame frame = { 0 }; frame.type != FRAME_MESSAGE;) {
        frame = next_frame(-1);
        struct span bytes = frame.payload;
        if (frame.type == FRAME_CLOSE && span_take_u16(&bytes, &(uint16_t){ 0 }))
            fail(EXIT_REFUSED, "the download broke off: %.*s", SPAN_ARGS(bytes));
        if (frame.type != FRAME_PART && frame.type != FRAME_MESSAGE)
            continue;
        if (fwrite(bytes.data, 1, bytes.len, file) != bytes.len || fflush(file))
            fail(EXIT_REFUSED, "cannot write the download: %s", strerror(errno));
        frame_put_credit(&client.out, CHANNEL, (uint32_t)frame_cost(bytes));
    }
}

struct cap *client_open_api(const char *user)
{
    return client_send(client_open("/api", user), "authenticate", json_array());
}

size_t client_message_max(void)
{
    return client.limits.message;
}

struct cap *client_send(struct cap *target, const char *method, json_t *args)
{
    if (!args)
        fail(EXIT_USAGE, "an argument is not UTF-8 text");
    struct buf path = { 0 };
    buf_put_char(&path, '[');
    wire_put_string(&path, span_of(method));
    buf_put_char(&path, ']');
    struct payload *payload = value_to_payload(args);
    struct cap *promise = hold(cap_call(target, buf_span(&path), payload));
    payload_unref(payload);
    json_decref(args);
    buf_free(&path);
    return promise;
}

static void ignore_result(void *arg, struct cap *promise)
{
}

static void await(struct cap *promise)
{
    cap_await(promise, ignore_result, NULL);
    for (;;) {
        while (port_step(client.port) || cap_run())
            continue;
        if (promise->state != CAP_LIVE)
            return;
        port_flush(client.port, &client.out);
        if (port_step(client.port) || cap_run())
            continue;
        struct frame frame = next_frame(-1);
        if (frame.channel == CHANNEL && frame.type >= FRAME_PART && frame.type <= FRAME_CLOSE)
            port_input(client.port, &frame);
    }
}

static json_t *call_for_value(struct cap *target, const char *method, json_t *args)
{
    struct cap *promise = client_send(target, method, args);
    await(promise);
    if (promise->state == CAP_REJECTED) {
        const char *code = value_error_code(promise->value);
        fail(code && !strcmp(code, "unavailable") ? EXIT_UNREACHABLE : EXIT_REFUSED, "%s",
             payload_message(promise->value));
    }
    const char *problem;
    json_t *value = value_from_payload(promise->value, RESULT_VALUES_MAX, &problem);
    if (!value)
        fail(EXIT_REFUSED, "cannot read the result: %s", problem);
    return value;
}

json_t *client_exchange(struct cap *target, const char *method, json_t *args)
{
    struct payload *held = client.held;
    client.held = payload_new();
    json_t *value = call_for_value(target, method, args);
    payload_unref(client.held);
    client.held = held;
    return value;
}

json_t *client_call(struct cap *target, const char *method, json_t *args)
{
    json_t *value = call_for_value(target, method, args);
    json_t *plain = value_plain(value);
    json_decref(value);
    return plain;
}

json_t *client_list(struct cap *target, const char *method, json_t *options, const char *name)
{
    json_t *items = json_array();
    do {
        json_t *page = client_call(target, method, json_pack("[O*]", options));
        json_array_extend(items, json_object_get(page, name));
        json_object_set(options, "cursor", json_object_get(page, "cursor"));
        json_decref(page);
    } while (json_is_string(json_object_get(options, "cursor")));
    json_decref(options);
    return items;
}

void client_close(void)
{
    if (!client.port)
        return;
    payload_unref(client.held);
    port_free(client.port);
    cap_run();
    close(client.fd);
    buf_free(&client.in);
    buf_free(&client.out);
    client.port = NULL;
}
