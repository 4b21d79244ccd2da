/* The library's version. */
#include "trackgrad/status.h"

const char *tgr_version(void) {
    return TGR_VERSION;
}
