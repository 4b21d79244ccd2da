/* A site of a study reads its data and fits a model, while the other site tells it anything.
 *
 * The input's first byte picks the study and this site's rank. Each further line is for one round.
 * The other site repeats what this one sent in that round, except that the line may replace it: as
 * a whole where that is JSON, and by pairs such as "3 -1e9" of a place and a value where it is
 * numbers. The masks are left out, or no input would give a sum of its choice. */
#include <openssl/evp.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/fixed_point.h"
#include "comm/lifetime.h"
#include "comm/round.h"
#include "comm/round_state.h"
#include "data_checks.h"
#include "trackgrad/trackgrad.h"

static const char table[] = "age,ward,name,died\n61,a,p,0\n45,b,q,1\n,a,r,1\n70,b,s,0\n52,a,t,0\n"
                            "66,b,u,1\n38,a,v,1\n59,b,w,0\n";
static const char no_header[] = "1.5,a,0\n2,b,1\n4,a,1\n3,b,0\n0.5,a,0\n7,b,1\n";
static const char libsvm[] = "1 1:2 3:1\n0 2:1\n1 1:1 2:2\n0 3:4\n1 2:-1\n0 1:3\n";

#define COLUMNS "label=died features=age,ward "

static const struct {
    const char *file, *options;
} studies[] = {{table, COLUMNS},
               {table, COLUMNS "inference=true site-intercepts=true min-count=2"},
               {table, COLUMNS "positive=1 model=poisson"},
               {table, "label=died features=ward time=age model=cox"},
               {table, COLUMNS "model=softmax l2=cv folds=2"},
               {table, COLUMNS "method=gt"},
               {no_header, "header=no"},
               {libsvm, "site-intercepts=true"}};

/* The other site. */
struct tgr_channel {
    tgr_group *group;
    char *lines; /* of the rounds to come */
    tgr_frame answer;
    bool body_is_next;
};

static bool next_pair(char **line, size_t *place, double *value) {
    char *start = *line;
    *place = strtoul(start, line, 10);
    *value = tgr_strtod(*line, line);
    return *line > start;
}

static void change_share(tgr_frame *frame, char *line) {
    const tgr_fixed_format formats[] = {TGR_FIXED_WHOLE, TGR_FIXED_USUAL, TGR_FIXED_ANY};
    size_t words = frame->header.number_words, kind = 0, place = 0;
    while (kind + 1 < TGR_LENGTH(formats) && (size_t)formats[kind].words != words)
        kind++;
    for (double value = 0; next_pair(&line, &place, &value);)
        if (place < frame->header.masked_words / words)
            tgr_fixed_encode(formats[kind], &value, 1, frame->body + place * words);
}

static void change_open_numbers(char *numbers, size_t bytes, char *line) {
    size_t place = 0;
    for (double value = 0; next_pair(&line, &place, &value);)
        if (place < bytes / sizeof value)
            memcpy(numbers + place * sizeof value, &value, sizeof value);
}

static void write_answer(tgr_channel *other, int rank) {
    const tgr_frame *own = &other->group->rounds->own;
    tgr_frame *answer = &other->answer;
    answer->header = own->header;
    answer->header.open_bytes = 0;
    if (own->header.stop != TGR_GOING_ON)
        return;
    char *line = other->lines ? strsep(&other->lines, "\n") : "";
    size_t masked = tgr_frame_bytes(&answer->header);
    size_t bytes = own->header.open_bytes - TGR_PART_HEADER_BYTES;
    const char *open = (const char *)own->body + masked + TGR_PART_HEADER_BYTES;
    bool replaced = *line && bytes > 0 && *open == '[';
    require(tgr_frame_reserve(answer));
    memcpy(answer->body, own->body, masked);
    tgr_frame_append(answer, rank, replaced ? line : open, replaced ? strlen(line) : bytes, NULL,
                     0);
    if (masked > 0)
        change_share(answer, line);
    else if (!replaced)
        change_open_numbers((char *)answer->body + TGR_PART_HEADER_BYTES, bytes, line);
}

