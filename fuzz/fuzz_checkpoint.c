/* The checkpoint reader. Each input is read as it is, and again with its checksums put right,
 * since a fuzzer would never get past them by chance. */
#include "fuzz.h"

#include <xxhash.h>

#include "checkpoint/checkpoint.h"

enum { NODES = 3, VARIABLES = 2, PREAMBLE = 16 };

static char folder[] = "/tmp/trackgrad-fuzz-XXXXXX", link_path[64];

static void remove_folder(void) {
    unlink(link_path);
    rmdir(folder);
}

static void *row(void *context, int variable, int32_t local) {
    return (double *)context + variable * NODES + local;
}

static void read_checkpoint(const uint8_t *bytes, size_t size) {
    const char *path = fuzz_path(bytes, size);
    if (!*link_path) {
        if (!mkdtemp(folder))
            abort();
        snprintf(link_path, sizeof link_path, "%s/checkpoint.bin", folder);
        if (symlink(path, link_path) != 0 || atexit(remove_folder) != 0)
            abort();
    }
    double rows[VARIABLES * NODES];
    tgr_checkpoint checkpoint = {.folder = folder,
                                 .identity = json_pack("{s:s, s:s}", "step", "0.1", "data", "abc"),
                                 .nodes = NODES,
                                 .local_count = NODES,
                                 .local_node = (int32_t[]){0, 1, 2},
                                 .variables = VARIABLES,
                                 .row_bytes = sizeof(double),
                                 .row = row,
                                 .context = rows};
    tgr_section sections[] = {{.name = "history"}, {.name = "empty"}};
    int64_t iteration = 0;
    tgr_error error;
    if ((tgr_checkpoint_read(&checkpoint, &iteration, sections, 2, &error) == TGR_OK) !=
        (iteration >= 0))
        abort();
    free(sections[0].values);
    free(sections[1].values);
    json_decref(checkpoint.identity);
}

static void put_checksum(uint8_t *bytes, size_t size, size_t at) {
    if (at + sizeof(uint64_t) <= size)
        memcpy(bytes + at, &(uint64_t){XXH3_64bits(bytes, at)}, sizeof(uint64_t));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_checkpoint(bytes, size);
    uint8_t *mended = size >= PREAMBLE ? malloc(size) : NULL;
    if (!mended)
        return 0;
    memcpy(mended, bytes, size);
    uint32_t header_bytes = 0;
    memcpy(&header_bytes, bytes + PREAMBLE - sizeof header_bytes, sizeof header_bytes);
    put_checksum(mended, size, PREAMBLE + (size_t)header_bytes);
    put_checksum(mended, size, size - sizeof(uint64_t));
    read_checkpoint(mended, size);
    free(mended);
    return 0;
}
