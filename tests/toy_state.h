/* A made-up state to checkpoint: each byte tells its node, variable, place and iteration. */
#ifndef TGR_TESTS_TOY_STATE_H
#define TGR_TESTS_TOY_STATE_H

#include "base/memory.h"
#include "checkpoint/checkpoint.h"

static inline void *toy_row(void *context, int variable, int32_t local) {
    const tgr_checkpoint *toy = context;
    char *rows = (char *)(toy->local_node + toy->nodes);
    return rows + ((size_t)variable * (size_t)toy->local_count + (size_t)local) * toy->row_bytes;
}

/* The ranks take the nodes in turns of two, and hold them in descending order. */
static inline tgr_checkpoint *toy_new(const char *folder, tgr_group *group, int32_t nodes,
                                      size_t row_bytes) {
    tgr_checkpoint *toy = tgr_zeros(1, sizeof *toy + (size_t)nodes * (4 + 2 * row_bytes));
    int32_t *numbers = (int32_t *)(toy + 1), count = 0;
    for (int32_t node = nodes - 1; node >= 0; node--)
        if (node / 2 % tgr_group_size(group) == tgr_group_rank(group))
            numbers[count++] = node;
    *toy = (tgr_checkpoint){.folder = folder,
                            .group = group,
                            .identity = json_pack("{s:s, s:s}", "step", "0.1", "data", "abc"),
                            .nodes = nodes,
                            .local_count = count,
                            .local_node = numbers,
                            .variables = 2,
                            .row_bytes = row_bytes,
                            .row = toy_row,
                            .context = toy};
    return toy;
}

static inline void toy_free(tgr_checkpoint *toy) {
    json_decref(toy->identity);
    free(toy);
}

/* Sets the rows to those of an iteration, and returns whether they were so already. */
static inline bool toy_set(tgr_checkpoint *toy, int64_t iteration) {
    bool same = true;
    for (int variable = 0; variable < toy->variables; variable++)
        for (int32_t local = 0; local < toy->local_count; local++) {
            uint8_t *row = toy_row(toy, variable, local);
            for (size_t k = 0; k < toy->row_bytes; k++) {
                uint8_t byte = k % 251 + toy->local_node[local] * 7 + variable * 101 + iteration;
                same &= row[k] == byte;
                row[k] = byte;
            }
        }
    return same;
}

static inline tgr_status toy_write(tgr_checkpoint *toy, int64_t iteration, tgr_error *failure) {
    toy_set(toy, iteration);
    tgr_section sections[] = {{"history", (double[]){0.5, (double)iteration}, 2},
                              {"unread", (double[]){9}, 1},
                              {"empty", NULL, 0}};
    return tgr_checkpoint_write(toy, iteration, sections, 3, failure);
}

/* `*iteration` becomes −2 if what was read is not that iteration's state. */
static inline tgr_status toy_read(tgr_checkpoint *toy, int64_t *iteration, tgr_error *failure) {
    toy_set(toy, 200);
    tgr_section sections[] = {{.name = "empty"}, {.name = "history"}};
    tgr_status status = tgr_checkpoint_read(toy, iteration, sections, 2, failure);
    if (*iteration >= 0 && !(toy_set(toy, *iteration) && sections[0].count == 0 &&
                             sections[1].count == 2 && sections[1].values[1] == (double)*iteration))
        *iteration = -2;
    free(sections[0].values);
    free(sections[1].values);
    return status;
}

#endif
