#include "kernel/consent/form.h"

#include "base/utf8.h"
#include "kernel/core/text.h"
#include "outbound/url.h"

json_t *form_read(struct span text, struct fault *fault)
{
    json_t *form = json_object();
    for (struct span value, name; form && text_take_part(&text, '&', &value);) {
        if (!text_take_part(&value, '=', &name) || !value.len)
            continue;
        struct buf decoded = { 0 };
        url_put_decoded(&decoded, value, true);
        if (json_object_getn(form, name.data, name.len) || memchr(decoded.data, 0, decoded.len) ||
            json_object_setn_new(form, name.data, name.len,
                                 json_stringn(decoded.data, decoded.len)) != 0) {
            fault_set(fault, FAULT_INVALID, "The parameter %.*s is repeated, or is not text.",
                      SPAN_ARGS(utf8_prefix(name, 100)));
            json_decref(form);
            form = NULL;
        }
        buf_free(&decoded);
    }
    return form;
}
