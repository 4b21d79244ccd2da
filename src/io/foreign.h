/* Formats that are not read, so that a message can name them and the way to convert them. */
#ifndef TGR_IO_FOREIGN_H
#define TGR_IO_FOREIGN_H

#include "io/source.h"

/* Refuses an archive, or the binary file of another program. */
tgr_status tgr_refuse_foreign_file(const tgr_source *source, const char *path, tgr_error *error);

/* Refuses those, and also text that holds data but is neither a plain table nor LIBSVM. */
tgr_status tgr_refuse_foreign_data(const tgr_source *source, const char *path, tgr_error *error);

#endif
