/* Forward and backward through a model's layers, on a few rows at a time. */
#include "model/layers.h"

#include <string.h>

#include "base/memory.h"

bool tgr_layers_init(tgr_layers *layers, const tgr_shape *shape, const tgr_kernels *kernels,
                     bool sparse) {
    *layers = (tgr_layers){.shape = shape, .kernels = kernels};
    size_t column_bytes = TGR_LAYER_ROWS * kernels->size, widest = 0;
    for (int layer = 0; layer < shape->layers; layer++) {
        widest = TGR_MAX(widest, shape->width[layer + 1]);
        layers->output[layer] = tgr_aligned(shape->width[layer + 1] + 1, column_bytes);
        if (!layers->output[layer])
            return false;
    }
    layers->gathered = tgr_aligned(sparse ? 0 : shape->width[0], column_bytes);
    layers->transposed = tgr_aligned(widest, column_bytes);
    layers->product = tgr_aligned(widest, column_bytes);
    layers->back = tgr_aligned(widest, column_bytes);
    return layers->gathered && layers->transposed && layers->product && layers->back;
}

void tgr_layers_release(tgr_layers *layers) {
    for (int layer = 0; layer < TGR_MAX_LAYERS; layer++)
        free(layers->output[layer]);
    free(layers->gathered);
    free(layers->transposed);
    free(layers->product);
    free(layers->back);
}

static const void *dense_input(tgr_layers *layers, const tgr_rows *rows) {
    const char *values = rows->values;
    size_t bytes = rows->columns * layers->kernels->size;
    if (!rows->index)
        return values + rows->begin * bytes;
    for (size_t r = 0; r < rows->count; r++) /* so that the rows' first cache misses overlap */
        for (size_t k = 0; k < TGR_MIN(bytes, (size_t)8 * TGR_CACHE_LINE); k += TGR_CACHE_LINE)
            __builtin_prefetch(values + tgr_row_number(rows, r) * bytes + k, 0, 2);
    for (size_t r = 0; r < rows->count; r++)
        memcpy((char *)layers->gathered + r * bytes, values + tgr_row_number(rows, r) * bytes,
               bytes);
    return layers->gathered;
}

void *tgr_layers_forward(tgr_layers *layers, const tgr_rows *rows, const void *x) {
    const tgr_shape *shape = layers->shape;
    const tgr_kernels *kernels = layers->kernels;
    if (tgr_shape_is_scalar(shape)) {
        double intercept = shape->intercept ? tgr_real_get(kernels, x, rows->columns) : 0;
        kernels->row_dots(rows, x, intercept, layers->output[0]);
        return layers->output[0];
    }
    layers->input = rows->first ? NULL : dense_input(layers, rows);
    const void *input = layers->input;
    for (int layer = 0; layer < shape->layers; layer++) {
        size_t inputs = shape->width[layer], outputs = shape->width[layer + 1];
        const void *weights = tgr_real_at(kernels, x, tgr_shape_offset(shape, layer));
        const void *bias =
            shape->intercept ? tgr_real_at(kernels, weights, inputs * outputs) : NULL;
        void *output = layers->output[layer];
        if (input) /* output = input × weights + bias */
            kernels->product(&(tgr_product){.m = rows->count,
                                            .n = outputs,
                                            .k = inputs,
                                            .a = input,
                                            .a_row = inputs,
                                            .a_column = 1,
                                            .b = weights,
                                            .b_row = outputs,
                                            .start = bias,
                                            .scale = 1,
                                            .c = output,
                                            .c_row = outputs});
        else
            kernels->sparse_product(rows, weights, outputs, bias, output);
        if (layer + 1 < shape->layers)
            kernels->gate(output, output, output, rows->count * outputs); /* ReLU */
        input = output;
    }
    return layers->output[shape->layers - 1];
}

