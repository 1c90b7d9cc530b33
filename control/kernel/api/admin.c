/* AdminApi: branding, agents' instructions and gatekeepers' modes. */
#include <stdlib.h>

#include "kernel/api/handlers.h"
#include "kernel/api/interfaces.h"
#include "kernel/core/audit.h"
#include "kernel/core/text.h"
#include "kernel/manifests/modes.h"
#include "rpc/json.h"
#include "store/admin/config.h"
#include "store/nodes/changes.h"
#include "store/nodes/recall.h"

enum { BRAND_NAME_MAX = 80, LOGO_MAX = 128 * 1024, INSTRUCTIONS_MAX = 32 * 1024 };

/* ---- Reading the configuration ---- */

static json_t *branding_of(const json_t *config)
{
    const char *name = record_string(config, "name");
    return json_pack("{sssO?sO?}", "name", *name ? name : "ngx_cos", "accentColor",
                     json_object_get(config, "accentColor"), "logo",
                     json_object_get(config, "logo"));
}

static void branding_got_config(void *call, const struct fault *fault, json_t *config)
{
    json_t *branding = branding_of(config);
    call_finish(call, fault, branding);
    json_decref(branding);
}

void api_get_branding(struct call *call, json_t *const argv[])
{
    store_get_config(branding_got_config, call);
}

static void config_got(void *call, const struct fault *fault, json_t *config)
{
    json_t *modes = json_object();
    const struct gatekeeper *gatekeeper;
    for (size_t i = 0; (gatekeeper = gatekeeper_at(i)); i++)
        json_object_set_new(modes, gatekeeper->name,
                            json_string(mode_names[mode_in(config, gatekeeper)]));
    json_t *shown = json_pack("{sosssosb}", "branding", branding_of(config), "agentInstructions",
                              record_string(config, "agentInstructions"), "gatekeepers", modes,
                              NAMED_READERS, naming_allowed_in(config));
    call_finish(call, fault, shown);
    json_decref(shown);
}

void api_get_config(struct call *call, json_t *const argv[])
{
    store_get_config(config_got, call);
}

/* ---- Changing it ---- */

static bool only(struct span text, const char *allowed)
{
    return !text.len || strspn(text.data, allowed) == text.len;
}

/* No SVG and no address: a page that shows the logo then loads nothing and runs nothing. */
static bool is_logo(struct span text)
{
    return text.len <= LOGO_MAX &&
           (span_take_prefix(&text, "data:image/png;base64,") ||
            span_take_prefix(&text, "data:image/jpeg;base64,") ||
            span_take_prefix(&text, "data:image/webp;base64,")) &&
           only(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=");
}

static const struct fault *check_texts(const json_t *changes, struct fault *fault)
{
    struct span name = option_span(changes, "name");
    struct span color = option_span(changes, "accentColor");
    struct span logo = option_span(changes, "logo");
    struct span words = option_span(changes, "agentInstructions");
    if (name.len && !text_check(name, "The name", BRAND_NAME_MAX, fault))
        return fault;
    if (color.len &&
        !(color.len == 7 && span_take_prefix(&color, "#") && only(color, "0123456789abcdefABCDEF")))
        return fault_set(fault, FAULT_INVALID, "The accent colour must be like #1a73e8.");
    if (logo.len && !is_logo(logo))
        return fault_set(fault, FAULT_INVALID,
                         "The logo must be a base64 data: URL of a PNG, JPEG or WebP image, of at "
                         "most %d bytes.",
                         LOGO_MAX);
    if (words.len > INSTRUCTIONS_MAX || (words.len && memchr(words.data, '\0', words.len)))
        return fault_set(fault, FAULT_INVALID,
                         "The agent instructions must be text of at most %d bytes.",
                         INSTRUCTIONS_MAX);
    return NULL;
}

static const struct fault *add_modes(json_t *changes, json_t *modes, struct fault *fault)
{
    const char *name;
    json_t *mode;
    json_object_foreach (modes, name, mode) {
        const struct gatekeeper *gatekeeper = gatekeeper_named(name);
        bool enabled = span_is(value_span(mode), mode_names[MODE_ENABLED]);
        if (!gatekeeper)
            return fault_set(fault, FAULT_NOT_FOUND, "There is no gatekeeper called %s.", name);
        if (enabled && gatekeeper->sign_in == SIGN_IN_REQUIRED)
            return fault_set(fault, FAULT_INVALID,
                             "%s needs each user to sign in, so it cannot be enabled for everyone.",
                             name);
        if (!enabled && !span_is(value_span(mode), mode_names[MODE_OPTIONAL]) &&
            !span_is(value_span(mode), mode_names[MODE_DISABLED]))
            return fault_set(fault, FAULT_INVALID, "A mode is disabled, optional or enabled.");
        char *key = xasprintf(MODE_PREFIX "%s", name);
        json_object_set(changes, key, mode);
        free(key);
    }
    return NULL;
}

static void update_applied(void *call, const struct fault *fault, json_t *config)
{
    recall(RECALL_CONFIG, NULL, fault, config, config_got, call);
}

static void update_stored(void *call, const struct fault *fault, json_t *value)
{
    if (fault) {
        call_finish(call, fault, NULL);
        return;
    }
    changes_tell(TAG_EVERYONE, CHANGED_CONFIG);
    modes_refresh(update_applied, call);
}

void api_update_config(struct call *call, json_t *const argv[])
{
    json_t *changes = json_object(), *modes = json_object_get(argv[0], "gatekeepers");
    json_object_update(changes, json_object_get(argv[0], "branding"));
    json_object_set(changes, "agentInstructions", json_object_get(argv[0], "agentInstructions"));
    struct fault fault;
    if (check_texts(changes, &fault) || add_modes(changes, modes, &fault)) {
        call_finish(call, &fault, NULL);
        json_decref(changes);
        return;
    }
    json_t *logged = pool_take(call->pool, json_copy(changes));
    json_t *naming = json_object_get(argv[0], NAMED_READERS);
    if (naming) {
        json_object_set(logged, NAMED_READERS, naming);
        json_object_set_new(changes, NAMED_READERS,
                            json_string(json_is_true(naming) ? "" : "forbidden"));
    }
    if (value_span(json_object_get(logged, "logo")).len)
        json_object_set_new(logged, "logo", json_string("(an image)"));
    json_t *entry = audit_entry(call->pool, call->who,
                                (struct event){ .name = "admin.update", .changes = logged });
    store_update_config(changes, entry, update_stored, call);

    json_decref(changes);
}

void api_get_admin_api(struct call *call, json_t *const argv[])
{
    if (principal_is_admin(call->who))
        call_return_object(call, &admin_api, NULL);
    else
        call_return(call, json_null());
}
