/* Puts a file in the program. Its object needs the file as a prerequisite in the makefile. */
#ifndef COS_BASE_EMBED_H
#define COS_BASE_EMBED_H

#include <stddef.h>

/* Defines `name`, the file's bytes with a NUL after them. `path` is relative to the build's root.
 */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" #name "_end: .byte 0\n"      \
            ".popsection");                                                                        \
    extern const char name[], name##_end[] /* NOLINT(bugprone-macro-parentheses) */

#define EMBEDDED_SIZE(name) ((size_t)(name##_end - (name)))

#endif
