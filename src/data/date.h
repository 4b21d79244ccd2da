/* Dates as people write them, as days since 1 January 1970. A time of day is the fraction. */
#ifndef TGR_DATA_DATE_H
#define TGR_DATA_DATE_H

#include <stddef.h>

/* The orders in which 01/02/03 may name the day, the month and the year. */
typedef enum { TGR_DMY, TGR_MDY, TGR_YMD, TGR_DATE_ORDERS } tgr_date_order;
enum { TGR_ANY_DATE_ORDER = (1 << TGR_DATE_ORDERS) - 1 };

/* Returns a bit for each of the `allowed` orders in which the text is a date, and sets its entry of
 * `days`. A form that has only one reading, such as 2024-02-01 or 1 Feb 2024, fits every order. */
unsigned tgr_date_read(const char *text, size_t length, unsigned allowed,
                       double days[TGR_DATE_ORDERS]);

/* The day that a number such as 20240201 or 20240201143000 stands for, or NaN. */
double tgr_date_from_digits(double number);

#endif
