/* Fuzzes the GraphML reader. */
#include "graph_reader.h"

static tgr_status read_graphml(tgr_graph_text *text, tgr_graph_draft *draft, tgr_error *error) {
    tgr_source *source = NULL;
    TGR_TRY(tgr_source_open(text->path, &source, error));
    tgr_status status = tgr_read_graphml(source, text, draft, error);
    tgr_source_close(source);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_graph_reader(read_graphml, bytes, size);
    return 0;
}
