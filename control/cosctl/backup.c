/* backup, restore and rotate-key: docs/backup.md. cosd knows the records; the gzip is ours. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

enum { PART_SIZE = 128 * 1024, PROGRESS_EVERY_S = 2 };

static char *partial; /* the file that is being written, until it has its name */

static long long number(const json_t *record, const char *name)
{
    return (long long)json_number_value(json_object_get(record, name));
}

static const char *plural(long long count)
{
    return count == 1 ? "" : "s";
}

/* Shows the first at once. */
static void show_progress(const char *verb, long long done, long long total, const char *unit)
{
    static time_t shown;
    if (time(NULL) - shown < PROGRESS_EVERY_S)
        return;
    shown = time(NULL);
    (void)fprintf(stderr, "%s %lld of %lld %s\n", verb, done, total, unit);
}

static struct cap *open_maintenance(const struct invocation *invocation)
{
    return client_open("/maintenance", invocation->options[OPTION_AS]);
}

static const char *gadget_of(const struct invocation *invocation)
{
    return invocation->count > 1 ? invocation->args[1] : NULL;
}

static void remove_partial(void)
{
    if (partial)
        unlink(partial);
}

static void give_up(void)
{
    remove_partial();
    warn("the backup was cut short, and %s", partial ? "is not kept" : "cannot be restored");
}

static void stop_by_signal(int signal_number)
{
    remove_partial();
    _exit(128 + signal_number);
}

static _Noreturn void fail_on(const char *verb, const char *path)
{
    fail(EXIT_REFUSED, "cannot %s %s: %s", verb, path, strerror(errno));
}

/* An earlier backup of that name stays until this one is whole. */
static int create_partial(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        fail(EXIT_REFUSED, "%s is not a regular file; - names standard output", path);
    char *name = xasprintf("%s.partial-XXXXXX", path);
    int fd = mkostemp(name, O_CLOEXEC);
    if (fd < 0)
        fail_on("write", path);
    partial = name;
    (void)signal(SIGINT, stop_by_signal);
    (void)signal(SIGTERM, stop_by_signal);
    return fd;
}

static void keep_partial(int fd, const char *path)
{
    if (fsync(fd) != 0 || close(fd) != 0 || rename(partial, path) != 0)
        fail_on("write", path);
    char *name = partial;
    partial = NULL;
    before_failing = NULL;
    int folder = open(dirname(name), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 && (fsync(folder) != 0 || close(folder) != 0))
        fail_on("write", path);
    free(name);
}

void command_backup(const struct invocation *invocation)
{
    const char *path = invocation->args[0];
    bool piped = strcmp(path, "-") == 0;
    if (piped && isatty(STDOUT_FILENO))
        fail(EXIT_USAGE, "a backup is not for a terminal; name a file, or redirect the output");
    struct cap *cosd = open_maintenance(invocation);
    json_decref(client_exchange(cosd, "startBackup", json_pack("[s?]", gadget_of(invocation))));
    int fd = piped ? STDOUT_FILENO : create_partial(path);
    before_failing = give_up;
    gzFile file = gzdopen(dup(fd), "wb1");
    long long gadgets = 0, users = 0;
    for (bool finished = false; !finished;) {
        json_t *part = client_exchange(cosd, "readBackup", json_array());
        struct span bytes = { 0 };
        value_get_bytes(json_object_get(part, "bytes"), &bytes);
        if (!file || gzfwrite(bytes.data, 1, bytes.len, file) != bytes.len)
            fail_on("write", path);
        gadgets = number(part, "gadgets");
        users = number(part, "users");
        finished = json_is_true(json_object_get(part, "finished"));
        show_progress("read", gadgets, number(part, "total"), "gadgets");
        json_decref(part);
    }
    /* Standard output may be a file too, whose disk is found to be full only now. */
    if (gzclose(file) != Z_OK || (piped && fsync(fd) != 0 && errno != EINVAL && errno != EROFS))
        fail_on("write", path);
    if (!piped)
        keep_partial(fd, path);
    json_t *result =
        json_pack("{sIsI}", "gadgets", (json_int_t)gadgets, "users", (json_int_t)users);
    if (!piped && invocation->options[OPTION_JSON])
        print_value(result, true);
    json_decref(result);
    (void)fprintf(stderr, "The backup is whole: %lld gadget%s and %lld user%s.\n", gadgets,
                  plural(gadgets), users, plural(users));
}

