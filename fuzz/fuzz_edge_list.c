/* Fuzzes the edge-list reader, behind the code that tells a graph file's format. */
#include "fuzz.h"
#include "io/graph_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *path = fuzz_path(bytes, size), *paths[] = {path, path};
    tgr_network *network = NULL;
    tgr_options *options = NULL;
    if (tgr_options_new(&options, NULL) != TGR_OK)
        return 0;
    tgr_options_set(options, "directed", size % 2 ? "true" : "false", NULL);
    tgr_options_set(options, "encoding", size % 7 ? NULL : "windows-1252", NULL);
    const char *formats[] = {"edges", "neighbours", "columns", "matrix"};
    tgr_options_set(options, "network-format", size % 11 < 4 ? formats[size % 11] : NULL, NULL);
    tgr_options_set(options, "network-separator", size % 13 ? NULL : "comma", NULL);
    tgr_read_network("input", paths, size % 3 ? 1 : 2, options, &network, NULL);
    tgr_options_free(options);
    tgr_network_free(network);
    return 0;
}
