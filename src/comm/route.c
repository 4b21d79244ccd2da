/* The way that a study's sums take along its links. */
#include "comm/route.h"

#include "base/memory.h"

/* Breadth first. Returns the tree's height, or −1 if it does not reach every site. */
static int grow_tree(tgr_route *route, const bool *linked, int sites, int root, int *queue) {
    for (int site = 0; site < sites; site++)
        route->parent[site] = route->depth[site] = -1;
    route->depth[root] = 0;
    queue[0] = root;
    int count = 1;
    for (int next = 0; next < count && count < sites; next++) {
        for (int from = queue[next], to = 0; to < sites; to++) {
            if (!linked[from * sites + to] || route->depth[to] >= 0)
                continue;
            route->parent[to] = from;
            route->depth[to] = route->depth[from] + 1;
            queue[count++] = to;
        }
    }
    return count == sites ? route->depth[queue[count - 1]] : -1;
}

bool tgr_route_find(tgr_route *route, const bool *linked, int sites) {
    int *space = tgr_zeros(3 * (size_t)sites, sizeof *space);
    if (!space)
        return false;
    *route = (tgr_route){.parent = space, .depth = space + sites};
    int *queue = route->depth + sites, centre = 0, least = sites, most = 0;
    for (int root = 0; root < sites; root++) {
        int height = grow_tree(route, linked, sites, root, queue);
        centre = height < least ? root : centre;
        least = TGR_MIN(least, height);
        most = TGR_MAX(most, height);
    }
    grow_tree(route, linked, sites, centre, queue);
    route->direct = least >= 0 && most <= 1;
    route->hops = least < 0 ? -1 : route->direct ? most : 2 * least;
    return true;
}

void tgr_route_release(tgr_route *route) {
    free(route->parent); /* and `depth` */
}
