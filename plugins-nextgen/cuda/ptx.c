/* A definition is a statement of directives, numbers and then names:
 *
 *   .visible .global .attribute(.managed) .align 4 .b8 table[16] = {1, 2}, other[4];
 */
#include "plugins-nextgen/cuda/ptx.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct token {
  const char *start;
  size_t length; /* 0 at the end of the text */
} token;

static bool is_name_character(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%';
}

static const char *skip_past(const char *text, const char *end) {
  const char *found = strstr(text, end);
  return found ? found + strlen(end) : text + strlen(text);
}

/* A word with all its dotted parts, a string, or one other character. */
static token next_token(token previous) {
  const char *at = previous.start + previous.length;
  for (;;) {
    at += strspn(at, " \t\r\n");
    if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
      break;
    at = skip_past(at + 2, at[1] == '/' ? "\n" : "*/");
  }
  const char *end = at;
  while (is_name_character(*end) || *end == '.')
    end++;
  if (end == at && *at)
    end = *at == '"' ? skip_past(at + 1, "\"") : at + 1;
  return (token){at, (size_t)(end - at)};
}

static bool is(token word, const char *text) {
  return word.length == strlen(text) && memcmp(word.start, text, word.length) == 0;
}

static rr_status visit_name(token name, rr_ptx_visitor visit, void *context) {
  char *copy = strndup(name.start, name.length);
  if (!copy)
    return RR_OUT_OF_MEMORY();
  rr_status status = visit(context, copy);
  free(copy);
  return status;
}

/* Leaves *word at the end of the statement. */
static rr_status visit_definition(token *word, rr_ptx_visitor visit, void *context) {
  bool wants_name = true;
  for (int depth = 0; word->length && !is(*word, ";"); *word = next_token(*word)) {
    char first = word->start[0];
    depth += (first == '{' || first == '(') - (first == '}' || first == ')');
    if (depth == 0 && first == ',') {
      wants_name = true;
    } else if (depth == 0 && wants_name && is_name_character(first) &&
               !isdigit((unsigned char)first)) {
      RR_TRY(visit_name(*word, visit, context));
      wants_name = false;
    }
  }
  return RR_OK;
}

rr_status rr_ptx_visit_variables(const char *text, rr_ptx_visitor visit, void *context) {
  token previous = {text, 0};
  for (token word = next_token(previous); word.length; word = next_token(word)) {
    /* After .ptr the space is that of a parameter's target. */
    if ((is(word, ".global") || is(word, ".const")) && !is(previous, ".extern") &&
        !is(previous, ".ptr"))
      RR_TRY(visit_definition(&word, visit, context));
    previous = word;
  }
  return RR_OK;
}
