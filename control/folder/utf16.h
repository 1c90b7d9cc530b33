/* UTF-16 with a byte-order mark, as Notepad and PowerShell's > save text. */
#ifndef COS_FOLDER_UTF16_H
#define COS_FOLDER_UTF16_H

#include "base/buf.h"

bool utf16_has_mark(struct span bytes);

/* Makes `text` UTF-8 if it has the mark, and otherwise leaves it. False if it is damaged. */
bool utf16_convert(struct buf *text);

#endif
