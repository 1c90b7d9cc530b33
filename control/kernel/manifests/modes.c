#include "kernel/manifests/modes.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "kernel/core/kernel.h"
#include "op/op.h"
#include "store/admin/config.h"

enum { POLL_MS = 1000, RETRY_MS = 100 };

const char *const mode_names[] = { "disabled", "optional", "enabled" };

static json_t *known;

enum gatekeeper_mode mode_in(const json_t *config, const struct gatekeeper *gatekeeper)
{
    char *key = xasprintf(MODE_PREFIX "%s", gatekeeper->name);
    const char *mode = record_string(config, key);
    free(key);
    /* Its file may have been replaced since by one that needs a sign-in. */
    if (strcmp(mode, mode_names[MODE_ENABLED]) == 0)
        return gatekeeper->sign_in == SIGN_IN_REQUIRED ? MODE_OPTIONAL : MODE_ENABLED;
    return !*mode || strcmp(mode, mode_names[MODE_OPTIONAL]) == 0 ? MODE_OPTIONAL : MODE_DISABLED;
}

enum gatekeeper_mode mode_of(const struct gatekeeper *gatekeeper)
{
    return known ? mode_in(known, gatekeeper) : MODE_DISABLED;
}

bool naming_allowed_in(const json_t *config)
{
    return !*record_string(config, NAMED_READERS);
}

bool naming_allowed(void)
{
    return known && naming_allowed_in(known);
}

const struct fault *mode_check(const struct gatekeeper *gatekeeper, struct fault *fault)
{
    if (mode_of(gatekeeper) != MODE_DISABLED)
        return NULL;
    if (!known)
        return fault_set(fault, FAULT_UNAVAILABLE,
                         "The admins' configuration has not been read yet.");
    return fault_set(fault, FAULT_DENIED, "An admin has disabled the gatekeeper %s.",
                     gatekeeper->name);
}

const struct gatekeeper *gatekeeper_offered(struct span name, struct fault *fault)
{
    const struct gatekeeper *gatekeeper = gatekeeper_find(name);
    if (!gatekeeper)
        fault_set(fault, FAULT_NOT_FOUND, "There is no gatekeeper called \"%.*s\".",
                  SPAN_ARGS(utf8_prefix(name, 2 * GATEKEEPER_NAME_MAX)));
    return gatekeeper && !mode_check(gatekeeper, fault) ? gatekeeper : NULL;
}

void modes_know(json_t *config)
{
    json_decref(known);
    known = json_incref(config);
}

static void refresh_got_config(void *op, const struct fault *fault, json_t *config)
{
    if (config && !json_equal(config, known)) {
        modes_know(config);
        const struct gatekeeper *gatekeeper;
        struct fault why;
        for (size_t i = 0; (gatekeeper = gatekeeper_at(i)); i++)
            if (mode_check(gatekeeper, &why))
                kernel.gatekeepers_stop(BY_GATEKEEPER, gatekeeper->name, why.message);
    }
    value_op_finish(op, fault, config);
}

void modes_refresh(value_cb *done, void *arg)
{
    store_get_config(refresh_got_config, value_op_new(sizeof(struct op), done, arg));
}

static void poll_again(void *arg)
{
    modes_watch();
}

static void polled(void *arg, const struct fault *fault, json_t *config)
{
    static struct timer next;
    timer_start(&next, fault ? RETRY_MS : POLL_MS, poll_again, NULL);
}

void modes_watch(void)
{
    modes_refresh(polled, NULL);
}
