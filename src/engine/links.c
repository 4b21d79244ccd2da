/* The links of this process's nodes, in the form that the mixing kernel reads. */
#include "engine/links.h"

#include "base/memory.h"

static void copy_links(tgr_links *links, bool keep_all) {
    const tgr_mixing *mixing = links->mixing;
    const tgr_link_weights *weights = links->weights;
    const double *push = weights->push ? weights->push : weights->pull;
    size_t kept = 0, up = 0;
    for (int32_t i = 0; i < links->halo->count; i++) {
        int32_t node = links->halo->node[i];
        for (size_t link = mixing->first[node]; link < mixing->first[node + 1]; link++) {
            int32_t neighbour = mixing->neighbour[link];
            links->own.neighbour[kept] =
                links->renumbered ? links->renumbered[neighbour] : neighbour;
            links->own.pull[kept] = weights->pull[link];
            links->own.push[kept] = push[link];
            bool is_up = (weights->pull[link] != 0) | (push[link] != 0);
            up += is_up;
            kept += is_up | keep_all;
        }
        links->own.first[i + 1] = kept;
        links->own.push_sum[i] = weights->push_sum ? weights->push_sum[node] : 1;
    }
    links->messages = (double)up;
}

static void link_to_mean(tgr_links *links, int32_t ghost_base) {
    for (int32_t i = 0; i < links->halo->count; i++) {
        links->own.first[i + 1] = (size_t)i + 1;
        links->own.neighbour[i] = ghost_base;
        links->own.pull[i] = links->own.push[i] = links->mixing->uniform;
        links->own.push_sum[i] = 1;
    }
    links->messages = (double)links->halo->count * (links->mixing->nodes - 1);
}

static void borrow_links(tgr_links *links) {
    const tgr_mixing *mixing = links->mixing;
    links->first = mixing->first;
    links->neighbour = mixing->neighbour;
    links->pull = mixing->weights.pull;
    links->push = mixing->weights.push ? mixing->weights.push : links->pull;
    links->push_sum = mixing->weights.push_sum;
    for (size_t link = 0; link < mixing->first[mixing->nodes]; link++)
        links->messages += links->pull[link] != 0 || links->push[link] != 0;
}

bool tgr_links_init(tgr_links *links, tgr_mixing *mixing, const tgr_halo *halo,
                    int32_t ghost_base) {
    *links =
        (tgr_links){.weights = &mixing->weights, .iteration = -1, .mixing = mixing, .halo = halo};
    bool uniform = mixing->uniform > 0;
    if (!uniform && !halo->owner && !mixing->changing) {
        borrow_links(links);
        return true;
    }
    size_t count = 0;
    for (int32_t i = 0; i < halo->count; i++)
        count += uniform ? 1 : mixing->first[halo->node[i] + 1] - mixing->first[halo->node[i]];
    links->first = links->own.first = tgr_zeros((size_t)halo->count + 1, sizeof(size_t));
    links->neighbour = links->own.neighbour = tgr_zeros(count, sizeof(int32_t));
    links->pull = links->own.pull = tgr_zeros(count, sizeof(double));
    links->push = links->own.push = tgr_zeros(count, sizeof(double));
    links->push_sum = links->own.push_sum = tgr_zeros(halo->count, sizeof(double));
    links->renumbered = halo->owner ? tgr_zeros(mixing->nodes, sizeof(int32_t)) : NULL;
    if (!links->first || !links->neighbour || !links->pull || !links->push || !links->push_sum ||
        (halo->owner && !links->renumbered))
        return false;
    for (int32_t i = 0; halo->owner && i < halo->count + halo->ghosts; i++)
        links->renumbered[halo->node[i]] = i < halo->count ? i : ghost_base + (i - halo->count);
    if (uniform)
        link_to_mean(links, ghost_base);
    else
        copy_links(links, true);
    return true;
}

void tgr_links_release(tgr_links *links) {
    free(links->renumbered);
    free(links->run);
    free(links->own.first);
    free(links->own.neighbour);
    free(links->own.pull);
    free(links->own.push);
    free(links->own.push_sum);
}

static bool continues_run(const tgr_links *links, int32_t node, int32_t page_mask) {
    size_t begin = links->first[node], degree = links->first[node + 1] - begin;
    bool alike = (node & page_mask) != 0 && degree == begin - links->first[node - 1] &&
                 (!links->push_sum || links->push_sum[node] == links->push_sum[node - 1]);
    for (size_t link = begin; alike && link < begin + degree; link++)
        alike = links->neighbour[link] == links->neighbour[link - degree] + 1 &&
                (links->neighbour[link] & page_mask) != 0 &&
                links->pull[link] == links->pull[link - degree] &&
                links->push[link] == links->push[link - degree];
    return alike;
}

bool tgr_links_find_runs(tgr_links *links, int shift) {
    int32_t nodes = links->halo->count, runs = 0;
    if (links->mixing->changing || shift == 0)
        return true;
    links->run = tgr_aligned(nodes, sizeof(int32_t));
    if (!links->run)
        return false;
    for (int32_t i = nodes - 1; i >= 0; i--) {
        bool joined = i + 1 < nodes && continues_run(links, i + 1, (int32_t)((1U << shift) - 1));
        links->run[i] = joined ? links->run[i + 1] + 1 : 1;
        runs += !joined;
    }
    if (runs > nodes / 2) {
        free(links->run);
        links->run = NULL;
    }
    return true;
}

void tgr_links_choose(tgr_links *links, int64_t iteration) {
    if (links->iteration == iteration)
        return;
    links->iteration = iteration;
    links->weights = tgr_mixing_at(links->mixing, iteration);
    copy_links(links, false);
}
