/* The vector kernels. Arrays passed as `void *` hold reals of the table's precision.
 *
 * An output element's arithmetic never depends on how the work was cut into calls, which is why
 * results are the same for any number of threads. */
#ifndef TGR_KERNEL_KERNEL_H
#define TGR_KERNEL_KERNEL_H

#include "base/random.h"
#include "kernel/binned.h"
#include "kernel/chain.h"
#include "trackgrad/status.h"

/* Some nodes and some columns of them, stored with `length` reals per node. */
typedef struct {
    int32_t first, count;
    size_t begin, length;
} tgr_tile;

/* Row i of the mix is s_i v_i + Σ_j w_ij (v_j − v_i). */
typedef struct {
    char *const *pages; /* v: row i is number i mod 2^shift of pages[i >> shift] */
    int shift;
    size_t row_bytes;
    const size_t *first;
    const int32_t *neighbour;
    const double *weight;
    const double *self; /* s per node; NULL for `common_self` */
    double common_self;
    const int32_t *run; /* per node, how many from it on mix as one long row; may be NULL */

    /* With each neighbour's row, fetch what lies this far past it, or else the row of the link that
     * comes this much later. Both may be 0. */
    size_t bytes_ahead, links_ahead, last_link;
} tgr_mix;

/* out = a × other + b × the mix, rounded as by `combine`. */
typedef struct {
    double a, b;
    const void *other;
    void *out;
} tgr_mix_sum;

enum { TGR_MOST_MIX_SUMS = 2 };

/* Where a mix goes, and the sums that are made from it while it is still in registers. Each array
 * has the tile's shape, and the first three may be NULL. */
typedef struct {
    const void *addend; /* is added to the mix first */
    void *out;
    const void *next_read; /* is fetched meanwhile, if the mix has `bytes_ahead` */
    int sum_count;
    tgr_mix_sum sums[TGR_MOST_MIX_SUMS];
} tgr_mix_results;

/* Rows of a dense or sparse table. */
typedef struct {
    const void *values;
    const int64_t *first; /* NULL if dense */
    const int32_t *column;
    size_t columns;
    const size_t *index; /* the rows are index[begin...]; without it, they are begin... */
    size_t begin, count;
} tgr_rows;

static inline size_t tgr_row_number(const tgr_rows *rows, size_t k) {
    return rows->index ? rows->index[rows->begin + k] : rows->begin + k;
}

/* The functions of the kernel `apply`. The last three have two arguments. */
typedef enum {
    TGR_SQRT = 1,
    TGR_ABS,
    TGR_SIGN,
    TGR_EXP,
    TGR_SMALLER,
    TGR_LARGER,
    TGR_POWER
} tgr_elementwise;

/* The losses that have vector kernels. Any other is called back, one score at a time. */
typedef enum {
    TGR_KERNEL_SCALAR,
    TGR_KERNEL_SQUARED,
    TGR_KERNEL_LOGISTIC,
    TGR_KERNEL_SOFTMAX,
    TGR_KERNEL_POISSON
} tgr_loss_kernel;

/* Returns a loss's value, and writes its derivative in the score. */
typedef double tgr_scalar_loss(double score, double target, double parameter, double *derivative);

/* Some rows with their loss. */
typedef struct {
    tgr_rows rows;
    const void *target; /* per row of the table: the value, or the class's index */
    tgr_loss_kernel loss;
    tgr_scalar_loss *evaluate; /* and its `parameter`, for TGR_KERNEL_SCALAR */
    double parameter;
    bool intercept;
    double weight;          /* of each row's loss */
    const void *row_weight; /* per row of the table: a factor on that; NULL for 1 */
} tgr_linear;

/* Where a gradient is being summed. */
typedef struct {
    const void *x;
    void *gradient;
    double *loss; /* NULL if it is not wanted */
    bool fresh;   /* nothing is in `gradient` yet, and it starts as l2 × the weights */
    double l2;
} tgr_summation;

/* Adding vectors of doubles to a binned sum, as kernel/binned.h says. */
typedef struct {
    double *terms; /* `count` vectors, `stride` apart. They are left as zeros */
    size_t count, stride, length;
    const tgr_binned *before; /* NULL for a new sum */
    tgr_binned *after;        /* may be `before`; NULL if only the values are wanted */
    double *values;           /* otherwise unused */
} tgr_deposit;

/* C = scale × S + A B, where A is m × k and B is k × n. Strides count reals. */
typedef struct {
    size_t m, n, k;
    const void *a;
    size_t a_row, a_column;
    const void *b;
    size_t b_row;
    const void *start; /* S; NULL for none. It may be C, and with a stride of 0 it is one row */
    size_t start_row;
    double scale;
    void *c;
    size_t c_row;
} tgr_product;

