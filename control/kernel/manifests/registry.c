#include "kernel/manifests/registry.h"

#include "kernel/manifests/manifest.h"
#include "store/redis/query.h"

static struct gatekeeper **gatekeepers;
static size_t count;

static bool name_valid(struct span name)
{
    for (size_t i = 0; i < name.len; i++) {
        char byte = name.data[i];
        if (!(byte >= 'a' && byte <= 'z') && !(i && (byte == '-' || (byte >= '0' && byte <= '9'))))
            return false;
    }
    return name.len && name.len <= GATEKEEPER_NAME_MAX;
}

bool gatekeeper_add(struct span name, struct span code, struct fault *fault)
{
    json_t *manifest = NULL;
    if (!name_valid(name))
        fault_set(fault, FAULT_INVALID,
                  "A gatekeeper's name is up to %d lower-case letters, digits and hyphens, and "
                  "starts with a letter.",
                  GATEKEEPER_NAME_MAX);
    else if (gatekeeper_find(name))
        fault_set(fault, FAULT_INVALID, "There is a gatekeeper called %.*s already.",
                  SPAN_ARGS(name));
    else if (code.len > GATEKEEPER_CODE_MAX)
        fault_set(fault, FAULT_LIMIT, "A gatekeeper is limited to %d bytes.", GATEKEEPER_CODE_MAX);
    else
        manifest = manifest_read(code, fault);
    if (!manifest)
        return false;

    const char *sign_in = record_string(manifest, "signIn");
    struct gatekeeper *gatekeeper = xmalloc(sizeof *gatekeeper);
    *gatekeeper = (struct gatekeeper){
        .name = span_dup(name),
        .code = code,
        .manifest = manifest,
        .title = record_string(manifest, "title"),
        .sign_in = strcmp(sign_in, "none") == 0       ? SIGN_IN_NONE
                   : strcmp(sign_in, "optional") == 0 ? SIGN_IN_OPTIONAL
                                                      : SIGN_IN_REQUIRED,
        .observers = manifest_observers(manifest),
        .reads_carry_data = json_is_true(json_object_get(manifest, "readsCarryData")),
        .store = json_is_true(json_object_get(manifest, "store")),
        .picker = json_is_true(json_object_get(manifest, "picker")),
    };
    gatekeepers = xrealloc(gatekeepers, (count + 1) * sizeof *gatekeepers);
    gatekeepers[count++] = gatekeeper;
    return true;
}

const struct gatekeeper *gatekeeper_find(struct span name)
{
    for (size_t i = 0; i < count; i++)
        if (span_is(name, gatekeepers[i]->name))
            return gatekeepers[i];
    return NULL;
}

const struct gatekeeper *gatekeeper_at(size_t index)
{
    return index < count ? gatekeepers[index] : NULL;
}

const struct gatekeeper *gatekeeper_of(const json_t *record)
{
    return gatekeeper_find(span_of(record_string(record, "gatekeeper")));
}

const char *gatekeeper_action_label(const struct gatekeeper *gatekeeper, struct span tag)
{
    const json_t *kinds = json_object_get(gatekeeper->manifest, "actionKinds");
    for (size_t i = 0; i < json_array_size(kinds); i++)
        if (span_is(tag, record_string(json_array_get(kinds, i), "tag")))
            return record_string(json_array_get(kinds, i), "label");
    return NULL;
}
