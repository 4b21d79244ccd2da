/* Finds and loads the MPI plug-in. */
#include "comm/transport.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"

static const char plugin[] = "libtrackgrad_mpi.so";

/* The real path of the program or shared library that holds this code. */
static bool find_own_file(char path[PATH_MAX]) {
    Dl_info info;
    struct link_map *object = NULL;
    return dladdr1(plugin, &info, (void **)&object, RTLD_DL_LINKMAP) &&
           realpath(*object->l_name ? object->l_name : "/proc/self/exe", path);
}

/* It lies beside the core, or in the library folder of an installed program's prefix. */
static bool find_plugin(char path[PATH_MAX]) {
    static const char *const places[] = {".", TGR_PROGRAM_TO_LIBRARIES};
    char own[PATH_MAX];
    if (!find_own_file(own))
        return false;
    const char *folder = dirname(own);
    for (size_t k = 0; k < TGR_LENGTH(places); k++)
        if (snprintf(path, PATH_MAX, "%s/%s/%s", folder, places[k], plugin) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

tgr_status tgr_transport_load(const tgr_transport **transport, tgr_error *error) {
    char path[PATH_MAX];
    /* The bare name serves a statically linked program, through the loader's own search. */
    void *library = dlopen(find_plugin(path) ? path : plugin, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return tgr_fail(error, TGR_SYSTEM,
                        "running on several ranks needs trackgrad's MPI plug-in, which did not "
                        "load (%s). The wheel needs Open MPI. A build from source needs "
                        "libopenmpi-dev and libmetis-dev to be installed before it",
                        dlerror());
    *transport = dlsym(library, TGR_TRANSPORT_SYMBOL);
    if (!*transport || strcmp((*transport)->version, TGR_VERSION) != 0)
        return tgr_fail(
            error, TGR_SYSTEM,
            "the MPI plug-in %s was not built for trackgrad %s. Build and install the two together",
            plugin, TGR_VERSION);
    return TGR_OK;
}
