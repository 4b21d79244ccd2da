/* The MPI plug-in: the only file that calls MPI and METIS. See comm/transport.h. */
#include <metis.h>
#include <mpi.h>
#include <stdlib.h>

#include "comm/transport.h"

typedef struct __attribute__((may_alias)) {
    MPI_Request request;
    int awaited_bytes; /* 0 for a send */
} transfer;

_Static_assert(sizeof(transfer) <= sizeof(tgr_ticket), "a ticket must hold a transfer");

struct tgr_channel {
    MPI_Comm comm;
    bool owns_mpi; /* MPI was initialised for this channel */
};

static MPI_Request *request_of(tgr_ticket *ticket) {
    return &((transfer *)ticket)->request;
}

static void close_channel(tgr_channel *channel, bool orderly) {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (orderly && !finalized) {
        MPI_Comm_free(&channel->comm);
        if (channel->owns_mpi)
            MPI_Finalize();
    }
    free(channel);
}

static const char *open_channel(const int *handle, tgr_channel **channel, int *rank, int *size) {
    int initialized = 0, finalized = 0, level = 0, inter = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    if (finalized)
        return "MPI has already been finalised in this process";
    if (!initialized && handle)
        return "a communicator was given, but the MPI that trackgrad was built with is not "
               "initialised";
    if (!initialized && MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level) != MPI_SUCCESS)
        return "MPI could not be initialised";
    MPI_Comm given = handle ? MPI_Comm_f2c(*handle) : MPI_COMM_WORLD, comm = MPI_COMM_NULL;
    if (!given || given == MPI_COMM_NULL || MPI_Comm_test_inter(given, &inter) != MPI_SUCCESS ||
        inter || MPI_Comm_dup(given, &comm) != MPI_SUCCESS)
        return "the communicator is not a valid intracommunicator";
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_rank(comm, rank);
    MPI_Comm_size(comm, size);
    *channel = malloc(sizeof **channel);
    if (!*channel)
        return "out of memory";
    **channel = (tgr_channel){comm, !initialized};
    return NULL;
}

static void abort_job(tgr_channel *channel, int exit_status) {
    MPI_Abort(channel->comm, exit_status);
}

static bool start_send(tgr_channel *channel, int peer, int tag, const void *data, int bytes,
                       tgr_ticket *ticket) {
    tgr_ticket unwatched;
    MPI_Request *request = request_of(ticket ? ticket : &unwatched);
    return MPI_Isend(data, bytes, MPI_BYTE, peer, tag, channel->comm, request) == MPI_SUCCESS &&
           (ticket || MPI_Request_free(request) == MPI_SUCCESS);
}

static bool start_receive(tgr_channel *channel, int peer, int tag, void *data, int bytes,
                          tgr_ticket *ticket) {
    ((transfer *)ticket)->awaited_bytes = bytes;
    return MPI_Irecv(data, bytes, MPI_BYTE, peer, tag, channel->comm, request_of(ticket)) ==
           MPI_SUCCESS;
}

static tgr_delivery test(tgr_ticket *ticket) {
    int done = 0, bytes = 0, awaited = ((transfer *)ticket)->awaited_bytes;
    MPI_Status status;
    int result = MPI_Test(request_of(ticket), &done, &status);
    if (result != MPI_SUCCESS) { /* codes are the implementation's own; only classes are standard */
        int kind = MPI_ERR_UNKNOWN;
        MPI_Error_class(result, &kind);
        return kind == MPI_ERR_TRUNCATE ? TGR_WRONG_SIZE : TGR_LOST;
    }
    if (done && awaited > 0)
        MPI_Get_count(&status, MPI_BYTE, &bytes);
    return !done ? TGR_PENDING : bytes == awaited ? TGR_DELIVERED : TGR_WRONG_SIZE;
}

static void cancel(tgr_ticket *ticket) {
    MPI_Cancel(request_of(ticket));
    MPI_Request_free(request_of(ticket));
}

static int probe(tgr_channel *channel, int tag) {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, channel->comm, &found, &status);
    return found ? status.MPI_SOURCE : -1;
}

static bool partition(int32_t nodes, const size_t *first, const int32_t *neighbour, int parts,
                      int32_t *part) {
    size_t count = (size_t)nodes, links = first[nodes];
    idx_t *starts = links <= IDX_MAX ? calloc(2 * count + 1 + links, sizeof(idx_t)) : NULL;
    if (!starts)
        return false;
    idx_t *where = starts + count + 1, *ends = where + count;
    for (size_t i = 0; i <= count; i++)
        starts[i] = (idx_t)first[i];
    for (size_t k = 0; k < links; k++)
        ends[k] = neighbour[k];
    idx_t options[METIS_NOPTIONS], vertices = nodes, constraints = 1, wanted = parts, cut = 0;
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = 1;
    int32_t own_state[32]; /* METIS seeds and draws from rand(), whose state is the program's */
    char *program_state = initstate(1, (char *)own_state, sizeof own_state);
    bool done = METIS_PartGraphRecursive(&vertices, &constraints, starts, ends, NULL, NULL, NULL,
                                         &wanted, NULL, NULL, options, &cut, where) == METIS_OK;
    setstate(program_state);
    for (size_t i = 0; i < count; i++)
        part[i] = (int32_t)where[i];
    free(starts);
    return done;
}

TGR_API const tgr_transport tgr_mpi_transport = {
    .version = TGR_VERSION,
    .open = open_channel,
    .close = close_channel,
    .abort = abort_job,
    .send = start_send,
    .receive = start_receive,
    .test = test,
    .cancel = cancel,
    .probe = probe,
    .partition = partition,
};
