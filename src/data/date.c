/* Reading dates and times of day. */
#include "data/date.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"
#include "data/number.h"

enum {
    SHORTEST_DATE = sizeof "1/2/03" - 1,
    LONGEST_DATE = 64,
    PIVOT_YEAR = 69, /* as in POSIX: 69 is 1969, and 68 is 2068 */
    /* Forms that might as well be codes are dates only within these years. */
    EARLIEST_YEAR = 1900,
    LATEST_YEAR = 2099
};

static const char *const months[] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday"};

/* A day, a month or a year, as it was written. */
typedef struct {
    int value;
    int digits; /* 0 for the name of a month */
    char after; /* the byte that follows it */
} piece;

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_letter(char byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static bool skip_word(const char **at, const char *word) {
    bool found = (**at | 0x20) == (*word | 0x20) && strncasecmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

static piece read_digits(const char **at, int most) {
    piece number = {0};
    for (; number.digits < most && is_digit(**at); number.digits++)
        number.value = 10 * number.value + (*(*at)++ - '0');
    return number;
}

/* The number from 1 of the name that comes next, whole or cut to three letters or more; or 0. */
static int read_name(const char **at, const char *const *names, size_t count) {
    size_t length = 0;
    while (is_letter((*at)[length]))
        length++;
    for (size_t k = 0; length >= 3 && k < count; k++) {
        if ((**at | 0x20) == (*names[k] | 0x20) && strncasecmp(*at, names[k], length) == 0) {
            *at += length;
            return (int)k + 1;
        }
    }
    return 0;
}

/* Reads up to three pieces, and returns how many; 0 if something else is in the way. */
static size_t read_pieces(const char **at, piece *pieces) {
    static const char *const units[] = {"\u5e74", "\u6708",
                                        "\u65e5"}; /* as in Chinese and Japanese */
    if (is_digit((*at)[4]) && strspn(*at, "0123456789") == 8 &&
        (*at)[8]) { /* 20240201 before a time */
        for (size_t k = 0; k < 3; k++) {
            pieces[k] = read_digits(at, k == 0 ? 4 : 2);
            pieces[k].after = '-';
        }
        return 3;
    }
    if (read_name(at, weekdays, TGR_LENGTH(weekdays)))
        *at += strspn(*at, " ,.");
    size_t count = 0;
    for (; count < 3 && **at; count++) {
        *at += count > 0 ? strspn(*at, " ,./-_") : 0;
        piece *next = &pieces[count];
        *next = read_digits(at, 4);
        if (next->digits == 0)
            next->value = read_name(at, months, TGR_LENGTH(months));
        else if (is_letter(**at))
            (void)(skip_word(at, "st") || skip_word(at, "nd") || skip_word(at, "rd") ||
                   skip_word(at, "th"));
        if (next->digits ? is_digit(**at) : next->value == 0)
            return 0;
        next->after = (char)(skip_word(at, units[count]) ? '-' : **at);
    }
    return count;
}

/* Rewrites "Feb 1 14:30:00 2024", as C and the date command print it, with the year before the
 * time. */
static void move_year_forward(char *text, size_t length) {
    char *colon = is_letter(*text) ? strchr(text, ':') : NULL, *year = text + length - 5;
    if (!colon || colon - text < 3 || colon[-3] != ' ' || colon > year || *year != ' ' ||
        strspn(year + 1, "0123456789") != 4)
        return;
    char moved[5];
    memcpy(moved, year, sizeof moved);
    memmove(colon - 3 + sizeof moved, colon - 3, (size_t)(year - (colon - 3)));
    memcpy(colon - 3, moved, sizeof moved);
}

/* The hours by which the zone that comes next, if any, is ahead of UTC. A name such as CET or IST
 * may stand for several zones, so its time is taken as it is written. */
static double read_zone(const char **at) {
    if (!**at)
        return 0;
    *at += strspn(*at, " ");
    size_t capitals = strspn(*at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (capitals >= 3 && capitals <= 4 && (*at)[capitals - 1] == 'T')
        *at += capitals;
    else
        (void)(skip_word(at, "Z") || skip_word(at, "UTC"));
    if ((**at != '+' && **at != '-') || !is_digit((*at)[1]))
        return 0;
    double sign = *(*at)++ == '-' ? -1 : 1, hours = read_digits(at, 2).value;
    *at += **at == ':';
    return sign * (hours + read_digits(at, 2).value / 60.0);
}

/* The rest of the text as a part of a day in UTC: 0 if it is empty, NaN if it is no time. */
static double read_time(const char *at) {
    at += *at == '.'; /* as in the Hungarian 2024.02.01. */
    if (!*at)
        return 0;
    bool marked = *at == 'T';
    at += marked || *at == ':' || *at == '_' ? 1 : strspn(at, " ,");
    piece hour = read_digits(&at, 2), minute = {0};
    double second = 0;
    const char *colon = *at == '.' ? "." : ":";
    if (skip_word(&at, colon) || is_digit(*at))
        minute = read_digits(&at, 2);
    if (skip_word(&at, colon) || is_digit(*at))
        second = read_digits(&at, 2).value;
    if (skip_word(&at, ".") || skip_word(&at, ",")) {
        piece fraction = read_digits(&at, 9);
        second += fraction.value / tgr_powers_of_ten[fraction.digits];
    }
    at += strspn(at, " ");
    bool afternoon = skip_word(&at, "PM");
    bool half_day = afternoon || skip_word(&at, "AM");
    if (half_day)
        hour.value = hour.value % 12 + 12 * afternoon;
    double hours = hour.value - read_zone(&at);
    bool whole_hour = minute.digits == 0 && (marked || half_day);
    if (*at || hour.digits == 0 || hour.value > 24 || !(minute.digits == 2 || whole_hour) ||
        minute.value > 59)
        return NAN;
    return (3600 * hours + 60 * minute.value + second) / 86400;
}

/* Days from 1 January 1970 in the Gregorian calendar, or NaN if there is no such day. */
static double day_number(int year, int month, int day) {
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    enum { DAYS_BEFORE_1970 = 719162 };
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (year < 1 || month < 1 || month > 12 || day < 1 ||
        day > before[month] - before[month - 1] + (leap && month == 2))
        return NAN;
    int past = year - 1, leap_days = past / 4 - past / 100 + past / 400 + (leap && month > 2);
    return 365 * past + leap_days + before[month - 1] + day - 1 - DAYS_BEFORE_1970;
}

static double day_of(piece year, piece month, piece day) {
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits < 1 ||
        day.digits > 2)
        return NAN;
    int century = year.digits == 4 ? 0 : year.value < PIVOT_YEAR ? 2000 : 1900;
    return day_number(century + year.value, month.value, day.value);
}

/* The first day of a month such as 2024-02, 02/2024 or Feb 2024. */
static double month_of(const piece *pieces) {
    bool year_first = pieces[0].digits == 4;
    piece year = pieces[!year_first], month = pieces[year_first];
    bool parted = month.digits == 2 && (pieces[0].after == '-' || pieces[0].after == '/');
    return (parted || month.digits == 0) && year.value >= EARLIEST_YEAR && year.value <= LATEST_YEAR
               ? day_number(year.value, month.value, 1)
               : NAN;
}

/* The day that the pieces name in one order, or NaN. */
static double day_in_order(const piece *p, size_t count, tgr_date_order order, bool demanded) {
    if (count < 3)
        return count == 2 ? month_of(p) : NAN;
    char mark = p[0].after;
    if (p[0].digits == 0)
        return day_of(p[2], p[0], p[1]);
    bool spaced = mark == ' ' && p[1].digits == 2 && p[0].digits + p[2].digits == 6;
    if (p[1].digits > 0 &&
        (mark != p[1].after || !(spaced || mark == '-' || mark == '/' || mark == '.' ||
                                 (mark == '_' && p[0].digits == 4))))
        return NAN;
    if (p[0].digits == 4)
        return day_of(p[0], p[1], p[2]);
    if (p[1].digits == 0)
        return day_of(p[2], p[1], p[0]);
    if (mark == '.' && p[2].digits == 2 && p[0].digits + p[1].digits < 4)
        return NAN;       /* such as 1.2.10, which is a version */
    if (order == TGR_YMD) /* a short year leads only between hyphens, unless the user says so */
        return mark == '-' || demanded ? day_of(p[0], p[1], p[2]) : NAN;
    return order == TGR_DMY ? day_of(p[2], p[1], p[0]) : day_of(p[2], p[0], p[1]);
}

unsigned tgr_date_read(const char *text, size_t length, unsigned allowed,
                       double days[TGR_DATE_ORDERS]) {
    if (length < SHORTEST_DATE || length > LONGEST_DATE)
        return 0;
    char copy[LONGEST_DATE + 1] = "";
    const char *at = memcpy(copy, text, length);
    move_year_forward(copy, length);
    piece pieces[3] = {0};
    size_t count = read_pieces(&at, pieces);
    double time = count ? read_time(at) : NAN;
    unsigned orders = 0;
    for (tgr_date_order order = 0; order < TGR_DATE_ORDERS && !isnan(time); order++) {
        bool year_first = order > 0 && pieces[0].digits == 4; /* which reads alike in every order */
        days[order] = year_first
                          ? days[0]
                          : day_in_order(pieces, count, order, allowed == 1U << order) + time;
        orders |= (unsigned)!isnan(days[order]) << order;
    }
    return orders & allowed;
}

double tgr_date_from_digits(double number) {
    double stamp = number < 1e8 ? number * 1e6 : number; /* YYYYMMDDhhmmss */
    if (!(stamp >= EARLIEST_YEAR * 1e10 && stamp < (LATEST_YEAR + 1) * 1e10) ||
        number != floor(number))
        return NAN;
    int day = (int)((long long)stamp / 1000000), time = (int)((long long)stamp % 1000000);
    int hour = time / 10000, minute = time / 100 % 100, second = time % 100;
    if (hour > 23 || minute > 59 || second > 59)
        return NAN;
    return day_number(day / 10000, day / 100 % 100, day % 100) +
           (3600 * hour + 60 * minute + second) / 86400.0;
}
