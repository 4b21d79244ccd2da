/* Joining the other ranks, and saying what to do if MPI cannot start. */
#include "ranks.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output.h"
#include "trackgrad/group.h"

static const char remedy[] = "For a separate run in each task, add --no-mpi";

/* An MPI that cannot start ends the process without returning, and without running exit handlers.
 * So a child process waits on a pipe, which closes if this process ends, and then explains. */
typedef struct {
    pid_t child; /* not positive if there is none */
    int pipe_end;
} witness;

static witness call_witness(int tasks) {
    char message[512];
    int length = snprintf(message, sizeof message,
                          "trackgrad: this is one of %d tasks, but MPI could not start. For one "
                          "shared run, use srun --mpi=pmix, or the mpirun of the MPI that "
                          "trackgrad was built with. %s\n",
                          tasks, remedy);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return (witness){0, -1};
    pid_t child = fork();
    if (child == 0) {
        char byte = 0;
        close(ends[1]);
        _exit(read(ends[0], &byte, 1) == 0 && write(STDERR_FILENO, message, (size_t)length) > 0);
    }
    close(ends[0]);
    return (witness){child, ends[1]};
}

static void dismiss(witness called) {
    if (called.child > 0) {
        kill(called.child, SIGKILL);
        waitpid(called.child, NULL, 0);
    }
    if (called.pipe_end >= 0)
        close(called.pipe_end);
}

tgr_status cli_join_ranks(cli_call *call, tgr_status parsed, tgr_error *error) {
    int tasks = tgr_group_launched_size();
    if (tasks == 1 || cli_value(call, "no-mpi"))
        return parsed;
    tgr_error failure;
    witness called = call_witness(tasks);
    tgr_status status = tgr_group_from_launcher(call->options, &call->group, &failure);
    dismiss(called);
    if (status != TGR_OK)
        return cli_fail(error, status, "%s. %s", failure.message, remedy);
    return tgr_group_agree(call->group, parsed, error);
}
