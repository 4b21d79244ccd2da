/* Forward and backward through a model's layers, on a few rows at a time. */
#ifndef TGR_MODEL_LAYERS_H
#define TGR_MODEL_LAYERS_H

#include "kernel/kernel.h"
#include "model/shape.h"

enum { TGR_LAYER_ROWS = 96 }; /* the most rows in one call */

/* One thread's work space. */
typedef struct {
    const tgr_shape *shape;
    const tgr_kernels *kernels;
    const void *input;                 /* the dense rows of the last forward pass */
    void *gathered;                    /* holds them if they were scattered */
    void *output[TGR_MAX_LAYERS];      /* of each layer; on the way back, the derivatives there */
    void *transposed, *product, *back; /* for carrying derivatives through a layer */
} tgr_layers;

/* Release it whether or not this succeeds. */
bool tgr_layers_init(tgr_layers *layers, const tgr_shape *shape, const tgr_kernels *kernels,
                     bool sparse);
void tgr_layers_release(tgr_layers *layers);

/* The scores of the rows, rows × outputs, inside the work space. */
void *tgr_layers_forward(tgr_layers *layers, const tgr_rows *rows, const void *x);

/* Turns those scores into derivatives, and adds the losses to `*loss` unless that is NULL. */
void tgr_layers_derivatives(tgr_layers *layers, const tgr_linear *rows, double *loss);

/* Adds the gradient of those derivatives. */
void tgr_layers_backward(tgr_layers *layers, const tgr_rows *rows, const tgr_summation *total);

/* All the rows of a table. */
static inline tgr_rows tgr_rows_of(const tgr_table *table) {
    return (tgr_rows){table->values, table->first, table->column, table->columns, NULL, 0,
                      table->rows};
}

#endif
