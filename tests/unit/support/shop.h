/* shop.h - the sample database. It is large enough to be split, and has NULL in most columns.
 *
 *     customers (id, name, region)                60 rows; name ignores letter case
 *     orders (id, customer, status, placed,       900 rows, placed from January to March 2024
 *             changed, total, note, tag)
 *     lines (order_id, line, sku, qty)            1,800 rows, with no row ids
 *     mixed (k, n)                                600 rows; k has values of every type
 *     paid                                        a view of orders
 *
 * Totals are quarters, so their sums are exact in any order. */
#ifndef PARTREAD_TESTS_SHOP_H
#define PARTREAD_TESTS_SHOP_H

void shop_make(const char *path);

#endif
