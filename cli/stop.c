/* Stopping long work on Ctrl-C, SIGTERM or SIGUSR1. */
#include "stop.h"

#include <signal.h>
#include <stdatomic.h>

#include "clock.h"
#include "output.h"

static atomic_int stop_signal;
static _Atomic(void (*)(void *)) stop_function;
static _Atomic(void *) stop_context;

static void on_signal(int number) {
    /* Wrappers such as timeout deliver one signal twice, sooner than a user could repeat it. */
    static atomic_llong first_at;
    if (!stop_signal) {
        first_at = cli_milliseconds();
        stop_signal = number;
    } else if (number == SIGINT && cli_milliseconds() - first_at > 50) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
    void (*stop)(void *) = stop_function;
    if (stop)
        stop(stop_context);
}

void cli_catch_signals(void (*stop)(void *context), void *context) {
    stop_function = NULL;
    stop_context = context;
    stop_function = stop;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL); /* mpirun passes it on, and kills nobody afterwards */
}

int cli_stop_signal(void) {
    return stop_signal;
}

int cli_stopped_exit_status(void) {
    return CLI_SIGNALLED + (stop_signal ? stop_signal : SIGTERM);
}
