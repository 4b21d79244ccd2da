/* NumPy arrays, as matrices and as data. */
#include "data_checks.h"
#include "io/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *path = fuzz_path(bytes, size);
    tgr_table table = {0};
    tgr_source *source = NULL;
    if (tgr_source_open(path, &source, NULL) == TGR_OK &&
        tgr_npy_parse(source, path, TGR_F32, &table, NULL) == TGR_OK)
        read_and_check(path, size);
    tgr_source_close(source);
    tgr_table_release(&table);
    return 0;
}
