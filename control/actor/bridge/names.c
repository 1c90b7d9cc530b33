#include "actor/bridge/names.h"

#include "rpc/wire.h"

enum { KEPT = 31 };

/* `text` is what stands between the quotes. It holds a reference to `atom`. */
static struct kept_name {
    JSAtom atom;
    uint8_t len;
    char text[27];
} by_text[KEPT], by_atom[KEPT];

static void keep(struct kept_name *kept, JSAtom atom, struct span raw)
{
    if (raw.len > sizeof kept->text)
        return;
    JS_FreeAtom(js, kept->atom);
    kept->atom = JS_DupAtom(js, atom);
    kept->len = (uint8_t)raw.len;
    memcpy(kept->text, raw.data, raw.len);
}

static JSAtom new_atom(struct span raw)
{
    size_t plain = 0;
    while (plain < raw.len && raw.data[plain] != '\\' && (unsigned char)raw.data[plain] < 0x80)
        plain++;
    if (plain == raw.len)
        return JS_NewAtomLen(js, raw.data, raw.len);
    /* Some versions of JS_NewAtomLen() mistake UTF-8 for the Latin-1 name with the same bytes. */
    struct buf scratch = { 0 };
    JSValue text = js_new_string(wire_unescape(raw, &scratch));
    JSAtom atom = JS_ValueToAtom(js, text);
    JS_FreeValue(js, text);
    buf_free(&scratch);
    return atom;
}

JSAtom name_from_wire(struct span raw)
{
    if (!raw.len)
        return new_atom(raw);
    const unsigned char *bytes = (const unsigned char *)raw.data;
    struct kept_name *kept =
        &by_text[(raw.len * 65536 + bytes[0] * 256 + bytes[raw.len - 1]) % KEPT];
    if (kept->len == raw.len && memcmp(kept->text, raw.data, raw.len) == 0)
        return JS_DupAtom(js, kept->atom);
    JSAtom atom = new_atom(raw);
    keep(kept, atom, raw);
    return atom;
}

bool name_put(struct buf *out, JSAtom name)
{
    struct kept_name *kept = &by_atom[name % KEPT];
    if (kept->atom == name) {
        buf_put_char(out, '"');
        buf_put(out, kept->text, kept->len);
        buf_put_char(out, '"');
        return true;
    }
    JSValue string = JS_AtomToString(js, name);
    struct span text;
    bool ok = js_get_text(string, &text);
    JS_FreeValue(js, string);
    if (!ok)
        return false;
    size_t start = out->len + 1;
    wire_put_string(out, text);
    js_free_text(text);
    keep(kept, name, (struct span){ out->data + start, out->len - start - 1 });
    return true;
}
