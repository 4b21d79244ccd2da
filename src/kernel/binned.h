/* Sums of vectors that do not depend on the order of their terms, and need no bound beforehand.
 *
 * The bits of all doubles fall into fixed bins, 32 exponents wide. Each entry of a sum keeps the
 * three highest bins that any of its terms reaches: at least 64 bits below its largest term. Up to
 * 2²¹ terms add up exactly within a bin. (Ahrens, Demmel and Nguyen's binned numbers.)
 */
#ifndef TGR_KERNEL_BINNED_H
#define TGR_KERNEL_BINNED_H

#include <stdint.h>
#include <string.h>

typedef struct {
    double high, middle, low;
} tgr_bins;

/* The least limit that is over twice |value|. Its exponent is a multiple of 32, and at least 128
 * above the least, so that the bins below it hold normal numbers. */
static inline double tgr_bin_limit(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = ((bits & UINT64_C(0x7ff) << 52) + (UINT64_C(33) << 52)) & UINT64_C(0xfe0) << 52;
    memcpy(&value, &bits, sizeof bits);
    return value > 0x1p-895 ? value : 0x1p-895;
}

/* Cuts a value into the bins below `limit`. Adding 1.5 × 2⁵² q rounds to a multiple of q. */
static inline tgr_bins tgr_bins_of(double value, double limit) {
    double coarse = 0x1.8p20 * limit, medium = 0x1.8p-12 * limit, fine = 0x1.8p-44 * limit;
    double high = (value + coarse) - coarse, rest = value - high;
    double middle = (rest + medium) - medium;
    return (tgr_bins){high, middle, ((rest - middle) + fine) - fine};
}

/* The bins below `limit` as they lie below a limit `top` that is no lower. */
static inline tgr_bins tgr_bins_raised(tgr_bins bins, double limit, double top) {
    double same = top == limit, one_up = top == 0x1p32 * limit, two_up = top == 0x1p64 * limit;
    return (tgr_bins){same * bins.high, same * bins.middle + one_up * bins.high,
                      same * bins.low + one_up * bins.middle + two_up * bins.high};
}

typedef struct {
    double limit; /* the power of two where the highest bin ends */
    tgr_bins bins;
} tgr_binned;

static inline tgr_binned tgr_binned_add(tgr_binned a, tgr_binned b) {
    double top = a.limit > b.limit ? a.limit : b.limit;
    tgr_bins u = tgr_bins_raised(a.bins, a.limit, top), v = tgr_bins_raised(b.bins, b.limit, top);
    return (tgr_binned){top, {u.high + v.high, u.middle + v.middle, u.low + v.low}};
}

static inline double tgr_binned_value(tgr_binned a) {
    return a.bins.high + a.bins.middle + a.bins.low;
}

#endif