static bool ignore(tgr_channel *other, int peer, int tag, const void *data, int bytes,
                   tgr_ticket *ticket) {
    (void)other, (void)peer, (void)tag, (void)data, (void)bytes, (void)ticket;
    return true;
}

static bool receive(tgr_channel *other, int peer, int tag, void *data, int bytes,
                    tgr_ticket *ticket) {
    (void)ticket;
    if (tag == TGR_TAG_ROWS) {
        memset(data, 0, (size_t)bytes);
    } else if (other->body_is_next) {
        memcpy(data, other->answer.body, (size_t)bytes);
        other->body_is_next = false;
    } else {
        write_answer(other, peer);
        memcpy(data, &other->answer.header, (size_t)bytes);
        other->body_is_next = tgr_frame_bytes(&other->answer.header) > 0;
    }
    return true;
}

static tgr_delivery deliver(tgr_ticket *ticket) {
    (void)ticket;
    return TGR_DELIVERED;
}

static int find_no_notice(tgr_channel *other, int tag) {
    (void)other, (void)tag;
    return -1;
}

static void meet(tgr_channel *other, int rank) {
    static const tgr_transport transport = {
        .send = ignore, .receive = receive, .test = deliver, .probe = find_no_notice};
    static EVP_PKEY *key;
    key = key ? key : EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    tgr_study_terms terms = {.names = (const char *[]){"north", "south"},
                             .linked = (bool[]){false, true, true, false},
                             .own_key = key,
                             .keys = (EVP_PKEY *[]){key, key},
                             .digest = (unsigned char[TGR_DIGEST_BYTES]){0},
                             .two_sites_accepted = true};
    require(tgr_group_on_channel(&transport, other, rank, 2, 1, &other->group, NULL) == TGR_OK &&
            tgr_rounds_start(other->group, &terms, NULL) == TGR_OK);
    tgr_masks_free(other->group->rounds->masks);
    other->group->rounds->masks = NULL;
}

static tgr_options *options_of(const char *own) {
    char words[256], *rest = NULL;
    snprintf(words, sizeof words, "method=newton iterations=4 min-count=1 rows-per-parameter=1 %s",
             own);
    tgr_options *options = NULL;
    require(tgr_options_new(&options, NULL) == TGR_OK);
    for (char *value = strtok_r(words, " ", &rest); value; value = strtok_r(NULL, " ", &rest)) {
        const char *name = strsep(&value, "=");
        require(tgr_options_set(options, name, value, NULL) == TGR_OK);
    }
    return options;
}

static tgr_status take_part(const char *path, const tgr_options *options, tgr_group *group,
                            tgr_error *error) {
    tgr_problem problem = {.group = group};
    TGR_TRY(tgr_data_read(&path, 1, options, group, &problem.data, error));
    check_data(problem.data);
    tgr_run *run = NULL;
    tgr_status status = tgr_train(&problem, options, &run, error);
    char *summary = NULL;
    if (status == TGR_OK)
        status = tgr_run_summary(run, &summary, error);
    tgr_text_free(summary);
    tgr_run_free(run);
    tgr_data_free(problem.data);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size == 0)
        return 0;
    size_t study = bytes[0] / 2 % TGR_LENGTH(studies);
    char *text = fuzz_text(bytes + 1, size - 1);
    tgr_channel other = {.lines = text};
    meet(&other, bytes[0] % 2);
    tgr_options *options = options_of(studies[study].options);
    const char *file = studies[study].file;
    tgr_error error;
    tgr_status status =
        take_part(fuzz_path((const uint8_t *)file, strlen(file)), options, other.group, &error);
    /* A lie must not pass for a lack of memory, and without lines the fit must succeed. */
    require(status != TGR_NO_MEMORY && (status == TGR_OK || size > 1));
    tgr_options_free(options);
    tgr_group_drop(other.group);
    free(other.answer.body);
    free(text);
    return 0;
}
