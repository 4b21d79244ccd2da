/* Numbers this rank's nodes and ghosts, and lists the rows that cross its border. */
#include "exchange/halo.h"

#include "base/error.h"
#include "base/memory.h"
#include "comm/collectives.h"
#include "exchange/border.h"
#include "exchange/placement.h"

/* A link that crosses the border, with the node whose row it carries. */
typedef struct {
    int peer;
    int32_t node;
    size_t link;
} cut_link;

static int by_peer_and_node(const void *left, const void *right) {
    const cut_link *a = left, *b = right;
    return a->peer != b->peer ? a->peer - b->peer : a->node - b->node;
}

static int by_number(const void *left, const void *right) {
    return *(const int32_t *)left - *(const int32_t *)right;
}

/* The place in `reader`'s list of its link from `source`. */
static size_t find_link(const tgr_mixing *mixing, int32_t reader, int32_t source) {
    size_t first = mixing->first[reader];
    const int32_t *found = bsearch(&source, mixing->neighbour + first,
                                   mixing->first[reader + 1] - first, sizeof source, by_number);
    return (size_t)(found - mixing->neighbour);
}

static size_t count_cut_links(const tgr_halo *halo, int32_t node) {
    const tgr_mixing *mixing = halo->details->mixing;
    if (!halo->owner || mixing->uniform > 0)
        return 0;
    size_t count = 0;
    for (size_t k = mixing->first[node]; k < mixing->first[node + 1]; k++)
        count += halo->owner[mixing->neighbour[k]] != halo->owner[node];
    return count;
}

/* Merges the links that carry the same row to the same rank. A row's index is left as its node. */
static bool make_flow(cut_link *cut, size_t count, tgr_flow *flow) {
    flow->rows = tgr_zeros(count + 1, sizeof *flow->rows);
    flow->active = tgr_zeros(count, sizeof *flow->active);
    flow->links = tgr_zeros(count, sizeof *flow->links);
    if (!flow->rows || !flow->active || !flow->links)
        return false;
    qsort(cut, count, sizeof *cut, by_peer_and_node);
    for (size_t k = 0; k < count; k++) {
        if (k == 0 || by_peer_and_node(&cut[k - 1], &cut[k]) != 0)
            flow->rows[flow->count++] = (tgr_crossing){cut[k].peer, cut[k].node, k};
        flow->links[k] = cut[k].link;
    }
    flow->rows[flow->count].first_link = count;
    return true;
}

static bool find_flows(tgr_halo *halo, size_t links) {
    struct tgr_halo_details *details = halo->details;
    const tgr_mixing *mixing = details->mixing;
    cut_link *out = tgr_zeros(2 * links, sizeof *out);
    if (!out)
        return false;
    cut_link *in = out + links;
    size_t count = 0;
    for (int32_t local = halo->interior; local < halo->count; local++) {
        int32_t i = halo->node[local];
        for (size_t k = mixing->first[i]; k < mixing->first[i + 1]; k++) {
            int32_t j = mixing->neighbour[k];
            if (halo->owner[j] == halo->owner[i])
                continue;
            out[count] = (cut_link){halo->owner[j], i, find_link(mixing, j, i)};
            in[count++] = (cut_link){halo->owner[j], j, k};
        }
    }
    bool made = make_flow(out, links, &details->out) && make_flow(in, links, &details->in);
    free(out);
    return made;
}

/* Lists the ghosts, and turns the flows' nodes into indices. */
static void index_flows(tgr_halo *halo) {
    tgr_flow *out = &halo->details->out, *in = &halo->details->in;
    halo->ghosts = (int32_t)in->count;
    for (int32_t ghost = 0; ghost < halo->ghosts; ghost++) {
        halo->node[halo->count + ghost] = in->rows[ghost].index;
        in->rows[ghost].index = ghost;
    }
    for (size_t k = 0; k < out->count; k++) {
        const int32_t *found =
            bsearch(&out->rows[k].index, halo->node + halo->interior,
                    (size_t)(halo->count - halo->interior), sizeof *found, by_number);
        out->rows[k].index = (int32_t)(found - halo->node);
    }
}

static tgr_status number_nodes(tgr_halo *halo, tgr_error *error) {
    int32_t nodes = halo->details->mixing->nodes;
    int rank = tgr_group_rank(halo->details->group);
    size_t links = 0;
    for (int32_t i = 0; i < nodes; i++) {
        if (halo->owner && halo->owner[i] != rank)
            continue;
        size_t cut = count_cut_links(halo, i);
        halo->count++;
        halo->interior += cut == 0;
        links += cut;
    }
    halo->node = tgr_zeros(TGR_MIN((size_t)halo->count + links, (size_t)nodes), sizeof *halo->node);
    if (!halo->node)
        return tgr_no_memory(error);
    for (int32_t i = 0, interior = 0, border = halo->interior; i < nodes; i++)
        if (!halo->owner || halo->owner[i] == rank)
            halo->node[count_cut_links(halo, i) == 0 ? interior++ : border++] = i;
    if (halo->owner && !find_flows(halo, links))
        return tgr_no_memory(error);
    index_flows(halo);
    return TGR_OK;
}

/* A halo and its details, in one allocation. */
typedef struct {
    tgr_halo halo;
    struct tgr_halo_details details;
} whole_halo;

tgr_status tgr_halo_new(const tgr_mixing *mixing, tgr_group *group, bool allow_idle,
                        tgr_halo **halo, tgr_error *error) {
    *halo = NULL;
    if (mixing->nodes < tgr_group_size(group) && !allow_idle)
        return tgr_fail(error, TGR_INVALID,
                        "%d ranks need a node each, but the network has only %d. Start fewer "
                        "ranks, or use a larger network",
                        tgr_group_size(group), mixing->nodes);
    whole_halo *made = tgr_zeros(1, sizeof *made);
    if (made)
        *made = (whole_halo){{.details = &made->details}, {.group = group, .mixing = mixing}};
    tgr_status status = tgr_group_allocated(group, made, error);
    if (status == TGR_OK && group)
        status = tgr_place_nodes(mixing, group, &made->halo.owner, error);
    if (status == TGR_OK)
        status = tgr_group_agree(group, number_nodes(&made->halo, error), error);
    if (status == TGR_OK)
        *halo = &made->halo;
    else
        tgr_halo_free((tgr_halo *)made);
    return status;
}

static void free_flow(tgr_flow *flow) {
    free(flow->rows);
    free(flow->links);
    free(flow->active);
    free(flow->packed);
}

void tgr_halo_free(tgr_halo *halo) {
    if (!halo)
        return;
    struct tgr_halo_details *details = halo->details;
    tgr_batch_drop(details->group, &details->batch);
    free_flow(&details->out);
    free_flow(&details->in);
    free(details->batch.messages);
    free(details->parcels);
    free(halo->node);
    free(halo->owner);
    free(halo);
}
