#include "tools/cli/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *rr_error_prefix = "omp-rr: ";

char *rr_printable(const char *text) {
  char *copy = malloc(4 * strlen(text) + 1);
  if (!copy) {
    (void)RR_OUT_OF_MEMORY();
    return NULL;
  }
  char *end = copy;
  for (const char *at = text; *at;) {
    size_t length = rr_printable_length(at);
    if (length) {
      end = mempcpy(end, at, length);
      at += length;
    } else {
      end += snprintf(end, sizeof "\\xff", "\\x%02x", (unsigned char)*at++);
    }
  }
  *end = '\0';
  return copy;
}

char *rr_format_printable(const char *format, va_list arguments) {
  char *text;
  if (vasprintf(&text, format, arguments) < 0)
    return NULL;
  char *safe = rr_printable(text);
  free(text);
  return safe;
}

void rr_print_line(FILE *stream, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *safe = rr_format_printable(format, arguments);
  va_end(arguments);
  if (stream == stderr)
    fflush(stdout); /* keeps the order where both go to one file */
  fprintf(stream, "%s\n", safe ? safe : "(the host is out of memory)");
  free(safe);
}

void rr_print_guesses(FILE *stream, const char *prefix, uint64_t count, const char *example) {
  rr_print_line(
      stream, "%srelocation may be the cause: it took %" PRIu64 " word%s for %s by a guess%s",
      prefix, count, rr_plural(count, "s"), count == 1 ? "a pointer" : "pointers", example);
}

static char *attached_lines;

void rr_attach_to_error(char *lines) {
  free(attached_lines);
  attached_lines = lines;
}

void rr_print_error(void) {
  rr_print_line(stderr, "%s%s", rr_error_prefix, rr_error());
  if (attached_lines)
    fputs(attached_lines, stderr);
  rr_attach_to_error(NULL);
}

int rr_exit_code(rr_status status) {
  if (status == RR_OK)
    return 0;
  rr_print_error();
  return status == RR_ERR_DAMAGED ? 1 : 2;
}

static void (*give_up_on_json)(rr_status status);

static void *allocate_for_json(size_t size) {
  void *block = malloc(size);
  if (!block)
    give_up_on_json(RR_OUT_OF_MEMORY());
  return block;
}

void rr_when_json_lacks_memory(void (*give_up)(rr_status status)) {
  give_up_on_json = give_up;
  json_set_alloc_funcs(allocate_for_json, free);
}

json_t *rr_json_text(const char *text) {
  if (!text)
    return json_null();
  json_t *string = json_string(text);
  if (string)
    return string;
  char *valid = rr_printable(text);
  string = json_string(valid);
  free(valid);
  return string;
}

json_t *rr_json_address(rr_address address) {
  return json_sprintf("0x%" PRIx64, address);
}

json_t *rr_json_u64(uint64_t value) {
  return json_sprintf("%" PRIu64, value);
}

json_t *rr_json_count(uint64_t value) {
  return json_integer((json_int_t)rr_min(value, INT64_MAX));
}

json_t *rr_json_real(double value) {
  return isfinite(value) ? json_real(value) : json_null();
}

rr_status rr_print_json(json_t *document) {
  char *text = json_dumps(document, JSON_INDENT(2) | JSON_ENSURE_ASCII);
  json_decref(document);
  if (!text)
    return RR_OUT_OF_MEMORY();
  puts(text);
  free(text);
  return RR_OK;
}
