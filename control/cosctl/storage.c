/* What a user stores. */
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
