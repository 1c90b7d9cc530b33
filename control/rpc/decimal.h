/*
 * Numbers of up to 15 digits, such as prices and ids, between text and doubles. Such a number and
 * each small power of ten are exact as doubles, so one division rounds as strtod() does.
 */
#ifndef COS_RPC_DECIMAL_H
#define COS_RPC_DECIMAL_H

#include "base/buf.h"

/* `digits` is a JSON number. False if it is too long or has an exponent. */
bool decimal_read(struct span digits, double *out);

/* Writes a finite number as JavaScript would. False, with nothing written, if it is too long. */
bool decimal_put(struct buf *out, double number);

#endif
