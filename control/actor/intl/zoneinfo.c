#include "actor/intl/zoneinfo.h"

#include <stdlib.h>
#include <strings.h>

#include "base/embed.h"

EMBED(zoneinfo_archive, "build/gen/actor/zoneinfo.tar");

enum { TAR_BLOCK = 512, TAR_SIZE_AT = 124, TAR_TYPE_AT = 156 };

bool zoneinfo_find(const char *name, const char **proper_name, struct span *file)
{
    struct span rest = { zoneinfo_archive, EMBEDDED_SIZE(zoneinfo_archive) }, header, blocks;
    while (span_take(&rest, TAR_BLOCK, &header) && header.data[0]) {
        size_t size = strtoul(header.data + TAR_SIZE_AT, NULL, 8);
        if (!span_take(&rest, (size + TAR_BLOCK - 1) / TAR_BLOCK * TAR_BLOCK, &blocks))
            break;
        *proper_name = header.data + strlen("./");
        *file = (struct span){ blocks.data, size };
        if (header.data[TAR_TYPE_AT] == '0' && strcasecmp(*proper_name, name) == 0)
            return true;
    }
    return false;
}
