/* trackgrad key: a site's key for studies. */
#include "command.h"

static int run_key(cli_call *call) {
    tgr_error error;
    tgr_public_key key;
    tgr_status status =
        (cli_value(call, "show") ? tgr_key_show : tgr_key_new)(call->operands[0], &key, &error);
    if (status == TGR_OK)
        printf(call->json ? "{\"key\": \"%s\"}\n" : "%s\n", key.text);
    return cli_exit_status(status, &error);
}

const cli_command cli_key = {
    .name = "key",
    .operands = "FILE",
    .purpose = "make a site's private key, and print its public form",
    .details = "The file stays at the site. The line that is printed goes into the study.\n\n"
               "Example:\n"
               "  trackgrad key north.key\n",
    .least_operands = 1,
    .most_operands = 1,
    .own = (const cli_option[]){{"show", NULL, "print the public form of a key that exists"}, {0}},
    .run = run_key,
};
