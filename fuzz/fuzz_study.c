/* Fuzzes the reader of study files. */
#include "fuzz.h"
#include "trackgrad/study.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = fuzz_text(bytes, size);
    tgr_study *study = NULL;
    tgr_options *options = NULL;
    /* A method or weights may be a path, and the fuzzer must not open other files. */
    if (!strpbrk(text, "/\\") && tgr_study_parse(text, &study, NULL) == TGR_OK &&
        tgr_study_options(study, NULL, &options, NULL) != TGR_OK)
        abort();
    tgr_options_free(options);
    tgr_study_free(study);
    free(text);
    return 0;
}