typedef struct {
    const char *isa;
    tgr_precision precision;
    size_t size; /* of a real */

    /* By coordinate. `out` may be one of the inputs. */
    void (*combine)(void *out, const void *const *in, const double *coefficient, int count,
                    size_t length);
    void (*fill)(void *out, double value, size_t length);
    void (*multiply)(void *out, const void *a, const void *b, size_t length);
    void (*divide)(void *out, const void *a, const void *b, size_t length);
    void (*apply)(tgr_elementwise function, void *out, const void *a, const void *b, size_t length);
    void (*chain)(const tgr_chain *chain);
    /* out = sign(v) max(|v| − scale × threshold, 0) */
    void (*shrink)(void *out, const void *v, const void *threshold, double scale, size_t length);
    /* out = v where gate > 0, otherwise 0 */
    void (*gate)(void *out, const void *v, const void *gate, size_t length);
    void (*widen)(double *out, const void *v, size_t length);
    void (*narrow)(void *out, const double *v, size_t length);

    /* For `count` rows and as many numbers: fills each row with its number, and finds each aᵀb. */
    void (*spread)(void *rows, const void *numbers, size_t count, size_t length);
    void (*dot_each_row)(void *numbers, const void *a, const void *b, size_t count, size_t length);

    double (*dot)(const void *a, const void *b, size_t length);
    /* Returns weight × Σ x²/(1 + x²), and adds its gradient to `gradient`. */
    double (*nonconvex_penalty)(void *gradient, const void *x, double weight, size_t length);
    double (*largest)(const void *v, size_t length); /* max |v| */
    /* For each of `count` rows: plain = ‖v − centre‖², weighted = Σ weight (v − centre)². */
    void (*distances)(const void *v, size_t count, size_t length, const void *centre,
                      const void *weight, double *plain, double *weighted);
    /* Adds `count` rows, `stride` apart, to `high` and `low`, rounding as kernel/sum.h says. */
    void (*accumulate)(double *high, double *low, const void *v, size_t count, size_t stride,
                       size_t length, const double rounder[2]);

    void (*deposit)(const tgr_deposit *deposit);

    void (*mix)(const tgr_mix *mix, const tgr_tile *tile, const tgr_mix_results *results);

    /* Adds scale × N(0, 1) numbers `position`, `position` + 1, ... of a stream to `out`. */
    void (*add_noise)(void *out, size_t length, double scale, const tgr_random *stream,
                      uint64_t position);

    /* For a model with one output: adds the weighted losses' gradient at x, and their sum. */
    void (*linear)(const tgr_linear *model, const tgr_summation *sum);
    /* Its two halves, for rows A: out = A w + intercept, and out += Aᵀ coefficients. `coefficients`
     * has room for one more, which is overwritten. */
    void (*row_dots)(const tgr_rows *a, const void *w, double intercept, void *out);
    void (*add_rows)(const tgr_rows *a, void *coefficients, void *out);
    /* Copies dense rows into panels, a layout that is faster while they are in the cache, and
     * returns its length in reals. `out` starts on a vector, or is NULL to ask for that length
     * only. */
    size_t (*make_panels)(const tgr_rows *a, void *out);
    /* As `linear`, for a fresh sum over at least one row. */
    void (*panel_linear)(const tgr_linear *model, const void *panels, const tgr_summation *sum);

    void (*product)(const tgr_product *product);
    void (*transpose)(void *out, const void *v, size_t rows, size_t columns);
    /* For sparse rows A and matrices `width` wide: out = A B + bias, and out += Aᵀ B. */
    void (*sparse_product)(const tgr_rows *a, const void *b, size_t width, const void *bias,
                           void *out);
    void (*sparse_transposed_product)(const tgr_rows *a, const void *b, size_t width, void *out);
    /* Turn the scores of `rows` into the weighted losses' derivatives, and add their sum to `*loss`
     * unless that is NULL. */
    void (*derivatives)(const tgr_linear *model, void *scores, double *loss);
    /* The same for softmax, whose scores are rows × classes. `scratch` has a cache line per class.
     */
    void (*softmax_derivatives)(const tgr_linear *model, size_t classes, void *scores,
                                void *scratch, double *loss);
} tgr_kernels;

/* The fastest kernels that this CPU can run. */
const tgr_kernels *tgr_best_kernels(tgr_precision precision);

/* Those of the option `isa`; refused if this CPU cannot run them. */
tgr_status tgr_choose_kernels(const char *isa, tgr_precision precision, const tgr_kernels **kernels,
                              tgr_error *error);

/* out = a u + b v, and out = a u. */
static inline void tgr_axpby(const tgr_kernels *kernels, void *out, double a, const void *u,
                             double b, const void *v, size_t length) {
    kernels->combine(out, (const void *[]){u, v}, (double[]){a, b}, 2, length);
}

static inline void tgr_scale(const tgr_kernels *kernels, void *out, double a, const void *u,
                             size_t length) {
    kernels->combine(out, &u, &a, 1, length);
}

/* The address of real number `index` of an array. */
static inline void *tgr_real_at(const tgr_kernels *kernels, const void *array, size_t index) {
    return (char *)array + index * kernels->size;
}

static inline double tgr_real_get(const tgr_kernels *kernels, const void *array, size_t index) {
    return kernels->precision == TGR_F32 ? ((const float *)array)[index]
                                         : ((const double *)array)[index];
}

static inline void tgr_real_set(const tgr_kernels *kernels, void *array, size_t index,
                                double value) {
    if (kernels->precision == TGR_F32)
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

#endif
