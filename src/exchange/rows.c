/* Exchanges rows across the border. Narrow, compressed and scalar rows are packed into one message
 * for each peer. Wide rows go straight from their pages into the ghosts, a message each. */
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "exchange/border.h"

/* From here on, copying a row at both ends costs more than a message of its own. */
enum { WIDE_ROW_BYTES = 128 << 10 };

static size_t row_bytes(const tgr_row_format *format) {
    return format->dimension * tgr_real_size(format->precision);
}

/* What a row takes in a packed message; 0 if it travels by itself. */
static size_t packed_bytes(const tgr_row_format *format, tgr_wire wire) {
    if (wire == TGR_WIRE_SCALAR)
        return tgr_real_size(format->precision);
    if (wire == TGR_WIRE_COMPRESSED)
        return format->compressor ? format->compressor->wire_bytes : 0;
    return row_bytes(format) < WIDE_ROW_BYTES ? row_bytes(format) : 0;
}

tgr_status tgr_halo_prepare(tgr_halo *halo, const tgr_row_format *format, tgr_error *error) {
    struct tgr_halo_details *details = halo->details;
    details->format = *format;
    size_t parcels = (size_t)format->most_parcels, widest = 0;
    for (tgr_wire wire = TGR_WIRE_DENSE; wire <= TGR_WIRE_SCALAR; wire++)
        widest = TGR_MAX(widest, packed_bytes(format, wire));
    free(details->parcels);
    free(details->out.packed);
    free(details->in.packed);
    details->parcels = tgr_zeros(parcels, sizeof *details->parcels);
    details->out.packed = tgr_aligned(details->out.count * parcels, widest);
    details->in.packed = tgr_aligned(details->in.count * parcels, widest);

    size_t rows = (details->out.count + details->in.count) * parcels;
    size_t messages = 2 * (size_t)tgr_group_size(details->group) +
                      (packed_bytes(format, TGR_WIRE_DENSE) ? 0 : rows);
    if (!details->parcels || !details->out.packed || !details->in.packed ||
        !tgr_batch_reserve(&details->batch, messages, rows * row_bytes(format)))
        return tgr_no_memory(error);
    return TGR_OK;
}

/* Both ends look at the same weights, so they choose the same rows without a message. */
static void choose_rows(tgr_flow *flow, const tgr_link_weights *weights) {
    flow->active_count = 0;
    for (const tgr_crossing *row = flow->rows; row < flow->rows + flow->count; row++) {
        bool read = false;
        for (size_t k = row->first_link; k < row[1].first_link && !read; k++) {
            size_t link = flow->links[k];
            read = weights->pull[link] != 0 || (weights->push && weights->push[link] != 0);
        }
        if (read)
            flow->active[flow->active_count++] = *row;
    }
}

static const char *own_row(const tgr_row_format *format, const tgr_parcel *parcel, int32_t index) {
    size_t within = (size_t)index & (((size_t)1 << format->shift) - 1);
    return parcel->pages[index >> format->shift] + within * row_bytes(format);
}

static char *ghost_row(const tgr_row_format *format, const tgr_parcel *parcel, int32_t index) {
    return parcel->ghosts + (size_t)index * row_bytes(format);
}

static void post_receives(struct tgr_halo_details *details) {
    const tgr_row_format *format = &details->format;
    const tgr_flow *flow = &details->in;
    char *start = flow->packed, *end = start;
    for (size_t k = 0; k < flow->active_count; k++) {
        const tgr_crossing *row = &flow->active[k];
        for (int p = 0; p < details->parcel_count; p++) {
            const tgr_parcel *parcel = &details->parcels[p];
            size_t bytes = packed_bytes(format, parcel->wire);
            if (bytes == 0)
                tgr_batch_receive(details->group, &details->batch, row->peer, TGR_TAG_ROWS,
                                  ghost_row(format, parcel, row->index), row_bytes(format));
            end += bytes;
        }
        if (k + 1 == flow->active_count || row[1].peer != row->peer) {
            tgr_batch_receive(details->group, &details->batch, row->peer, TGR_TAG_ROWS, start,
                              (size_t)(end - start));
            start = end;
        }
    }
}

