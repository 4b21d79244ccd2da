/* One reader per format of data. Each fills a part that has been started. */
#ifndef TGR_IO_DATA_READERS_H
#define TGR_IO_DATA_READERS_H

#include "data/build.h"
#include "io/text_window.h"
#include "options/settings.h"

/* Whether a line in the window is a label followed by index:value pairs. */
bool tgr_looks_like_libsvm(const tgr_text_window *window);

tgr_status tgr_libsvm_read(tgr_text_window *window, const tgr_settings *settings, tgr_part *part,
                           tgr_error *error);

tgr_status tgr_csv_read(tgr_text_window *window, const tgr_recipe *recipe, tgr_part *part,
                        tgr_error *error);

/* Whether a folder in the MNIST layout has a test set. */
bool tgr_mnist_has_test(const char *folder);

tgr_status tgr_mnist_read(const char *folder, bool test, tgr_precision precision, tgr_part *part,
                          tgr_error *error);

#endif
