/* The way that a study's sums take along its links. */
#ifndef TGR_COMM_ROUTE_H
#define TGR_COMM_ROUTE_H

#include <stdbool.h>

/* If all pairs are linked, each site sends straight to every other, which takes one hop and costs
 * no site more than a star costs its centre. Otherwise sums go up and down a tree of shortest paths
 * from the most central site. */
typedef struct {
    bool direct;
    int hops;
    int *parent, *depth; /* per rank; the root's parent is −1 */
} tgr_route;

/* `linked` has sites × sites entries. Returns false without memory. `hops` is −1 if the links leave
 * a site out, and then `depth` is −1 for the sites that rank 0 cannot reach. */
bool tgr_route_find(tgr_route *route, const bool *linked, int sites);
void tgr_route_release(tgr_route *route);

#endif
