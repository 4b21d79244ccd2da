/* Runs one reader of graphs on a fuzzer's input, and builds the network if it is accepted. */
#ifndef TGR_FUZZ_GRAPH_READER_H
#define TGR_FUZZ_GRAPH_READER_H

#include "fuzz.h"
#include "io/graph_draft.h"

typedef tgr_status graph_reader(tgr_graph_text *, tgr_graph_draft *, tgr_error *);

static inline void fuzz_graph_reader(graph_reader *reader, const uint8_t *bytes, size_t size) {
    char *copy = fuzz_text(bytes, size);
    tgr_graph_text text = {fuzz_path(bytes, size), copy, copy, 0};
    tgr_graph_draft draft = {.one_way = size % 2};
    tgr_network *network = tgr_network_new("input");
    if (network && reader(&text, &draft, NULL) == TGR_OK)
        tgr_draft_finish(&draft, &draft.edges.count, 1, network, NULL);
    tgr_network_free(network);
    tgr_draft_free(&draft);
    free(copy);
}

#endif
