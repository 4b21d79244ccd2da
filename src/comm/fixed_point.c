/* Doubles as long whole numbers. */
#include "comm/fixed_point.h"

#include <math.h>
#include <string.h>

/* What is not finite counts as a power of two that no sum of smaller kinds can reach. */
enum { INFINITY_EXPONENT = 1050, NAN_EXPONENT = 1080, MOST_WORDS = 34 };

static void negate(uint64_t *number, int words) {
    bool carry = true;
    for (int w = 0; w < words; w++) {
        number[w] = ~number[w] + carry;
        carry = carry && number[w] == 0;
    }
}

/* `number` starts as zeros. */
static bool encode(tgr_fixed_format format, double value, uint64_t *number) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    int biased = (int)(bits >> 52 & 0x7ff); /* |value| = mantissa × 2^exponent */
    uint64_t mantissa = (bits & ((UINT64_C(1) << 52) - 1)) | (uint64_t)(biased > 0) << 52;
    int exponent = (biased > 0 ? biased : 1) - 1075;
    if (!isfinite(value)) {
        mantissa = 1;
        exponent = value > 0 ? INFINITY_EXPONENT : NAN_EXPONENT;
    }
    if (mantissa == 0)
        return true;
    int zeros = __builtin_ctzll(mantissa), shift = exponent + zeros - format.lowest;
    mantissa >>= zeros;
    int top = shift + 64 - __builtin_clzll(mantissa);
    if (shift < 0 || top > 64 * format.words - 1 - TGR_MOST_TERMS_BITS)
        return false;
    number[shift / 64] = mantissa << shift % 64;
    if ((top - 1) / 64 > shift / 64)
        number[shift / 64 + 1] = mantissa >> (64 - shift % 64);
    if (value < 0 && isfinite(value))
        negate(number, format.words);
    return true;
}

bool tgr_fixed_encode(tgr_fixed_format format, const double *values, size_t count, uint64_t *out) {
    memset(out, 0, count * format.words * sizeof *out);
    for (size_t k = 0; k < count; k++)
        if (!encode(format, values[k], out + k * format.words))
            return false;
    return true;
}

static double decode(tgr_fixed_format format, const uint64_t *number) {
    uint64_t size[MOST_WORDS];
    int top = format.words - 1;
    memcpy(size, number, format.words * sizeof *size);
    bool negative = number[top] >> 63;
    if (negative)
        negate(size, format.words);
    while (top > 0 && size[top] == 0)
        top--;
    if (size[top] == 0)
        return 0;
    /* The highest 64 bits, of which the last also says whether any lower one is set. Converting
     * them then rounds as the whole number would. */
    int gap = __builtin_clzll(size[top]), exponent = 64 * top - gap + format.lowest;
    uint64_t next = top > 0 ? size[top - 1] : 0, head = size[top] << gap;
    head |= (gap > 0 ? next >> (64 - gap) : 0) | (next << gap != 0);
    for (int w = 0; w < top - 1; w++)
        head |= size[w] != 0;
    if (exponent + 64 >= NAN_EXPONENT)
        return NAN;
    return ldexp(negative ? -(double)head : (double)head, exponent);
}

void tgr_fixed_decode(tgr_fixed_format format, const uint64_t *numbers, size_t count, double *out) {
    bool whole = format.words == 1 && format.lowest == 0;
    for (size_t k = 0; k < count; k++)
        out[k] = whole ? (double)(int64_t)numbers[k] : decode(format, numbers + k * format.words);
}

/* a − b = a + ~b + 1 */
void tgr_fixed_add(uint64_t *sum, const uint64_t *terms, size_t length, size_t words,
                   bool subtract) {
    uint64_t flip = subtract ? UINT64_MAX : 0;
    if (words == 1) {
#pragma omp simd
        for (size_t k = 0; k < length; k++)
            sum[k] += (terms[k] ^ flip) - flip;
        return;
    }
    for (size_t first = 0; first < length; first += words) {
        uint64_t carry = subtract;
        for (size_t k = first; k < first + words; k++) {
            uint64_t next = __builtin_add_overflow(sum[k], terms[k] ^ flip, &sum[k]);
            carry = next | __builtin_add_overflow(sum[k], carry, &sum[k]);
        }
    }
}
