/* The readable log of what leaves a site. */
#include "comm/disclosure.h"

#include <jansson.h>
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

/* A fact is a line, with its name as it is sent. Quoting keeps a name or a value to that line. */
static void show_fact(FILE *log, const char *name, const json_t *value) {
    json_t *quoted = json_string(name);
    json_dumpf(quoted, log, JSON_ENCODE_ANY);
    json_decref(quoted);
    fputs(": ", log);
    if (json_is_boolean(value))
        fputs(json_is_true(value) ? "yes" : "no", log);
    else
        json_dumpf(value, log, JSON_ENCODE_ANY);
}

/* Facts about the data are sent as one JSON object in a list. Other text is shown as it stands. */
static void show_text(FILE *log, const char *text, size_t length) {
    json_t *list = json_loadb(text, length, 0, NULL);
    json_t *facts = json_array_size(list) == 1 ? json_array_get(list, 0) : NULL, *value = NULL;
    const char *name = NULL, *before = " ";
    json_object_foreach(facts, name, value) {
        fputs(before, log);
        show_fact(log, name, value);
        before = "\n            ";
    }
    if (json_object_size(facts) == 0)
        fprintf(log, " %.*s", (int)length, text);
    json_decref(list);
}

static void show_open(FILE *log, const tgr_round_offer *offer) {
    size_t count = offer->open_bytes / sizeof(double);
    fputs("    open:  ", log);
    if (offer->open_kind == TGR_OPEN_TEXT) {
        show_text(log, offer->open, offer->open_bytes);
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
