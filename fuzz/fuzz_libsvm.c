/* LIBSVM files, in both precisions, alone and as two sites. */
#include "data_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *path = fuzz_path(bytes, size);
    read_and_check(path, size % 2);
    read_and_check(path, size);
    return 0;
}
