#include "cosd/operator/maintenance.h"

#include <stdlib.h>

#include "backup/dump.h"
#include "backup/job.h"
#include "backup/key_check.h"
#include "backup/restore.h"
#include "backup/rotation.h"
#include "cosd/channels/port_end.h"
#include "cosd/config/settings.h"
#include "kernel/calls/method.h"
#include "rpc/json.h"

enum { MESSAGE_MAX = 4 * 1024 * 1024 };

/* A session has at most one job, which is known by its cleanup, and ends with it. */
struct session {
    void (*job)(void);
};

static bool begin(struct call *call, void (*job)(void), const json_t *gadget)
{
    struct session *session = call->self;
    struct fault fault = fault_no_gadget;
    if ((gadget && !id_valid(value_span(gadget))) || !job_begin(job, &fault)) {
        call_finish(call, &fault, NULL);
        return false;
    }
    session->job = job;
    return job_call(call_finish, call);
}

static bool resume(struct call *call, void (*job)(void))
{
    const struct session *session = call->self;
    if (session->job == job)
        return job_call(call_finish, call);
    call_finish(call, FAULT(FAULT_INVALID, "%s() has nothing to go on with.", call->method->name),
                NULL);
    return false;
}

static void api_start_backup(struct call *call, json_t *const argv[])
{
    if (begin(call, dump_cleanup, argv[0]))
        dump_start(json_string_value(argv[0]));
}

static void api_read_backup(struct call *call, json_t *const argv[])
{
    if (resume(call, dump_cleanup))
        dump_read();
}

static void api_start_restore(struct call *call, json_t *const argv[])
{
    if (begin(call, restore_cleanup, argv[1]))
        restore_start(json_string_value(argv[1]), json_is_true(argv[0]));
}

static void api_write_restore(struct call *call, json_t *const argv[])
{
    struct span bytes = { 0 };
    value_get_bytes(argv[0], &bytes);
    if (resume(call, restore_cleanup))
        restore_write(bytes);
}

static void api_check_restore(struct call *call, json_t *const argv[])
{
    if (resume(call, restore_cleanup))
        restore_check();
}

static void api_prepare_restore(struct call *call, json_t *const argv[])
{
    if (resume(call, restore_cleanup))
        restore_prepare();
}

static void api_finish_restore(struct call *call, json_t *const argv[])
{
    if (resume(call, restore_cleanup))
        restore_finish();
}

static void api_rotate_key(struct call *call, json_t *const argv[])
{
    if (begin(call, rotation_cleanup, NULL))
        rotation_run();
}

static void api_check_key(struct call *call, json_t *const argv[])
{
    key_check(call_finish, call);
}

static void session_dispose(void *self)
{
    struct session *session = self;
    if (session->job)
        job_end();
    free(session);
}

static const struct method methods[] = {
    { "startBackup", api_start_backup, .params = { OPTIONAL("gadget", &type_text) } },
    { "readBackup", .run = api_read_backup },
    { "startRestore", api_start_restore,
      .params = { REQUIRED("force", &type_boolean), OPTIONAL("gadget", &type_text) } },
    { "writeRestore", api_write_restore, .params = { REQUIRED("bytes", &type_bytes) } },
    { "checkRestore", .run = api_check_restore },
    { "prepareRestore", .run = api_prepare_restore },
    { "finishRestore", .run = api_finish_restore },
    { "rotateKey", .run = api_rotate_key },
    { "checkKey", .run = api_check_key },
    { 0 },
};

static void end_requests(void)
{
    requests_abort(CLOSE_RESTART, "A backup is being restored.");
}

void maintenance_open(void)
{
    jobs_open(&settings.redis, end_requests);
}

void serve_maintenance(struct request *request)
{
    static const struct interface interface = { "Maintenance", methods, NULL, session_dispose };
    static const struct rpc_limits limits = { .message = MESSAGE_MAX,
                                              .depth = 16,
                                              .exports = 64,
                                              .calls = 16,
                                              .memory = (size_t)4 * MESSAGE_MAX,
                                              .map_work = MESSAGE_MAX };
    struct port_end_config config = { .main = interface_serve_actor(
                                          &interface, xcalloc(1, sizeof(struct session)), 1),
                                      .limits = &limits };
    request->maintains = true;
    request_join(request, port_end_new(&config, NULL), limits.message);
    cap_unref(config.main);
}
