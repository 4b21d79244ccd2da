/* The texts of --help, laid out from the tables of commands and options. */
#include "help.h"

#include <ctype.h>
#include <string.h>

#include "parse.h"

enum { HELP_COLUMN = 28, PAGE_WIDTH = 80 };

void cli_print_overview(FILE *stream, const cli_command *const *commands) {
    fputs("trackgrad: decentralized machine learning by gradient tracking\n\n"
          "Usage: trackgrad COMMAND [options]\n\nCommands:\n",
          stream);
    for (; *commands; commands++)
        fprintf(stream, "  %-11s%s\n", (*commands)->name, (*commands)->purpose);
    fputs("\nTo start:\n"
          "  trackgrad train data.csv --network ring:8 --out run\n"
          "  trackgrad predict run/model.json new.csv\n\n"
          "'trackgrad COMMAND --help' lists a command's options, with their defaults in\n"
          "brackets. 'trackgrad --version' gives the version.\n\n"
          "Exit status:\n"
          "  0  done                   3  the run diverged\n"
          "  1  the system failed      4  the run did not converge\n"
          "  2  bad usage or input     130, 138, 143  stopped by Ctrl-C, SIGUSR1, SIGTERM\n",
          stream);
}

/* An option of several topics stands under the first. */
static const char *heading(tgr_topic topics) {
    switch (topics & -topics) {
    case TGR_TOPIC_DATA:
        return "Data";
    case TGR_TOPIC_MODEL:
        return "Model";
    case TGR_TOPIC_NETWORK:
        return "Network";
    case TGR_TOPIC_METHOD:
        return "Method";
    case TGR_TOPIC_RUN:
        return "Run";
    case TGR_TOPIC_CHECKPOINT:
        return "Files";
    default:
        return "Options";
    }
}

static void print_option(const tgr_option_info *option) {
    int column = printf("  --%s %s", option->name, option->argument ? option->argument : "");
    char text[512], *rest = NULL;
    bool has_default = option->argument && option->fallback;
    snprintf(text, sizeof text, "%s%s%s%s", option->help, has_default ? " [" : "",
             has_default ? option->fallback : "", has_default ? "]" : "");
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (column + 1 + (int)strlen(word) > PAGE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", word);
    }
    putchar('\n');
}

void cli_print_help(const cli_command *command) {
    printf("Usage: trackgrad %s %s [options]\n\n%c%s.\n", command->name, command->operands,
           toupper((unsigned char)command->purpose[0]), command->purpose + 1);
    tgr_option_info list[CLI_MAX_OPTIONS];
    size_t count = cli_list_options(command, list);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || heading(list[i].topic) != heading(list[i - 1].topic))
            printf("\n%s:\n", heading(list[i].topic));
        print_option(&list[i]);
    }
    if (command->details)
        printf("\n%s", command->details);
}
