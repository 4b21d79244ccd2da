/* Random graphs, each in time proportional to its size. */
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "network/generate.h"

tgr_status tgr_draw_erdos_renyi(int32_t nodes, double chance, tgr_random *stream, tgr_edges *edges,
                                tgr_error *error) {
    if (chance <= 0 || chance > 1)
        return tgr_fail(error, TGR_INVALID, "Q is a probability, above 0 and at most 1");
    TGR_TRY(tgr_check_size(nodes, chance * nodes * (nodes - 1) / 2, error));
    /* Walk the pairs j < i, jumping over the geometric number of them that have no edge. */
    double j = -1;
    for (int32_t i = 1; i < nodes;) {
        j += 1 + floor(log(tgr_random_uniform(stream)) / log1p(-chance));
        while (i < nodes && j >= i)
            j -= i++;
        if (i < nodes)
            tgr_edges_add(edges, i, (int32_t)j);
    }
    return TGR_OK;
}

/* Where `other` is among the `degree` neighbours of `node`, or NULL. */
static int32_t *slot_of(int32_t *lists, size_t degree, int32_t node, int32_t other) {
    int32_t *list = lists + (size_t)node * degree;
    for (size_t k = 0; k < degree; k++)
        if (list[k] == other)
            return list + k;
    return NULL;
}

/* Rewires each link a–b with a random c–d to a–d and c–b, unless that would repeat an edge. */
static void rewire(int32_t *lists, size_t slots, size_t degree, tgr_random *stream) {
    for (size_t slot = 0; slot < slots; slot++) {
        size_t partner = tgr_random_below(stream, slots);
        int32_t a = (int32_t)(slot / degree), b = lists[slot];
        int32_t c = (int32_t)(partner / degree), d = lists[partner];
        if (a == d || c == b || slot_of(lists, degree, a, d) || slot_of(lists, degree, c, b))
            continue;
        int32_t *back_to_a = slot_of(lists, degree, b, a),
                *back_to_c = slot_of(lists, degree, d, c);
        lists[slot] = d;
        *back_to_c = a;
        lists[partner] = b;
        *back_to_a = c;
    }
}

tgr_status tgr_draw_regular(int32_t nodes, double degree, tgr_random *stream, tgr_edges *edges,
                            tgr_error *error) {
    if (degree < 0 || degree >= nodes || degree != floor(degree) || fmod(nodes * degree, 2) != 0)
        return tgr_fail(error, TGR_INVALID,
                        "K must be a whole number below N, with N times K even");
    if (degree > 1000 || nodes * degree * degree > 2e9)
        return tgr_fail(
            error, TGR_INVALID,
            "this is past the limit for a regular graph, which is K <= 1000 and N K^2 <= 2e9");
    TGR_TRY(tgr_check_size(nodes, nodes * degree / 2, error));
    size_t width = (size_t)degree, slots = (size_t)nodes * width;
    int32_t *lists = tgr_zeros(slots, sizeof *lists);
    if (!lists)
        return tgr_no_memory(error);
    for (size_t slot = 0; slot < slots; slot++) { /* start from i ± 1, i ± 2, ..., and i + n/2 */
        int32_t k = (int32_t)(slot % width), hop = k % 2 ? nodes - (k / 2 + 1) : k / 2 + 1;
        if (width % 2 && (size_t)k == width - 1)
            hop = nodes / 2;
        lists[slot] = ((int32_t)(slot / width) + hop) % nodes;
    }
    for (int sweep = 0; sweep < 3 && width > 2; sweep++) /* with K = 2, only a ring is connected */
        rewire(lists, slots, width, stream);
    for (size_t slot = 0; slot < slots; slot++)
        if ((size_t)lists[slot] > slot / width)
            tgr_edges_add(edges, (int32_t)(slot / width), lists[slot]);
    free(lists);
    return TGR_OK;
}

typedef struct {
    double x, y;
    int32_t next; /* the node that entered the same cell before this one, plus 1 */
} point;

tgr_status tgr_draw_geometric(int32_t nodes, double radius, tgr_random *stream, tgr_edges *edges,
                              tgr_error *error) {
    if (radius <= 0)
        return tgr_fail(error, TGR_INVALID, "R is a distance in the unit square, above 0");
    TGR_TRY(tgr_check_size(nodes, fmin(M_PI * radius * radius, 1) * nodes * nodes / 2, error));
    /* Cells are at least R wide, so a node's neighbours are in the nine cells around it. */
    int32_t side = (int32_t)fmax(1, fmin(1 / radius, sqrt(nodes)));
    point *points = tgr_zeros((size_t)nodes, sizeof *points);
    int32_t *latest = tgr_zeros((size_t)side * (size_t)side, sizeof *latest);
    for (int32_t i = 0; points && latest && i < nodes; i++) {
        double x = tgr_random_uniform(stream), y = tgr_random_uniform(stream);
        int32_t column = (int32_t)(x * side), row = (int32_t)(y * side);
        for (int32_t r = TGR_MAX(row - 1, 0); r <= TGR_MIN(row + 1, side - 1); r++)
            for (int32_t c = TGR_MAX(column - 1, 0); c <= TGR_MIN(column + 1, side - 1); c++)
                for (int32_t j = latest[r * side + c] - 1; j >= 0; j = points[j].next - 1) {
                    double dx = points[j].x - x, dy = points[j].y - y;
                    if (dx * dx + dy * dy <= radius * radius)
                        tgr_edges_add(edges, i, j);
                }
        points[i] = (point){x, y, latest[row * side + column]};
        latest[row * side + column] = i + 1;
    }
    tgr_status status = points && latest ? TGR_OK : tgr_no_memory(error);
    free(points);
    free(latest);
    return status;
}

tgr_status tgr_draw_directed(int32_t nodes, double extra, tgr_random *stream, tgr_edges *edges,
                             tgr_error *error) {
    if (extra < 0 || extra >= nodes || extra != floor(extra))
        return tgr_fail(error, TGR_INVALID, "K must be a whole number below N");
    TGR_TRY(tgr_check_size(nodes, nodes * (extra + 1), error));
    for (int32_t i = 0; i < nodes; i++) {
        tgr_edges_add(edges, i, (i + 1) % nodes); /* the ring makes it strongly connected */
        for (uint64_t left = tgr_random_below(stream, 2 * (uint64_t)extra + 1); left > 0; left--)
            tgr_edges_add(edges, i, (int32_t)tgr_random_below(stream, (uint64_t)nodes));
    }
    return TGR_OK;
}
