/* The readable log of what leaves a site. */
#include "comm/disclosure.h"

#include <string.h>
#include <time.h>

#include "base/text.h"
#include "comm/round_state.h"

enum { MOST_NUMBERS_SHOWN = 16 };

void tgr_disclose_start(tgr_group *group) {
    FILE *log = group->rounds->log;
    if (!log)
        return;
    const char *own = tgr_study_site(group, group->rank);
    char now[32] = "";
    strftime(now, sizeof now, "%F %T UTC", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    if (tgr_group_is_dry_run(group))
        fprintf(log, "What would leave the site %s. Nothing was sent.\n", own);
    else
        fprintf(log, "What left the site %s, in the run that began at %s.\n", own, now);
    for (int rank = 0; group->size > 1 && rank < group->size; rank++)
        fprintf(log, "%s%s%s", rank == 0 ? "The sites are " : ", ", tgr_study_site(group, rank),
                rank + 1 == group->size ? ".\n" : "");
    fputs("Every site can read what is open. Of what is masked, the sites learn the sum over all "
          "sites.\n",
          log);
    if (group->size == 2)
        fputs("With two sites, that sum tells each the other's share.\n", log);
    fputc('\n', log);
}

static void show_open(FILE *log, const tgr_round_offer *offer) {
    size_t count = offer->open_bytes / sizeof(double);
    fputs("    open:  ", log);
    if (offer->open_kind == TGR_OPEN_TEXT) {
        fputc(' ', log);
        fwrite(offer->open, 1, offer->open_bytes, log);
    } else if (offer->open_kind == TGR_OPEN_NUMBERS && count <= MOST_NUMBERS_SHOWN) {
        for (size_t k = 0; k < count; k++)
            fprintf(log, " %s", tgr_number(((const double *)offer->open)[k]).text);
    } else if (offer->open_kind == TGR_OPEN_NUMBERS) {
        fprintf(log, " %zu numbers", count);
    } else {
        fprintf(log, " %zu bytes", offer->open_bytes);
    }
    fputc('\n', log);
}

bool tgr_disclose_round(tgr_group *group, const tgr_round_offer *offer) {
    const struct tgr_rounds *rounds = group->rounds;
    FILE *log = rounds->log;
    if (!log)
        return true;
    fprintf(log, "%llu. %s\n", (unsigned long long)rounds->count + 1,
            rounds->subject ? rounds->subject : "Numbers that keep the sites in step");
    if (rounds->second_subject)
        fprintf(log, "    %s\n", rounds->second_subject);
    if (rounds->count == 0)
        fputs("    open:   a new public key for the masks, with this site's signature\n", log);
    if (offer->open_bytes > 0)
        show_open(log, offer);
    if (offer->numbers > 0)
        fprintf(log, "    masked: %zu number%s\n", offer->numbers, offer->numbers > 1 ? "s" : "");
    return fflush(log) == 0 && !ferror(log);
}
