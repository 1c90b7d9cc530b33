#include "actor/process/host.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/utf8.h"

enum { READ_SIZE = 64 * 1024, TEXT_MAX = 8 * 1024 };

struct buf host_out;
static struct buf main_in, answer_in;

static void write_all(int fd, const char *bytes, size_t len)
{
    while (len) {
        ssize_t written = write(fd, bytes, len);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            _exit(0);
        bytes += written;
        len -= (size_t)written;
    }
}

void host_flush(void)
{
    write_all(HOST_MAIN_FD, host_out.data, host_out.len);
    host_out.len = 0;
    if (host_out.room > 2 * (size_t)CHANNEL_WINDOW)
        buf_free(&host_out);
}

static void read_more(int fd, struct buf *in)
{
    if (!in->len && in->room > 4 * (size_t)READ_SIZE)
        buf_free(in);
    ssize_t got = read(fd, buf_reserve(in, READ_SIZE), READ_SIZE);
    if (got > 0)
        in->len += (size_t)got;
    else if (got == 0 || errno != EINTR)
        _exit(0);
}

static void read_main(int timeout_ms)
{
    struct pollfd main_socket = { .fd = HOST_MAIN_FD, .events = POLLIN };
    if (timeout_ms < 0 || poll(&main_socket, 1, timeout_ms) > 0)
        read_more(HOST_MAIN_FD, &main_in);
}

void host_trim(void)
{
    if (!main_in.len)
        buf_free(&main_in);
}

void host_poll(void)
{
    read_main(0);
}

bool host_receive(int timeout_ms, struct frame *frame)
{
    if (frame_take(&main_in, UINT32_MAX, frame) == FRAME_OK)
        return true;
    if (timeout_ms)
        read_main(timeout_ms);
    return timeout_ms && frame_take(&main_in, UINT32_MAX, frame) == FRAME_OK;
}

struct span host_answer(void)
{
    host_flush();
    struct frame frame;
    while (frame_take(&answer_in, UINT32_MAX, &frame) != FRAME_OK)
        read_more(HOST_ANSWER_FD, &answer_in);
    return frame.payload;
}

void host_log(const char *level, struct span text)
{
    size_t begun = frame_begin(&host_out, FRAME_LOG, 0);
    buf_put_item(&host_out, span_of(level));
    buf_put_item(&host_out, utf8_prefix(text, TEXT_MAX));
    frame_end(&host_out, begun);
    /* At once, because the lines before an endless loop are the ones that an author needs. */
    host_flush();
}

void host_last_words(const char *text)
{
    size_t len = utf8_prefix(span_of(text), TEXT_MAX).len;
    char header[FRAME_HEADER_SIZE] = { 0, 0, (char)(len >> 8), (char)len, FRAME_FATAL };
    write_all(HOST_ANSWER_FD, header, sizeof header);
    write_all(HOST_ANSWER_FD, text, len);
    _exit(1);
}

void host_fatal(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    host_last_words(text);
}
