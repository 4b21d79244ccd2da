/* One axis of a plot: its range, where a value lands on it, and its ticks. */
#include "report/scale.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { MOST_LABELS = 7 };
static const double margin = 0.03; /* of the range, at each end */

bool tgr_can_place(double value, bool log) {
    return fabs(value) <= 1e290 && (!log || value >= 1e-290); /* leaves room for the margin */
}

double tgr_place(const tgr_scale *scale, double value) {
    if (!tgr_can_place(value, scale->log))
        return NAN;
    double share = ((scale->log ? log10(value) : value) - scale->low) / (scale->high - scale->low);
    /* Renderers lose precision on coordinates far outside the picture. */
    return scale->start + fmax(-100, fmin(share, 100)) * (scale->end - scale->start);
}

/* The least of 1, 2, 5, 10, 20... times a power of ten that is at least `value`. */
static double round_step(double value) {
    double unit = pow(10, floor(log10(value))), ratio = value / unit;
    if (ratio <= 2)
        return unit * (ratio <= 1 ? 1 : 2);
    return unit * (ratio <= 5 ? 5 : 10);
}

static tgr_tick *add_tick(tgr_scale *scale, double value, bool major) {
    tgr_tick *tick = &scale->ticks[scale->tick_count++];
    *tick = (tgr_tick){.value = value, .major = major};
    return tick;
}

static void add_even_ticks(tgr_scale *scale, double low, double high, bool whole) {
    double step = fmax(round_step((high - low) / MOST_LABELS), whole ? 1 : 0);
    double largest = fmax(fabs(low), fabs(high));
    if (largest >= 1e5)
        scale->power = 3 * (int)floor(log10(largest) / 3);
    else if (largest < 1e-2)
        scale->power = (int)floor(log10(largest));
    double unit = pow(10, scale->power);
    int decimals = (int)fmax(0, ceil(-log10(step / unit) - 1e-6));
    for (int64_t k = (int64_t)ceil(low / step); (double)k * step <= high; k++) {
        tgr_tick *tick = add_tick(scale, (double)k * step, true);
        tgr_format(tick->text, sizeof tick->text, "%s%.*f", k < 0 ? "−" : "", k ? decimals : 0,
                   fabs(tick->value) / unit);
    }
}

static void label_power(tgr_tick *tick, int digit, int power) {
    if (digit == 1)
        tgr_format(tick->text, sizeof tick->text, "10");
    else
        tgr_format(tick->text, sizeof tick->text, "%d×10", digit);
    tgr_format(tick->power, sizeof tick->power, "%s%d", power < 0 ? "−" : "", abs(power));
}

/* Labels at 1, 2 and 5 over a short range, else at some decades; minor ticks while they fit. */
static void add_log_ticks(tgr_scale *scale) {
    double decades = scale->high - scale->low;
    int stride = (int)round_step(fmax(1, decades / (MOST_LABELS + 1)));
    bool short_range = decades < 2.2;
    bool plain = scale->low > -3.5 && scale->high < 4.5;
    for (int power = (int)floor(scale->low); power <= (int)floor(scale->high); power++) {
        for (int digit = 1; digit <= (decades < 7 ? 9 : 1); digit++) {
            double place = power + log10(digit);
            bool major = digit == 1 ? power % stride == 0 : short_range && 10 % digit == 0;
            if (place < scale->low || place > scale->high || (!major && stride > 5))
                continue;
            tgr_tick *tick = add_tick(scale, digit * pow(10, power), major);
            if (short_range && plain)
                tgr_format(tick->text, sizeof tick->text, "%g", tick->value);
            else
                label_power(tick, digit, power);
        }
    }
}

void tgr_fit_scale(tgr_scale *scale, double least, double most, bool log, bool whole) {
    memset(scale, 0, sizeof *scale);
    double low = log ? log10(least) : least, high = log ? log10(most) : most;
    double size = log ? 1 : fmax(fabs(low), fabs(high)), room = margin * (high - low);
    if (high - low <= fmax(1e-7 * size, 1e-290)) /* one value, as far as a label could tell */
        room = log || whole || size < 1e-280 ? fmax(1, 0.1 * size) : 0.1 * size;
    scale->log = log;
    scale->low = low - room;
    scale->high = high + room;
    if (!log)
        add_even_ticks(scale, scale->low, scale->high, whole);
    else if (scale->high - scale->low < 0.9)
        add_even_ticks(scale, pow(10, scale->low), pow(10, scale->high), whole);
    else
        add_log_ticks(scale);
}
