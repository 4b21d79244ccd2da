/* Fuzzes the readers of MatrixMarket and dense text, and the checks on a mixing matrix. */
#include "fuzz.h"
#include "io/matrix_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    tgr_entries entries = {0};
    tgr_network *network = NULL;
    char *analysis = NULL;
    if (tgr_read_matrix(fuzz_path(bytes, size), "UTF-8", &entries, NULL) == TGR_OK &&
        tgr_network_from_entries("input", &entries, NULL, &network, NULL) == TGR_OK &&
        tgr_network_analyse(network, NULL, &analysis, NULL) != TGR_OK)
        abort(); /* a matrix that was accepted can be described */
    tgr_text_free(analysis);
    tgr_network_free(network);
    tgr_entries_free(&entries);
    return 0;
}
