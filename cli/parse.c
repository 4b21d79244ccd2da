/* From the words of a command line to a cli_call. Values stay text: the library checks them. */
#include "parse.h"

#include <popt.h>
#include <stdlib.h>
#include <string.h>

#include "guess.h"
#include "shell.h"

static bool lists(const char *names, const char *name) {
    while (names && *names) {
        size_t length = strcspn(names, " ");
        if (length == strlen(name) && strncmp(names, name, length) == 0)
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

static bool owns(const cli_command *command, const char *name) {
    for (const cli_option *own = command->own; own && own->name; own++)
        if (strcmp(own->name, name) == 0)
            return true;
    return false;
}

size_t cli_list_options(const cli_command *command, tgr_option_info list[CLI_MAX_OPTIONS]) {
    size_t count = 0;
    const tgr_option_info *info = NULL;
    for (size_t i = 0; (info = tgr_option_at(i)); i++) {
        bool taken = (info->topic & command->topics) || lists(command->with, info->name);
        if (taken && !lists(command->without, info->name) && !owns(command, info->name))
            list[count++] = *info;
    }
    for (const cli_option *own = command->own; own && own->name; own++)
        list[count++] = (tgr_option_info){own->name, own->argument, NULL, own->help, 0};
    if (command->distributed)
        list[count++] = (tgr_option_info){"no-mpi", NULL, NULL,
                                          "under srun or mpirun, make each task a separate run", 0};
    list[count++] = (tgr_option_info){"json", NULL, NULL, "print the result as one JSON object", 0};
    list[count++] = (tgr_option_info){"help", NULL, NULL, "show this text", 0};
    return count;
}

static tgr_status refuse_unknown(const cli_command *command, const char *word,
                                 const tgr_option_info *list, size_t count, tgr_error *error) {
    char name[64];
    const char *bare = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(bare, "="), bare);
    cli_guess guess = {.typed = name};
    for (size_t i = 0; i < count; i++)
        cli_consider(&guess, list[i].name);
    if (guess.best)
        return cli_fail(error, TGR_INVALID, "%s has no option %s. Did you mean --%s?",
                        command->name, word, guess.best);
    return cli_fail(error, TGR_INVALID, "%s has no option %s. See 'trackgrad %s --help'.",
                    command->name, word, command->name);
}

/* Takes over `value`, which is NULL for a switch. */
static tgr_status set(cli_call *call, const tgr_option_info *option, char *value,
                      tgr_error *error) {
    if (value && strncmp(value, "--", 2) == 0) {
        cli_set_error(error, TGR_INVALID, "--%s needs a value before %s", option->name, value);
        free(value);
        return TGR_INVALID;
    }
    call->settings[call->setting_count++] = (cli_setting){option->name, value};
    return option->topic
               ? tgr_options_set(call->options, option->name, value ? value : "true", error)
               : TGR_OK;
}

static tgr_status read_words(const cli_command *command, int count, const char **words,
                             cli_call *call, tgr_error *error) {
    tgr_option_info list[CLI_MAX_OPTIONS];
    struct poptOption table[CLI_MAX_OPTIONS + 1] = {{0}};
    size_t options = cli_list_options(command, list);
    for (size_t i = 0; i < options; i++)
        table[i] = (struct poptOption){.longName = list[i].name,
                                       .shortName = strcmp(list[i].name, "help") == 0 ? 'h' : 0,
                                       .argInfo = list[i].argument ? POPT_ARG_STRING : 0,
                                       .val = (int)i + 1};
    poptContext context = poptGetContext(NULL, count, words, table, POPT_CONTEXT_ARG_OPTS);
    tgr_status status = TGR_OK;
    /* Reads on after the first error, because --no-mpi decides how that is reported. */
    for (int code = 0; !cli_value(call, "help") && (code = poptGetNextOpt(context)) != -1;) {
        const char *word = code < 0 ? poptBadOption(context, 0) : NULL;
        tgr_error fault;
        tgr_status read = TGR_OK;
        if (code == 0)
            call->operands[call->operand_count++] = poptGetOptArg(context);
        else if (code > 0)
            read = set(call, &list[code - 1],
                       list[code - 1].argument ? poptGetOptArg(context) : NULL, &fault);
        else if (code == POPT_ERROR_BADOPT)
            read = refuse_unknown(command, word, list, options, &fault);
        else
            read = cli_fail(&fault, TGR_INVALID, "%s: %s", word, poptStrerror(code));
        if (status == TGR_OK && read != TGR_OK) {
            status = read;
            *error = fault;
        }
    }
    poptFreeContext(context);
    return status;
}

tgr_status cli_parse(const cli_command *command, int count, const char **words, cli_call *call,
                     bool *help, tgr_error *error) {
    call->operands = calloc(count, sizeof *call->operands);
    call->settings = calloc(count, sizeof *call->settings);
    call->line = cli_shell_line(count, words);
    if (!call->operands || !call->settings || !call->line)
        return cli_no_memory(error);
    tgr_status status = tgr_options_new(&call->options, error);
    if (status == TGR_OK)
        status = read_words(command, count, words, call, error);
    call->json = cli_value(call, "json");
    *help = cli_value(call, "help");
    if (*help)
        return TGR_OK;
    if (status == TGR_OK && call->operand_count > command->most_operands)
        return cli_fail(error, TGR_INVALID, "unexpected '%s'. Usage: trackgrad %s %s [options]",
                        call->operands[command->most_operands], command->name, command->operands);
    if (status == TGR_OK && call->operand_count < command->least_operands)
        return cli_fail(error, TGR_INVALID, "%s needs %s. See 'trackgrad %s --help'.",
                        command->name, command->operands, command->name);
    return status;
}

void cli_call_release(cli_call *call) {
    for (size_t i = 0; i < call->operand_count; i++)
        free((char *)call->operands[i]);
    for (size_t i = 0; i < call->setting_count; i++)
        free(call->settings[i].value);
    free(call->operands);
    free(call->settings);
    free(call->line);
    tgr_options_free(call->options);
}
