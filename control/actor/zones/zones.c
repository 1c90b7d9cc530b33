#include "actor/zones/zones.h"

#include <stdlib.h>
#include <unicode/udata.h>

#include "base/embed.h"

/* ICU reads the package in place, and needs it aligned. */
__asm__(".pushsection .rodata\n.balign 16\n.popsection");
EMBED(zones_package, "build/gen/actor/zones.dat");

void zones_install(void)
{
    /* Debian's ICU would look for rules in a folder first. The build hides that one too. */
    setenv("ICU_TIMEZONE_FILES_DIR", "", 1);
    if (EMBEDDED_SIZE(zones_package) > 0)
        udata_setCommonData(zones_package, &(UErrorCode){ U_ZERO_ERROR });
}
