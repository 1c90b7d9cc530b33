#include "rpc/decimal.h"

#include <math.h>

/* JavaScript writes a number under 1e-6 with an exponent. */
enum { DIGITS_MAX = 15, PLACES_MAX = 6 };

bool decimal_read(struct span digits, double *out)
{
    bool negative = digits.data[0] == '-', in_fraction = false;
    int64_t whole = 0, scale = 1;
    if (digits.len > DIGITS_MAX)
        return false;
    for (size_t at = negative; at < digits.len; at++) {
        char byte = digits.data[at];
        if (byte > '9')
            return false;
        if (byte == '.') {
            in_fraction = true;
            continue;
        }
        whole = whole * 10 + (byte - '0');
        scale *= in_fraction ? 10 : 1;
    }
    double magnitude = (double)whole / (double)scale;
    *out = negative ? -magnitude : magnitude;
    return true;
}

bool decimal_put(struct buf *out, double number)
{
    double magnitude = fabs(number);
    for (int64_t places = 0, scale = 1; places <= PLACES_MAX; places++, scale *= 10) {
        double scaled = magnitude * (double)scale + 0.5;
        if (scaled >= 1e15)
            break;
        int64_t whole = (int64_t)scaled;
        if ((double)whole / (double)scale != magnitude)
            continue;
        if (number < 0)
            buf_put_char(out, '-');
        buf_put_decimal(out, whole / scale);
        if (places) { /* the leading 1 keeps the zeros after the point, and then becomes it */
            buf_put_decimal(out, scale + whole % scale);
            out->data[out->len - (size_t)places - 1] = '.';
        }
        return true;
    }
    return false;
}