void tgr_layers_derivatives(tgr_layers *layers, const tgr_linear *rows, double *loss) {
    const tgr_kernels *kernels = layers->kernels;
    const tgr_shape *shape = layers->shape;
    void *scores = layers->output[shape->layers - 1];
    if (shape->loss->task == TGR_MULTICLASS)
        kernels->softmax_derivatives(rows, shape->width[shape->layers], scores, layers->transposed,
                                     loss);
    else
        kernels->derivatives(rows, scores, loss);
}

/* Replaces the output of the layer below by (derivatives × weightsᵀ) where that output is positive.
 * The product is taken transposed, because the derivatives are smaller to transpose than the
 * weights. */
static void carry_back(tgr_layers *layers, int layer, size_t rows, const void *weights) {
    const tgr_kernels *kernels = layers->kernels;
    size_t inputs = layers->shape->width[layer], outputs = layers->shape->width[layer + 1];
    kernels->transpose(layers->transposed, layers->output[layer], rows, outputs);
    kernels->product(&(tgr_product){.m = inputs,
                                    .n = rows,
                                    .k = outputs,
                                    .a = weights,
                                    .a_row = outputs,
                                    .a_column = 1,
                                    .b = layers->transposed,
                                    .b_row = rows,
                                    .c = layers->product,
                                    .c_row = rows});
    kernels->transpose(layers->back, layers->product, inputs, rows);
    kernels->gate(layers->output[layer - 1], layers->back, layers->output[layer - 1],
                  rows * inputs);
}

static void add_bias_gradient(const tgr_kernels *kernels, const void *derivatives, size_t rows,
                              size_t outputs, bool fresh, void *gradient) {
    double one = 0; /* room for a real */
    kernels->fill(&one, 1, 1);
    kernels->product(&(tgr_product){.m = 1,
                                    .n = outputs,
                                    .k = rows,
                                    .a = &one,
                                    .b = derivatives,
                                    .b_row = outputs,
                                    .start = fresh ? NULL : gradient,
                                    .scale = 1,
                                    .c = gradient});
}

void tgr_layers_backward(tgr_layers *layers, const tgr_rows *rows, const tgr_summation *total) {
    const bool fresh = total->fresh;
    const double l2 = total->l2;
    const tgr_shape *shape = layers->shape;
    const tgr_kernels *kernels = layers->kernels;
    for (int layer = shape->layers - 1; layer >= 0; layer--) {
        size_t inputs = shape->width[layer], outputs = shape->width[layer + 1];
        size_t offset = tgr_shape_offset(shape, layer);
        const void *weights = tgr_real_at(kernels, total->x, offset),
                   *derivatives = layers->output[layer];
        const void *input = layer > 0 ? layers->output[layer - 1] : layers->input;
        void *sum = tgr_real_at(kernels, total->gradient, offset);
        if (tgr_shape_is_scalar(shape)) {
            if (fresh)
                tgr_scale(kernels, sum, l2, weights, inputs);
            kernels->add_rows(rows, layers->output[0], sum);
        } else if (input) { /* gradient = (l2 × weights, or itself) + inputᵀ × derivatives */
            const void *penalised = l2 > 0 ? weights : NULL;
            kernels->product(&(tgr_product){.m = inputs,
                                            .n = outputs,
                                            .k = rows->count,
                                            .a = input,
                                            .a_row = 1,
                                            .a_column = inputs,
                                            .b = derivatives,
                                            .b_row = outputs,
                                            .start = fresh ? penalised : sum,
                                            .start_row = outputs,
                                            .scale = fresh ? l2 : 1,
                                            .c = sum,
                                            .c_row = outputs});
        } else {
            if (fresh)
                tgr_scale(kernels, sum, l2, weights, inputs * outputs);
            kernels->sparse_transposed_product(rows, derivatives, outputs, sum);
        }
        if (shape->intercept)
            add_bias_gradient(kernels, derivatives, rows->count, outputs, fresh,
                              tgr_real_at(kernels, sum, inputs * outputs));
        if (layer > 0)
            carry_back(layers, layer, rows->count, weights);
    }
}
