#include "store/records/binding.h"

#include <stdlib.h>

static const struct field binding_fields[] = {
    FIELD(binding, "gadget", gadget, ALWAYS), FIELD(binding, "name", name, ALWAYS),
    FIELD(binding, "provided", provided),     SCOPE_FIELDS(binding),
    FIELD(binding, "id", id, ALWAYS),         FIELD(binding, "created", created),
    FIELD(binding, "rules", rules, ALWAYS),   FIELD(binding, "title", title),
    FIELD(binding, "snippet", snippet),       FIELD(binding, "tsType", ts_type),
    FIELD(binding, "source", source, ALWAYS),
};
DEFINE_RECORD(binding, offsetof(struct binding, name));

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct binding *const *)a)->name, (*(struct binding *const *)b)->name);
}

void bindings_sort(struct bindings *bindings)
{
    if (bindings->count)
        qsort(bindings->at, bindings->count, sizeof *bindings->at, compare_names);
}
