/* What the test programs share. Each holds several cases, runs the one that its first argument
 * names, and checks the result itself. */
#ifndef TEST_PROGRAM_H
#define TEST_PROGRAM_H

#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static inline void expect(int holds, const char *condition, int line) {
  if (holds)
    return;
  fprintf(stderr, "WRONG at line %d: %s\n", line, condition);
  exit(3);
}

#ifdef __cplusplus
extern "C" {
#endif
/* LLVM's extensions, which omp.h does not declare. */
void *llvm_omp_target_alloc_host(size_t size, int device);
void *llvm_omp_target_alloc_shared(size_t size, int device);
void llvm_omp_target_free_host(void *memory, int device);
void llvm_omp_target_free_shared(void *memory, int device);
#ifdef __cplusplus
}
#endif

typedef struct test_case {
  const char *name;
  void (*run)(void);
} test_case;

#define CASE(function) {#function, function}

/* Those after the name of the case, then NULL. */
static char **case_arguments;

/* The case's next argument. */
static inline long next_number(long otherwise) {
  return *case_arguments ? strtol(*case_arguments++, NULL, 0) : otherwise;
}

static inline void *device_allocate(size_t size) {
  void *memory = omp_target_alloc(size, omp_get_default_device());
  EXPECT(memory != NULL);
  return memory;
}

static inline void device_free(void *memory) {
  omp_target_free(memory, omp_get_default_device());
}

static inline void upload(void *device, const void *host, size_t size) {
  EXPECT(!omp_target_memcpy(device, host, size, 0, 0, omp_get_default_device(),
                            omp_get_initial_device()));
}

static inline int run_case(const test_case *cases, size_t count, char **argv) {
  for (size_t i = 0; argv[1] && i < count; i++) {
    if (strcmp(argv[1], cases[i].name) != 0)
      continue;
    case_arguments = argv + 2;
    cases[i].run();
    printf("%s: correct\n", argv[1]);
    return 0;
  }
  fprintf(stderr, "usage: %s CASE [ARGUMENT...]; the cases are:\n", argv[0]);
  for (size_t i = 0; i < count; i++)
    fprintf(stderr, "  %s\n", cases[i].name);
  return 2;
}

#define MAIN(...)                                                                                  \
  int main(int argc, char **argv) {                                                                \
    static const test_case cases[] = {__VA_ARGS__};                                                \
    (void)argc;                                                                                    \
    return run_case(cases, sizeof cases / sizeof *cases, argv);                                    \
  }

#endif
