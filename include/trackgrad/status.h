/* How every call reports failure, and what all parts of the API share. */
#ifndef TRACKGRAD_STATUS_H
#define TRACKGRAD_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TGR_API extern "C" __attribute__((visibility("default")))
#else
#define TGR_API __attribute__((visibility("default")))
#endif

typedef enum {
    TGR_OK = 0,
    TGR_SYSTEM = 1,    /* the system failed: a full disk, a silent host */
    TGR_INVALID = 2,   /* bad options or input */
    TGR_NO_MEMORY = 3, /* an allocation failed */
    TGR_CALLBACK = 4   /* a callback of the caller's returned non-zero */
} tgr_status;

/* Owned by the caller, and filled only on failure. Every call accepts NULL in its place. */
typedef struct {
    tgr_status status;
    char message[1024];
} tgr_error;

typedef enum { TGR_F64 = 0, TGR_F32 = 1 } tgr_precision;

/* The library's version, such as "0.2.0". */
TGR_API const char *tgr_version(void);

/* Frees text that the library returned through a `char **`. */
TGR_API void tgr_text_free(char *text);

#endif
