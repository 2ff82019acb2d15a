// Kernels as nvcc programs have them. Exits with 1 if a result is wrong.
#include <cooperative_groups.h>
#include <cstdio>
#include <new>

struct Polynomial {
  int degree;
  double coefficients[1000];
  double *results;
};

struct Shape {
  __device__ virtual int area() const = 0;
};

struct Square : Shape {
  int side;
  __device__ explicit Square(int length) : side(length) {}
  __device__ int area() const override {
    return side * side;
  }
};

__constant__ double offsets[4];
__device__ int evaluations;
__managed__ int area;

__global__ void evaluate(char shift, Polynomial p) {
  double sum = 0;
  for (int i = p.degree; i >= 0; i--)
    sum = sum * threadIdx.x + p.coefficients[i];
  p.results[threadIdx.x] = sum + offsets[threadIdx.x % 4] + shift;
  atomicAdd(&evaluations, 1);
}

__global__ void build(void *place) {
  new (place) Square(evaluations + area);
}

__global__ void measure(const Shape *shape) {
  area += shape->area();
}

__global__ void swap_halves(double *values) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  double other = values[(index + 16) % 32];
  cooperative_groups::this_grid().sync();
  values[index] = other;
}

int main() {
  static Polynomial p = {2, {1, 2, 3}};
  const double chosen[4] = {10, 20, 30, 40};
  double found[32];
  void *place;
  cudaMallocAsync(&p.results, sizeof found, 0);
  cudaMalloc(&place, sizeof(Square));
  cudaMemcpyToSymbol(offsets, chosen, sizeof chosen);
  area = 1;
  evaluate<<<1, 32>>>(7, p);
  build<<<1, 1>>>(place);
  measure<<<1, 1>>>(static_cast<Shape *>(place));
  void *arguments[] = {&p.results};
  cudaLaunchCooperativeKernel(swap_halves, 2, 16, arguments);
  cudaError_t error = cudaMemcpy(found, p.results, sizeof found, cudaMemcpyDeviceToHost);
  bool is_right =
      error == cudaSuccess && found[18] == 1 + 2 * 2 + 3 * 4 + 30 + 7 && area == 1 + 33 * 33;
  printf("%s: %s\n", is_right ? "correct" : "WRONG", cudaGetErrorString(error));
  cudaDeviceReset();
  return !is_right;
}
