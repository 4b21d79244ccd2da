/* Guessing which name a user meant to type. */
#include "guess.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST = 32 };

/* The fewest insertions, deletions, changes and adjacent swaps that turn one into the other. */
static size_t edit_distance(const char *typed, const char *name) {
    size_t rows = strnlen(typed, LONGEST), columns = strnlen(name, LONGEST);
    size_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool same = tolower((unsigned char)typed[i - 1]) == name[j - 1];
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + !same);
            if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void cli_consider(cli_guess *guess, const char *name) {
    size_t length = strlen(guess->typed), distance = edit_distance(guess->typed, name);
    /* One typo per three letters, a short form (--tol) or a long one (--output). */
    bool close = distance <= length / 3 || (length >= 3 && strstr(name, guess->typed)) ||
                 (strlen(name) >= 3 && strstr(guess->typed, name));
    if (close && (!guess->best || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}
