/* A schedule of steps, from and to the text of the options `decay` and `warmup`. */
#include "solver/decay.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

static const struct {
    const char *name;
    tgr_decay decay;
    double power, factor; /* the factor unless one is given */
} rules[] = {{"inverse", TGR_DECAY_POWER, 1, 0},
             {"sqrt", TGR_DECAY_POWER, 0.5, 0},
             {"cosine", TGR_DECAY_COSINE, 0, 0},
             {"step", TGR_DECAY_STEPS, 0, 0.1},
             {"milestones", TGR_DECAY_MILESTONES, 0, 0.1}};

/* Reads up to `most` numbers with commas between them. Returns their count, or 0 for other text. */
static int parse_numbers(const char *text, double *numbers, int most) {
    for (int count = 0; count < most; count++) {
        char item[64];
        size_t length = strcspn(text, ",");
        if (length >= sizeof item)
            return 0;
        tgr_format(item, sizeof item, "%.*s", (int)length, text);
        if (!tgr_parse_real(item, &numbers[count]))
            return 0;
        if (!text[length])
            return count + 1;
        text += length + 1;
    }
    return 0;
}

/* Iterations are rising whole numbers, so a last number below 1 is the factor. */
static bool parse_arguments(const char *text, tgr_schedule *schedule) {
    double numbers[TGR_MOST_MILESTONES + 1];
    int count = parse_numbers(text, numbers, TGR_LENGTH(numbers));
    if (count == 0)
        return false;
    schedule->span = numbers[0];
    if (schedule->decay == TGR_DECAY_POWER)
        return count == 1 && schedule->span > 0;
    if (count > 1 && numbers[count - 1] < 1)
        schedule->factor = numbers[--count];
    if (count > (schedule->decay == TGR_DECAY_MILESTONES ? TGR_MOST_MILESTONES : 1))
        return false;
    for (int k = 0; k < count; k++) {
        if (numbers[k] != floor(numbers[k]) || numbers[k] <= (k ? numbers[k - 1] : 0))
            return false;
        schedule->milestones[schedule->milestone_count++] = numbers[k];
    }
    return schedule->decay == TGR_DECAY_COSINE ? schedule->factor >= 0 : schedule->factor > 0;
}

static tgr_status parse_decay(const tgr_settings *settings, tgr_schedule *schedule,
                              tgr_error *error) {
    const char *rule = settings->decay;
    if (strcmp(rule, "auto") == 0 || strcmp(rule, "none") == 0)
        return TGR_OK;
    if (strcmp(rule, "cosine") == 0) {
        schedule->decay = TGR_DECAY_COSINE;
        schedule->span = fmax((double)settings->iterations.value, 1);
        return settings->iterations.is_number
                   ? TGR_OK
                   : tgr_fail(error, TGR_INVALID,
                              "--decay cosine needs a length: give --iterations, or cosine:T");
    }
    for (size_t k = 0; k < TGR_LENGTH(rules); k++) {
        const char *arguments = tgr_after_name(rule, rules[k].name);
        schedule->decay = rules[k].decay;
        schedule->power = rules[k].power;
        schedule->factor = rules[k].factor;
        if (arguments && parse_arguments(arguments, schedule))
            return TGR_OK;
    }
    return tgr_fail(error, TGR_INVALID,
                    "--decay takes none, inverse:T, sqrt:T, cosine[:T[,F]], step:T[,F] or "
                    "milestones:T1,T2,...[,F], with T > 0, at most %d rising milestones and a "
                    "factor F below 1, not '%s'",
                    TGR_MOST_MILESTONES, rule);
}

tgr_status tgr_parse_schedule(const tgr_settings *settings, tgr_schedule *schedule,
                              tgr_error *error) {
    schedule->warmup = (double)settings->warmup;
    TGR_TRY(parse_decay(settings, schedule, error));
    if (schedule->decay == TGR_DECAY_COSINE && schedule->span <= schedule->warmup)
        return tgr_fail(error, TGR_INVALID,
                        "the cosine ends at iteration %.0f, so --warmup must be less than that",
                        schedule->span);
    return TGR_OK;
}

tgr_decay_text tgr_decay_name(const tgr_schedule *schedule) {
    tgr_decay_text name = {"none"};
    for (size_t k = 0; k < TGR_LENGTH(rules); k++) {
        if (rules[k].decay != schedule->decay || rules[k].power != schedule->power)
            continue;
        tgr_format(name.text, sizeof name.text, "%s:%.*g", rules[k].name,
                   schedule->power > 0 ? 6 : 15, schedule->span);
        for (int m = 1; m < schedule->milestone_count; m++)
            tgr_append(name.text, sizeof name.text, ",", "%.15g", schedule->milestones[m]);
        if (schedule->factor > 0)
            tgr_append(name.text, sizeof name.text, ",", "%s", tgr_number(schedule->factor).text);
    }
    return name;
}
