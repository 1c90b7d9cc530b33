/* What a user stores, and making room. */
#include "cosctl/arguments.h"
#include "cosctl/client.h"
#include "cosctl/command.h"
#include "cosctl/output.h"

void command_storage(const struct invocation *invocation)
{
    static const struct layout layout = { { "id", "size", "data", "title" }, '\t', put_harmless };
    json_t *use =
        client_call(client_open_api(invocation->options[OPTION_AS]), "getStorage", json_array());
    if (invocation->options[OPTION_JSON]) {
        print_value(use, true);
    } else {
        struct buf line = { 0 };
        buf_printf(&line, "%.0f of %.0f bytes used",
                   json_number_value(json_object_get(use, "used")),
                   json_number_value(json_object_get(use, "limit")));
        print_line(&line);
        buf_free(&line);
        print_rows(json_object_get(use, "largest"), &layout, false);
    }
    json_decref(use);
}

void command_delete(const struct invocation *invocation)
{
    if (!invocation->options[OPTION_FORCE])
        fail(EXIT_USAGE, "this deletes the gadget with all its data, for good; add --force");
    struct cap *api = client_open_api(invocation->options[OPTION_AS]);
    json_t *id = json_pack("[o]", text_or_null(invocation->args[0]));
    json_decref(client_call(client_send(api, "openGadget", id), "delete", json_array()));
}
