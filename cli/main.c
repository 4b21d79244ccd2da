/* The trackgrad program: finds the command, parses its options and runs it. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "guess.h"
#include "help.h"
#include "parse.h"
#include "ranks.h"

#define COMMAND(name) extern const cli_command cli_##name;
#include "commands.def"
#undef COMMAND

static const cli_command *const commands[] = {
#define COMMAND(name) &cli_##name,
#include "commands.def" /* NOLINT(readability-duplicate-include) */
    NULL};

static tgr_status find_command(const char *name, const cli_command **found, tgr_error *error) {
    cli_guess guess = {.typed = name};
    for (const cli_command *const *command = commands; *command; command++) {
        *found = *command;
        if (strcmp((*command)->name, name) == 0)
            return TGR_OK;
        cli_consider(&guess, (*command)->name);
    }
    if (guess.best)
        return cli_fail(error, TGR_INVALID, "there is no command '%s'. Did you mean '%s'?", name,
                        guess.best);
    return cli_fail(error, TGR_INVALID, "there is no command '%s'. See 'trackgrad --help'.", name);
}

/* Results that did not reach standard output are a failure, whatever the command made of them. */
static int flush_results(int exit_status) {
    cli_progress_clear();
    if (fflush(stdout) == 0 && !ferror(stdout))
        return exit_status;
    fprintf(stderr, "trackgrad: cannot write to standard output: %s\n", strerror(errno));
    return CLI_FAILED;
}

static int run_command(int count, const char **words) {
    tgr_error error;
    const cli_command *command = NULL;
    tgr_status status = find_command(words[0], &command, &error);
    if (status != TGR_OK)
        return cli_exit_status(status, &error);

    cli_call call = {0};
    bool help = false;
    status = cli_parse(command, count, words, &call, &help, &error);
    if (command->distributed && !help)
        status = cli_join_ranks(&call, status, &error);
    int exit_status = CLI_DONE;
    if (status != TGR_OK)
        exit_status = cli_group_exit_status(call.group, status, &error);
    else if (!help)
        exit_status = command->run(&call);
    else
        cli_print_help(command);
    exit_status = flush_results(exit_status);
    tgr_group_abort_if_broken(call.group, exit_status);
    tgr_group_free(call.group);
    cli_call_release(&call);
    return exit_status;
}

int main(int count, char **arguments) {
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size then fails a write, as a full disk does */
    const char **words = (const char **)arguments + 1;
    if (count < 2) {
        cli_print_overview(stderr, commands);
        return CLI_USAGE;
    }
    bool help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
                strcmp(words[0], "help") == 0;
    if (help && count > 2)
        return run_command(2, (const char *[]){words[1], "--help", NULL});
    if (help)
        cli_print_overview(stdout, commands);
    else if (strcmp(words[0], "--version") == 0)
        printf("trackgrad %s\n", tgr_version());
    else
        return run_command(count - 1, words);
    return flush_results(CLI_DONE);
}
