/* What a command is, and what it is given. Each lives in a file of its own, as
 * `const cli_command cli_NAME`, and has a line in commands.def. */
#ifndef TGR_CLI_COMMAND_H
#define TGR_CLI_COMMAND_H

#include "output.h"
#include "progress.h"
#include "trackgrad/trackgrad.h"

/* An option of one command, as opposed to those in the library's table. It may be repeated. If it
 * has the name of a library option it stands in for that, and the command gets the values. */
typedef struct {
    const char *name;     /* without the dashes */
    const char *argument; /* a placeholder for the help; NULL for a switch */
    const char *help;
} cli_option;

typedef struct {
    const char *name;
    char *value;
} cli_setting;

/* A parsed command line. */
typedef struct {
    const char **operands;
    size_t operand_count;
    tgr_options *options;  /* the library's options, which the command may change */
    cli_setting *settings; /* all options, in the order given */
    size_t setting_count;
    bool json;               /* --json was given */
    char *line;              /* the whole command, quoted for a shell */
    struct tgr_group *group; /* the ranks of mpirun, for a command that is `distributed` */
} cli_call;

typedef struct {
    const char *name;
    const char *operands; /* for the help, such as "MODEL DATA" */
    const char *purpose;  /* one short line in lower case */
    const char *details;  /* the end of the help: more words and examples, or NULL */
    size_t least_operands, most_operands;
    unsigned topics;        /* the tgr_topic values whose options it takes */
    const char *with;       /* library options that it takes besides, such as "out seed" */
    const char *without;    /* options of its topics that it does not take */
    const cli_option *own;  /* ends with an entry that has no name; or NULL */
    bool distributed;       /* it runs across the ranks of mpirun */
    int (*run)(cli_call *); /* returns the exit status */
} cli_command;

/* Value number `index` of an option, or NULL past the last. A switch has
 * the value "true". */
const char *cli_value_at(const cli_call *call, const char *name, size_t index);

/* The last value that the option was given, or NULL. */
const char *cli_value(const cli_call *call, const char *name);

/* That value as a finite number from `least` to `most`. `*number` stays as it is if the option was
 * not given. */
tgr_status cli_number(const cli_call *call, const char *name, double least, double most,
                      double *number, tgr_error *error);

#endif
