/* Debian's static Jansson refers to stdin in a way that a shared library may not, only to name it
 * in messages. The linker's --wrap points that reference here. */
#include <stdio.h>

FILE *__wrap_stdin; // NOLINT(bugprone-reserved-identifier)
