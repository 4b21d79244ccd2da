/* All the kernels, as the table of the variant that includes this file. */
#include "kernel/generic/chain.h"
#include "kernel/generic/elementwise.h"
#include "kernel/generic/linear.h"
#include "kernel/generic/mix.h"
#include "kernel/generic/noise.h"
#include "kernel/generic/panels.h"
#include "kernel/generic/product.h"
#include "kernel/generic/reduce.h"

const tgr_kernels KERNEL_TABLE = {
    .isa = KERNEL_ISA,
    .precision = BY_PRECISION(TGR_F64, TGR_F32),
    .size = sizeof(real),
    .combine = combine,
    .fill = fill,
    .multiply = multiply,
    .divide = divide,
    .apply = apply,
    .chain = run_chain,
    .shrink = shrink,
    .gate = gate,
    .widen = widen,
    .narrow = narrow,
    .spread = spread,
    .dot_each_row = dot_each_row,
    .dot = dot,
    .nonconvex_penalty = nonconvex_penalty,
    .largest = largest,
    .distances = distances,
    .accumulate = accumulate,
    .deposit = deposit,
    .mix = mix,
    .add_noise = add_noise,
    .linear = linear,
    .make_panels = make_panels,
    .panel_linear = panel_linear,
    .row_dots = row_dots,
    .add_rows = add_rows,
    .product = product,
    .transpose = transpose,
    .sparse_product = sparse_product,
    .sparse_transposed_product = sparse_transposed_product,
    .derivatives = derivatives,
    .softmax_derivatives = softmax_derivatives,
};
