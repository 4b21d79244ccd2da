/* Stopping long work on Ctrl-C, SIGTERM or SIGUSR1. */
#ifndef TGR_CLI_STOP_H
#define TGR_CLI_STOP_H

/* From now on, these signals only set cli_stop_signal and call `stop(context)`, which must be
 * safe in a signal handler and may be NULL. A second Ctrl-C ends the program at once. Call it again
 * before `context` is freed. */
void cli_catch_signals(void (*stop)(void *context), void *context);

/* The signal that asked the program to stop, or 0. */
int cli_stop_signal(void);

/* The exit status of work that was stopped. A signal that reached only another rank counts as
 * SIGTERM. */
int cli_stopped_exit_status(void);

#endif
