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
    .purpose = "make a site's private key for a study, and print its public key",
    .details = "FILE gets the private key, and stays at the site. The public key goes into the\n"
               "study file: see 'trackgrad join --help'.\n\n"
               "Example:\n"
               "  trackgrad key north.key\n",
    .least_operands = 1,
    .most_operands = 1,
    .own = (const cli_option[]){{"show", NULL, "print the public key of an existing FILE"}, {0}},
    .run = run_key,
};
