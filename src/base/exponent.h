/* A number's binary exponent, without a call. */
#ifndef TGR_BASE_EXPONENT_H
#define TGR_BASE_EXPONENT_H

#include <stdint.h>
#include <string.h>

/* The exponent of 0 and of subnormal numbers, which is the least, and how many there are. */
enum { TGR_NO_EXPONENT = -1023, TGR_EXPONENTS = 2048 };

/* ⌊log₂ |value|⌋. */
static inline int tgr_exponent_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (int)(bits >> 52 & (TGR_EXPONENTS - 1)) + TGR_NO_EXPONENT;
}

#endif
