#include "data/fault.h"

#include <stdlib.h>

#include "base/utf8.h"

const struct fault fault_no_gadget = { .code = FAULT_NOT_FOUND,
                                       .cause = CAUSE_NO_GADGET,
                                       .message = "There is no such gadget." };

struct fault *fault_set(struct fault *fault, enum fault_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    struct span cut = utf8_prefix(span_of(text), sizeof fault->message - 1);
    memcpy(fault->message, cut.data, cut.len);
    fault->message[cut.len] = '\0';
    fault->code = code;
    fault->cause = CAUSE_OTHER;
    free(text);
    return fault;
}
