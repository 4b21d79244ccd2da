/* A graph while it is being read: nodes by their ids, and edges between them. */
#ifndef TGR_IO_GRAPH_DRAFT_H
#define TGR_IO_GRAPH_DRAFT_H

#include "base/notes.h"
#include "base/words.h"
#include "io/graph_text.h"

typedef struct {
    uint32_t id;        /* among the draft's spellings */
    uint32_t label;     /* among its labels, from 1; or 0 if the id is the label */
    uint32_t mentioned; /* the line that first named the node */
    int32_t declared;   /* its place from 1 among the file's declared nodes, or 0 */
} tgr_draft_node;

/* What a spelling stands for. */
typedef struct {
    uint32_t node : 31;
    uint32_t key_only : 1; /* it is a key, and no file has spelled the id so */
} tgr_draft_meaning;

/* Start from zeros. Several files may be read into one draft, and then share their nodes. */
typedef struct {
    tgr_draft_node *nodes;
    size_t node_count, node_capacity;
    tgr_words spellings;         /* the ids as they are written, and their keys from tgr_name_key */
    tgr_draft_meaning *meanings; /* of each spelling */
    size_t meaning_capacity;
    tgr_words labels;
    int32_t declarations;
    bool named;              /* some id is not a whole number */
    int64_t lowest, highest; /* of the ids, unless `named` */

    tgr_edges edges;
    bool one_way;       /* the caller wants edges read as one-way links */
    bool any_case;      /* "Oslo" and "OSLO" are one node, though "a" and "A" never are */
    bool in_sequence;   /* so one file need not be connected */
    bool says_directed; /* the file declares that it is directed */
    bool noted_case;
    tgr_notes *notes; /* the caller's */
} tgr_graph_draft;

void tgr_draft_free(tgr_graph_draft *draft);

/* The node of this id, or −1 if none has been spelled so yet. */
int32_t tgr_draft_find(const tgr_graph_draft *draft, const char *id);

/* In the rest, `text` is the file being read, for messages. */

tgr_status tgr_draft_add_node(tgr_graph_draft *draft, const tgr_graph_text *text, const char *id,
                              tgr_error *error);

/* Adds the nodes numbered from `first` to `last`. */
tgr_status tgr_draft_number(tgr_graph_draft *draft, const tgr_graph_text *text, int64_t first,
                            int64_t last, tgr_error *error);

/* Adds a node that its file declares, once. `label` may be NULL. */
tgr_status tgr_draft_declare(tgr_graph_draft *draft, const tgr_graph_text *text, const char *id,
                             const char *label, tgr_error *error);

/* Ends a file that declares its nodes: refuses an edge to any other. */
tgr_status tgr_draft_check_declared(tgr_graph_draft *draft, tgr_graph_text *text, size_t first_edge,
                                    tgr_error *error);

/* Adds an edge. One that is `two_way` stays so even when edges are read as one-way. */
tgr_status tgr_draft_edge(tgr_graph_draft *draft, const tgr_graph_text *text, const char *from,
                          const char *to, bool two_way, tgr_error *error);

/* Numbers the nodes, and fills an empty network. File f's edges end at frame_end[f]. */
tgr_status tgr_draft_finish(tgr_graph_draft *draft, const size_t *frame_end, int32_t frames,
                            tgr_network *network, tgr_error *error);

/* The readers of formats that declare their nodes. This one consumes `text`. */
tgr_status tgr_read_gml(tgr_graph_text *text, tgr_graph_draft *draft, tgr_error *error);

/* XML names its own encoding, so this reader takes bytes. `text` has only the path and the line. */
tgr_status tgr_read_graphml(tgr_source *source, tgr_graph_text *text, tgr_graph_draft *draft,
                            tgr_error *error);

#endif