static void send_message(struct tgr_halo_details *details, int peer, const char *data,
                         size_t bytes) {
    tgr_batch_send(details->group, &details->batch, peer, TGR_TAG_ROWS, data, bytes);
    details->messages += bytes > 0;
    details->bytes += (double)bytes;
}

static void post_sends(struct tgr_halo_details *details) {
    const tgr_row_format *format = &details->format;
    const tgr_flow *flow = &details->out;
    char *start = flow->packed, *end = start;
    for (size_t k = 0; k < flow->active_count; k++) {
        const tgr_crossing *row = &flow->active[k];
        for (int p = 0; p < details->parcel_count; p++) {
            const tgr_parcel *parcel = &details->parcels[p];
            const char *values = own_row(format, parcel, row->index);
            size_t bytes = packed_bytes(format, parcel->wire);
            if (bytes == 0)
                send_message(details, row->peer, values, row_bytes(format));
            else if (parcel->wire == TGR_WIRE_COMPRESSED)
                tgr_compress_encode(format->compressor, values, end);
            else
                memcpy(end, values, bytes);
            end += bytes;
        }
        if (k + 1 == flow->active_count || row[1].peer != row->peer) {
            send_message(details, row->peer, start, (size_t)(end - start));
            start = end;
        }
    }
}

tgr_status tgr_halo_post(tgr_halo *halo, const tgr_parcel *parcels, int count,
                         const tgr_link_weights *weights, tgr_error *error) {
    struct tgr_halo_details *details = halo->details;
    if (!details->group)
        return TGR_OK;
    if (count > details->format.most_parcels)
        return tgr_fail(error, TGR_SYSTEM, "an exchange has more vectors than were prepared for");
    details->group->call++;
    bool fixed = weights == &details->mixing->weights && !details->mixing->changing;
    if (!fixed || !details->fixed_rows_chosen) {
        choose_rows(&details->out, weights);
        choose_rows(&details->in, weights);
    }
    details->fixed_rows_chosen = fixed;
    for (int p = 0; p < count; p++)
        details->parcels[p] = parcels[p];
    details->parcel_count = count;
    post_receives(details);
    post_sends(details);
    return TGR_OK;
}

void tgr_halo_poll(tgr_halo *halo) {
    tgr_batch_poll(halo->details->group, &halo->details->batch);
}

/* Copies `bytes`, and repeats them to the end of the row: once if dense, d times if scalar. */
static void fill_row(char *row, size_t length, const char *source, size_t bytes) {
    memcpy(row, source, bytes);
    for (size_t done = bytes; done < length; done *= 2)
        memcpy(row + done, row, TGR_MIN(done, length - done));
}

static void unpack(struct tgr_halo_details *details) {
    const tgr_row_format *format = &details->format;
    const char *next = details->in.packed;
    for (size_t k = 0; k < details->in.active_count; k++)
        for (int p = 0; p < details->parcel_count; p++) {
            const tgr_parcel *parcel = &details->parcels[p];
            char *row = ghost_row(format, parcel, details->in.active[k].index);
            size_t bytes = packed_bytes(format, parcel->wire);
            if (bytes > 0 && parcel->wire == TGR_WIRE_COMPRESSED)
                tgr_compress_decode(format->compressor, next, row);
            else if (bytes > 0)
                fill_row(row, row_bytes(format), next, bytes);
            next += bytes;
        }
    details->parcel_count = 0;
}

tgr_status tgr_halo_wait(tgr_halo *halo, tgr_error *error) {
    struct tgr_halo_details *details = halo->details;
    if (!details->group)
        return TGR_OK;
    TGR_TRY(tgr_batch_wait(details->group, &details->batch, error));
    unpack(details);
    return TGR_OK;
}

void tgr_halo_traffic(const tgr_halo *halo, double *messages, double *bytes) {
    *messages = halo->details->messages;
    *bytes = halo->details->bytes;
}
