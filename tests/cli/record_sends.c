/* Preloaded into every rank, this appends each message that it sends to the file sent-RANK. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

typedef int send_call(const void *, int, void *, int, int, void *, void *);
send_call MPI_Isend;

/* The MPI plug-in sends bytes, and by this call alone. */
int MPI_Isend(const void *data, int bytes, void *type, int peer, int tag, void *comm,
              void *request) {
    char path[64];
    snprintf(path, sizeof path, "sent-%s", getenv("OMPI_COMM_WORLD_RANK"));
    FILE *file = fopen(path, "ab");
    if (!file || fwrite(data, 1, (size_t)bytes, file) != (size_t)bytes || fclose(file) != 0)
        abort();
    send_call *send = NULL;
    *(void **)&send = dlsym(dlopen("libmpi.so", RTLD_LAZY), "PMPI_Isend");
    return send(data, bytes, type, peer, tag, comm, request);
}
