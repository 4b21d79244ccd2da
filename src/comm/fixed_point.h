/* Doubles as long whole numbers, which add exactly and can be masked.
 *
 * A number is `words` words of 64 bits in two's complement, lowest first. It stands for itself
 * times 2^lowest. Arithmetic is modulo 2^(64 × words). */
#ifndef TGR_COMM_FIXED_POINT_H
#define TGR_COMM_FIXED_POINT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int words, lowest;
} tgr_fixed_format;

/* A format leaves room for the sum of this many numbers. */
enum { TGR_MOST_TERMS_BITS = 10 };

/* For whole numbers below 2⁵³; for all doubles from about 10⁻³⁵ to 10²³; and for any double. */
#define TGR_FIXED_WHOLE ((tgr_fixed_format){1, 0})
#define TGR_FIXED_USUAL ((tgr_fixed_format){4, -168})
#define TGR_FIXED_ANY ((tgr_fixed_format){34, -1074})

/* Returns whether the format holds all the values exactly. TGR_FIXED_ANY always does. */
bool tgr_fixed_encode(tgr_fixed_format format, const double *values, size_t count, uint64_t *out);

/* Rounds to nearest. A sum is +∞ if a term was, and NaN if a term was NaN or −∞. */
void tgr_fixed_decode(tgr_fixed_format format, const uint64_t *numbers, size_t count, double *out);

/* sum += terms, or sum −= terms, for `length` words that make numbers of `words` words each. */
void tgr_fixed_add(uint64_t *sum, const uint64_t *terms, size_t length, size_t words,
                   bool subtract);

#endif
