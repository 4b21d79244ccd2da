/* Chooses a compressor from its rule, and passes each call to the quantiser or sparsifier. */
#include "exchange/compress.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "exchange/compressors.h"

enum { MOST_BITS = 16 }; /* a float's rounding must stay far below the spacing of the levels */

/* A count, or a share as "10%" or "0.1". Returns 0 for anything else. */
static size_t parse_kept(const char *text, size_t dimension) {
    int64_t count = 0;
    if (tgr_parse_integer(text, &count))
        return count > 0 ? TGR_MIN((size_t)count, dimension) : 0;
    char *end = NULL;
    double share = tgr_strtod(text, &end);
    if (*end == '%') {
        share /= 100;
        end++;
    }
    if (*end || !(share > 0 && share <= 1))
        return 0;
    return (size_t)TGR_MAX(round(share * (double)dimension), 1);
}

static size_t row_bytes(const tgr_compressor *compressor) {
    return compressor->dimension * tgr_real_size(compressor->precision);
}

tgr_status tgr_compressor_parse(const char *rule, size_t dimension, tgr_precision precision,
                                tgr_compressor *compressor, tgr_error *error) {
    *compressor = (tgr_compressor){.dimension = dimension, .precision = precision};
    const char *bits = tgr_after_name(rule, "quantize"), *top = tgr_after_name(rule, "top-k"),
               *random = tgr_after_name(rule, "random-k");
    if (bits) {
        int64_t amount = 0;
        if (!tgr_parse_integer(bits, &amount) || amount < 1 || amount > MOST_BITS)
            return tgr_fail(error, TGR_INVALID,
                            "--compress %s: give from 1 to %d bits, as in quantize:4", rule,
                            MOST_BITS);
        compressor->kind = TGR_QUANTIZE;
        compressor->amount = (size_t)amount;
        tgr_quantize_describe(compressor);
    } else if (top || random) {
        compressor->kind = top ? TGR_TOP_K : TGR_RANDOM_K;
        compressor->amount = parse_kept(top ? top : random, dimension);
        if (compressor->amount == 0)
            return tgr_fail(error, TGR_INVALID,
                            "--compress %s: give the coordinates to keep as a count such as 20, "
                            "or a share such as 10%%",
                            rule);
        tgr_sparsify_describe(compressor);
    } else {
        return tgr_fail(error, TGR_INVALID,
                        "--compress must be quantize:BITS, top-k:K or random-k:K, not '%s'", rule);
    }
    compressor->wire_bytes = TGR_MIN(compressor->wire_bytes, row_bytes(compressor));
    return TGR_OK;
}

void tgr_compress(const tgr_compressor *compressor, const void *row, tgr_random *random,
                  void *scratch, void *out) {
    if (compressor->kind == TGR_QUANTIZE)
        tgr_quantize(compressor, row, out);
    else if (compressor->kind == TGR_TOP_K)
        tgr_keep_largest(compressor, row, random, scratch, out);
    else
        tgr_keep_random(compressor, row, random, scratch, out);
}

/* A row that encoding would not shorten travels as it is. */
void tgr_compress_encode(const tgr_compressor *compressor, const void *row, void *wire) {
    if (compressor->wire_bytes == row_bytes(compressor))
        memcpy(wire, row, compressor->wire_bytes);
    else if (compressor->kind == TGR_QUANTIZE)
        tgr_quantize_encode(compressor, row, wire);
    else
        tgr_sparsify_encode(compressor, row, wire);
}

void tgr_compress_decode(const tgr_compressor *compressor, const void *wire, void *row) {
    if (compressor->wire_bytes == row_bytes(compressor))
        memcpy(row, wire, compressor->wire_bytes);
    else if (compressor->kind == TGR_QUANTIZE)
        tgr_quantize_decode(compressor, wire, row);
    else
        tgr_sparsify_decode(compressor, wire, row);
}