static void send_file(struct cap *cosd, int fd, const char *path, const char *verb)
{
    off_t size = lseek(fd, 0, SEEK_END);
    gzFile file = lseek(fd, 0, SEEK_SET) == 0 ? gzdopen(dup(fd), "rb") : NULL;
    if (!file)
        fail_on("read", path);
    char *part = xmalloc(PART_SIZE);
    for (int got; (got = gzread(file, part, PART_SIZE)) > 0;) {
        json_t *bytes = value_bytes((struct span){ part, (size_t)got });
        json_decref(client_exchange(cosd, "writeRestore", json_pack("[o]", bytes)));
        show_progress(verb, gzoffset(file) >> 10, size >> 10, "KiB");
    }
    free(part);
    int error;
    gzerror(file, &error);
    if (error == Z_ERRNO)
        fail_on("read", path);
    gzclose(file);
    if (error != Z_OK)
        fail(EXIT_REFUSED, "The backup is %s.", error == Z_BUF_ERROR ? "truncated" : "damaged");
}

long long warn_of_wrong_key(struct cap *maintenance)
{
    json_t *finding = client_call(maintenance, "checkKey", json_array());
    const char *message, *fix;
    if (json_unpack(finding, "{ssss}", "message", &message, "fix", &fix) == 0)
        warn("%s\n%s", message, fix);
    long long count = number(finding, "unreadable");
    json_decref(finding);
    return count;
}

static void print_restored(const json_t *result)
{
    long long gadgets = number(result, "gadgets");
    (void)fprintf(stderr, "The backup is restored: %lld gadget%s.\n", gadgets, plural(gadgets));
    if (number(result, "actions"))
        warn("open actions that are now unknown, for their people to retry or reject: %lld",
             number(result, "actions"));
    if (number(result, "rules"))
        warn("rules that were turned off: %lld", number(result, "rules"));
}

void command_restore(const struct invocation *invocation)
{
    const char *path = invocation->args[0];
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) != 0)
        fail_on("read", path);
    if (!S_ISREG(status.st_mode))
        fail(EXIT_REFUSED, "%s must be a regular file, since it is read twice", path);
    struct cap *cosd = open_maintenance(invocation);
    bool force = invocation->options[OPTION_FORCE];
    json_decref(
        client_exchange(cosd, "startRestore", json_pack("[bs?]", force, gadget_of(invocation))));
    send_file(cosd, fd, path, "checked");
    json_t *checked = client_exchange(cosd, "checkRestore", json_array());
    bool everything = !json_object_get(checked, "gadget");
    json_decref(checked);
    json_decref(client_exchange(cosd, "prepareRestore", json_array()));
    send_file(cosd, fd, path, "restored");
    close(fd);
    json_t *result = client_call(cosd, "finishRestore", json_array());
    print_restored(result);
    json_object_set_new(result, "unreadable",
                        json_integer(everything ? warn_of_wrong_key(cosd) : 0));
    if (invocation->options[OPTION_JSON])
        print_value(result, true);
    json_decref(result);
}

void command_rotate_key(const struct invocation *invocation)
{
    json_t *result = client_call(open_maintenance(invocation), "rotateKey", json_array());
    long long busy = number(result, "busy"), unreadable = number(result, "unreadable");
    struct buf line = { 0 };
    if (invocation->options[OPTION_JSON])
        put_json(&line, result, false);
    else
        buf_printf(&line, "%lld resealed, %lld current, %lld busy, %lld unreadable",
                   number(result, "resealed"), number(result, "current"), busy, unreadable);
    print_line(&line);
    json_decref(result);
    if (busy)
        fail(EXIT_REFUSED, "some accounts were being refreshed; run it again");
    if (unreadable)
        fail(EXIT_REFUSED, "some accounts open with neither COS_SECRET_KEY nor "
                           "COS_SECRET_KEY_FALLBACK; supply their key, or reconnect them");
}
