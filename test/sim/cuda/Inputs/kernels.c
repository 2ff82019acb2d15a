/* The kernels of rules.c. On x86-64 a kernel takes one pointer to its parameters. */
long counter = 40;
long *to_counter = &counter;

#ifdef __NVPTX__
#define KERNEL(name) __attribute__((nvptx_kernel)) void name(long *cell, long number)
#define BODY(function) function(cell, number)
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#define BARRIER() __syncthreads()
#else
int ompx_thread_id(int dimension);
void ompx_sync_block(void);
typedef struct parameters {
  long *cell, number;
} parameters;
#define KERNEL(name) void name(const parameters *given)
#define BODY(function) function(given->cell, given->number)
#define THREAD ompx_thread_id(0)
#define BARRIER() ompx_sync_block()
#endif

static void add_to(long *cell, long number) {
  *cell += number + *to_counter;
}

/* Each thread reads what another wrote before the barrier. */
static void reverse_cells(long *cells, long count) {
  long opposite = cells[count - 1 - THREAD];
  BARRIER();
  cells[THREAD] = opposite;
}

static void descend(long *cell, long depth) {
  volatile char frame[1024];
  frame[depth] = 1;
  if (depth > 0)
    descend(cell, depth - 1);
  *cell += frame[depth];
}

KERNEL(add) {
  BODY(add_to);
}

KERNEL(reverse) {
  BODY(reverse_cells);
}

KERNEL(recurse) {
  BODY(descend);
}
