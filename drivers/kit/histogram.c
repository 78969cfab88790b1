#include "histogram.h"

static const double HEAVY_SHARE = 1.0 / 100;

void histogram_add(rowset *histogram, const partread_field *values, size_t count, double rows)
{
    g_autofree partread_field *fields = g_new0(partread_field, count + 1);
    char weight[G_ASCII_DTOSTR_BUF_SIZE];

    if (values != NULL)
        memcpy(fields, values, count * sizeof *fields);
    g_ascii_formatd(weight, sizeof weight, "%.0f", MAX(rows, 1));
    fields[count] = (partread_field){weight, strlen(weight), PARTREAD_FIELD_NUMBER};
    histogram->receiver.row(&histogram->receiver, fields, count + 1);
}

bool histogram_has_heavy_value(const rowset *histogram)
{
    double total = 0;
    double heaviest = 0;

    for (size_t i = 0; i < histogram->count; i++) {
        const double rows = rowset_number(histogram, i, histogram->width - 1);
        total += rows;
        if (rowset_text(histogram, i, 0) != NULL)
            heaviest = MAX(heaviest, rows);
    }
    return heaviest > total * HEAVY_SHARE;
}

partread_status histogram_send(const rowset *histogram, partread_receiver *receiver, partread_error *err)
{
    for (size_t i = 0; i < histogram->count; i++) {
        if (!receiver->row(receiver, rowset_row(histogram, i), histogram->width))
            return error_cancelled(err);
    }
    return PARTREAD_OK;
}
