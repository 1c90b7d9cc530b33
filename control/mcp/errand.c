#include "mcp/errand.h"

#include <stdlib.h>

#include "kernel/api/interfaces.h"
#include "kernel/calls/convert.h"
#include "kernel/calls/remote.h"
#include "rpc/json.h"

enum { RESULT_VALUES_MAX = 100 * 1000 };

static void errand_release(void *arg)
{
    struct errand *errand = arg;
    cap_unref(errand->api);
    cap_unref(errand->context);
    cap_unref(errand->gadget);
    buf_free(&errand->text);
}

struct errand *errand_new(struct principal *who, json_t *args, errand_cb *done, void *arg)
{
    struct cap *public = interface_serve(&public_api, who);
    struct cap *api = remote_send(public, "authenticate", json_array());
    cap_unref(public);
    struct errand *errand = errand_op_new(sizeof *errand, done, arg);
    errand->api = api;
    errand->context = remote_send(api, "getAgentContext", json_array());
    errand->args = pool_share(errand->pool, args);
    errand->kept = pool_take(errand->pool, json_object());
    pool_on_free(errand->pool, errand_release, errand);
    return errand;
}

static void errand_end(struct errand *errand, bool failed)
{
    errand_op_finish(errand, NULL,
                     POOL_NEW(errand->pool, struct errand_report, failed, buf_span(&errand->text)));
}

void errand_finish(struct errand *errand)
{
    errand_end(errand, false);
}

void errand_fail(struct errand *errand, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = xvasprintf(format, args);
    va_end(args);
    buf_put_text(&errand->text, message);
    free(message);
    errand_end(errand, true);
}

static void call_rejected(struct errand *errand, const struct payload *error)
{
    char *code = value_error_code(error), *message = payload_message(error);
    if (!code || !errand->recover || !errand->recover(errand, code))
        errand_fail(errand, "%s", message);
    free(code);
    free(message);
}

static void call_decoded(void *arg, json_t *value, const char *problem)
{
    struct errand *errand = arg;
    if (value)
        errand->next(errand, value);
    else
        errand_fail(errand, "The answer cannot be read: %s.", problem);
}

static void call_settled(void *errand, struct cap *promise)
{
    if (promise->state == CAP_REJECTED)
        call_rejected(errand, promise->value);
    else
        convert_payload(promise->value, RESULT_VALUES_MAX, call_decoded, errand);
}

/* The kernel bounds each of its waits, so there is no deadline here. */
void errand_call(struct errand *errand, struct cap *target, const char *method, json_t *args,
                 errand_step *next)
{
    errand->next = next;
    remote_ask(target, method, args ? args : json_array(), call_settled, errand);
}

struct cap *errand_gadget(struct errand *errand)
{
    if (!errand->gadget)
        errand->gadget =
            remote_send(errand->api, "openGadget", json_pack("[O?]", errand_arg(errand, "gadget")));
    return errand->gadget;
}

json_t *errand_arg(const struct errand *errand, const char *name)
{
    json_t *value = json_object_get(errand->args, name);
    return json_is_null(value) ? NULL : value;
}

void errand_put_record(struct errand *errand, const json_t *record, const char *const *names)
{
    json_t *shown = json_object();
    for (; *names; names++) {
        const json_t *member = json_object_get(record, *names);
        if (member && !json_is_null(member))
            json_object_set_new(shown, *names, value_plain(member));
    }
    char *line = json_dumps(shown, JSON_COMPACT);
    buf_printf(&errand->text, "%s\n", line);
    free(line);
    json_decref(shown);
}

void errand_put_list(struct errand *errand, const char *heading, const json_t *list,
                     const char *const *names)
{
    size_t count = json_array_size(list), shown = 0;
    buf_printf(&errand->text, "%s%s:%s\n", errand->text.len ? "\n" : "", heading,
               count ? "" : " none.");
    while (shown < count && errand->text.len < ERRAND_TEXT_MAX)
        errand_put_record(errand, json_array_get(list, shown++), names);
    if (shown < count)
        buf_printf(&errand->text, "[%zu more are left out.]\n", count - shown);
}
