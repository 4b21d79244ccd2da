/* The base-(k+1) graphs of Takezawa, Sato, Bao, Niwa and Yamada, NeurIPS 2023.
 *
 * If n has no prime factor above the base b = k + 1, the nodes are the points of a box with sides
 * of at most b, and average along one side in each round. Otherwise the digits of n in base b cut
 * the nodes into groups, which each average so. Then each group in turn trades with all the later
 * ones, by just enough to hold the mean of all, and averages again. */
#include "network/base_graph.h"

#include "base/error.h"
#include "base/memory.h"
#include "network/sequence.h"

enum { MOST_DIGITS = 32, MOST_ROUNDS = 2 * MOST_DIGITS + 2 };

typedef struct {
    int32_t base;
    tgr_entries edges;
} builder;

/* The sides of a box, largest first, and what is left of its count of nodes: 1 if they fill it. */
typedef struct {
    int32_t sides[MOST_DIGITS], rounds, rest;
} box;

static box box_of(int32_t nodes, int32_t base) {
    box shape = {.rest = nodes};
    for (int32_t side = TGR_MIN(base, nodes); side > 1 && shape.rest > 1; side--)
        for (; shape.rest % side == 0; shape.rest /= side)
            shape.sides[shape.rounds++] = side;
    return shape;
}

static void add_clique(builder *b, int32_t first, int32_t stride, int32_t size) {
    for (int32_t i = 0; i < size; i++)
        for (int32_t j = i + 1; j < size; j++)
            tgr_entries_add(&b->edges, first + i * stride, first + j * stride, 1.0 / size);
}

/* One round of a box whose points are `unit` consecutive nodes each, and which covers `count` nodes
 * from `first` on, with copies of itself if need be. The smallest side goes first. */
static void add_box_round(builder *b, const box *shape, int32_t round, int32_t first, int32_t count,
                          int32_t unit) {
    if (shape->rounds == 0)
        return;
    int32_t along = shape->rounds - 1 - round % shape->rounds, stride = unit;
    for (int32_t earlier = shape->rounds - 1; earlier > along; earlier--)
        stride *= shape->sides[earlier];
    for (int32_t i = 0; i < count; i++)
        if (i / stride % shape->sides[along] == 0)
            add_clique(b, first + i, stride, shape->sides[along]);
}

/* The nodes of one digit: `digit` parts of `part` nodes, which is a power of the base. */
typedef struct {
    int32_t first, digit, part;
    box whole, of_part;
} group;

/* What the paper calls the simple base-(k+1) graph. A box is a single group. */
typedef struct {
    group groups[MOST_DIGITS];
    int32_t count, nodes, rounds;
} plan;

static plan plan_for(int32_t nodes, int32_t base) {
    plan p = {.groups[0].whole = box_of(nodes, base), .nodes = nodes};
    if (p.groups[0].whole.rest == 1) {
        p.groups[0].digit = p.count = 1;
        p.groups[0].part = nodes;
        p.rounds = p.groups[0].whole.rounds;
        return p;
    }
    int32_t part = 1;
    while (part <= nodes / base)
        part *= base;
    for (int32_t first = 0; first < nodes; part /= base) {
        int32_t digit = (nodes - first) / part;
        if (digit > 0)
            p.groups[p.count++] =
                (group){first, digit, part, box_of(digit * part, base), box_of(part, base)};
        first += digit * part;
    }
    p.rounds = p.groups[0].whole.rounds + 1 + p.groups[0].of_part.rounds;
    return p;
}

/* Each node of the later groups trades with one node of each part of this one, from the parts'
 * ends. The nodes that are left over average among themselves, which changes no mean but damps
 * noise. */
static void add_trade(builder *b, const plan *p, const group *g, int32_t offset) {
    int32_t size = g->digit * g->part, later = p->nodes - g->first - size;
    double weight = (double)size / (size + later) / g->digit;
    for (int32_t part = 0; part < g->digit; part++)
        for (int32_t i = 0; i < later; i++)
            tgr_entries_add(&b->edges, offset + g->first + (part + 1) * g->part - 1 - i,
                            offset + g->first + size + i, weight);
    int32_t idle = g->part - later, total = idle * g->digit; /* in a part, and in all */
    for (int32_t i = 0; i < total; i++) {
        int32_t begin = i - i % b->base, end = TGR_MIN(begin + b->base, total);
        for (int32_t j = i + 1; j < end; j++)
            tgr_entries_add(&b->edges, offset + g->first + i / idle * g->part + i % idle,
                            offset + g->first + j / idle * g->part + j % idle, 1.0 / (end - begin));
    }
}

static void add_plan_round(builder *b, const plan *p, int32_t round, int32_t offset) {
    int32_t trading = round - p->groups[0].whole.rounds; /* the group whose turn it is */
    for (int32_t k = 0; k < p->count; k++) {
        const group *g = &p->groups[k];
        int32_t size = g->digit * g->part, done_at = TGR_MIN(k + 1, p->count - 1);
        if (trading < 0)
            add_box_round(b, &g->whole, round, offset + g->first, size, 1);
        else if (trading >= done_at)
            add_box_round(b, g->part > 1 ? &g->of_part : &g->whole, trading - done_at,
                          offset + g->first, size, 1);
        else if (trading == k)
            add_trade(b, p, g, offset);
    }
}

tgr_status tgr_make_base_graph(int32_t nodes, int32_t peers, tgr_network *network,
                               tgr_error *error) {
    builder b = {.base = peers + 1, .edges.size = nodes};
    /* The small prime factors of n make a box whose points are blocks of the other factor's size,
     * unless it is shorter to take all nodes as one block. */
    box across = box_of(nodes, b.base);
    plan block = plan_for(across.rest, b.base), whole = plan_for(nodes, b.base);
    if (whole.rounds < block.rounds + across.rounds) {
        block = whole;
        across.rounds = 0;
    }
    int32_t rounds = TGR_MAX(block.rounds + across.rounds, 1);
    TGR_TRY(tgr_check_size(nodes, 0.5 * nodes * TGR_MIN(peers, nodes - 1) * rounds, error));
    size_t frame_end[MOST_ROUNDS];
    for (int32_t frame = 0; frame < rounds; frame++) {
        int32_t round = (frame + rounds - 1) % rounds;
        for (int32_t offset = 0; round < block.rounds && offset < nodes; offset += block.nodes)
            add_plan_round(&b, &block, round, offset);
        if (round >= block.rounds)
            add_box_round(&b, &across, round - block.rounds, 0, nodes, block.nodes);
        frame_end[frame] = b.edges.places.count;
    }
    tgr_status status =
        tgr_network_set_weighted_frames(network, &b.edges, frame_end, rounds, error);
    tgr_entries_free(&b.edges);
    return status;
}
