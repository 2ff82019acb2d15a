/* Text and JSON for the user. Names come from files that anyone may have written, so all text that
 * holds one is printed through these: a control character comes out as \x1b. */
#ifndef RR_OUTPUT_H
#define RR_OUTPUT_H

#include "base/shell.h"
#include "base/text.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>

/* Makes a copy of the text that is safe on a terminal and valid UTF-8. The caller frees it; NULL
 * when out of memory. */
char *rr_printable(const char *text);
char *rr_format_printable(const char *format, va_list arguments);
/* Prints one line in one write, and adds the newline. */
void rr_print_line(FILE *stream, const char *format, ...) RR_PRINTF(2);
/* Says that a mismatch may come from `count` guesses, which is not 0. `example` ends the line. */
void rr_print_guesses(FILE *stream, const char *prefix, uint64_t count, const char *example);

/* What comes before each error: "omp-rr: " unless a tool sets another. */
extern const char *rr_error_prefix;
/* Takes over whole lines of printable text, such as a table of choices, to follow the next error
 * that is printed. */
void rr_attach_to_error(char *lines);
/* Prints rr_error() on stderr. */
void rr_print_error(void);
/* The exit code of omp-rr for a status; prints the error if there is one. */
int rr_exit_code(rr_status status);

/* Gives the ending unless the count is 1, as in printf("%d launch%s", n, rr_plural(n, "es")). */
static inline const char *rr_plural(uint64_t count, const char *ending) {
  return count == 1 ? "" : ending;
}

/* Jansson takes a failed allocation for a syntax error, or leaves out a key without a word. From
 * now on one calls `give_up` instead, with the message set, and that must end the process. */
void rr_when_json_lacks_memory(void (*give_up)(rr_status status));

json_t *rr_json_text(const char *text);      /* null for NULL; takes bytes that are not UTF-8 */
json_t *rr_json_address(rr_address address); /* "0x200084000000" */
json_t *rr_json_u64(uint64_t value);         /* a decimal string, for what may pass 2^53 */
json_t *rr_json_count(uint64_t value);       /* a JSON number, for what stays below 2^53 */
json_t *rr_json_real(double value);          /* null unless finite */
/* Prints the document on stdout and releases it. NULL is reported as a lack of memory. */
rr_status rr_print_json(json_t *document);

#endif
