/* Prints what the back end relies on of NVIDIA's headers. It is built with our declarations and,
 * with REAL_CUDA and perhaps REAL_NVTX, with NVIDIA's; the two must print the same. */
#ifdef REAL_CUDA
#define __CUDA_API_VERSION_INTERNAL /* declares every version of a function by its own name */
#include <cuda.h>
#endif
#ifdef REAL_NVTX
#include <nvtx3/nvToolsExtMem.h>
#endif

#include "plugins-nextgen/cuda/api_functions.h"
#include "plugins-nextgen/cuda/api_types.h"
#include "plugins-nextgen/cuda/nvtx.h"

#include <stdio.h>

#define CONSTANT(name, value) _Static_assert((name) == (value), #name);
RR_CUDA_CONSTANTS(CONSTANT)
RR_NVTX_CONSTANTS(CONSTANT)

#ifdef REAL_CUDA
#define SIGNATURE(symbol, ...)                                                                     \
  _Static_assert(__builtin_types_compatible_p(__typeof__(symbol), CUresult(__VA_ARGS__)), #symbol);
RR_CUDA_REQUIRED_FUNCTIONS(SIGNATURE)
RR_CUDA_OPTIONAL_FUNCTIONS(SIGNATURE)
#endif

#define TYPE(type) printf("%s: %zu bytes, aligned to %zu\n", #type, sizeof(type), _Alignof(type))
#define MEMBER(type, member)                                                                       \
  printf("%s.%s: %zu bytes at %zu\n", #type, #member, sizeof(((type *)NULL)->member),              \
         offsetof(type, member))

static void print_cuda(void) {
  TYPE(CUresult);
  TYPE(CUdevice);
  TYPE(CUdeviceptr);
  TYPE(CUmemGenericAllocationHandle);
  TYPE(CUdevice_attribute);
  TYPE(CUfunction_attribute);
  TYPE(CUlimit);
  TYPE(CUpointer_attribute);
  TYPE(CUstreamCaptureStatus);
  TYPE(CUmemAllocationGranularity_flags);
  TYPE(CUipcMemHandle);
  TYPE(CUmemLocation);
  MEMBER(CUmemLocation, type);
  MEMBER(CUmemLocation, id);
  TYPE(CUmemAllocationProp);
  MEMBER(CUmemAllocationProp, type);
  MEMBER(CUmemAllocationProp, location);
  MEMBER(CUmemAllocationProp, allocFlags.gpuDirectRDMACapable);
  TYPE(CUmemAccessDesc);
  MEMBER(CUmemAccessDesc, location);
  MEMBER(CUmemAccessDesc, flags);
  TYPE(CUlaunchAttribute);
  MEMBER(CUlaunchAttribute, id);
  MEMBER(CUlaunchAttribute, value.cooperative);
  MEMBER(CUlaunchAttribute, value.clusterDim.x);
  MEMBER(CUlaunchAttribute, value.clusterDim.y);
  MEMBER(CUlaunchAttribute, value.clusterDim.z);
  TYPE(CUlaunchConfig);
  MEMBER(CUlaunchConfig, gridDimX);
  MEMBER(CUlaunchConfig, gridDimY);
  MEMBER(CUlaunchConfig, gridDimZ);
  MEMBER(CUlaunchConfig, blockDimX);
  MEMBER(CUlaunchConfig, blockDimY);
  MEMBER(CUlaunchConfig, blockDimZ);
  MEMBER(CUlaunchConfig, sharedMemBytes);
  MEMBER(CUlaunchConfig, hStream);
  MEMBER(CUlaunchConfig, attrs);
  MEMBER(CUlaunchConfig, numAttrs);
  printf("CU_STREAM_PER_THREAD: %p\n", (void *)CU_STREAM_PER_THREAD);
}

static void print_nvtx(void) {
  TYPE(NvtxExportTableCallbacks);
  MEMBER(NvtxExportTableCallbacks, GetModuleFunctionTable);
  TYPE(NvtxExportTableVersionInfo);
  MEMBER(NvtxExportTableVersionInfo, version);
  MEMBER(NvtxExportTableVersionInfo, SetInjectionNvtxVersion);
  TYPE(nvtxExtModuleSegment_t);
  MEMBER(nvtxExtModuleSegment_t, slotCount);
  MEMBER(nvtxExtModuleSegment_t, functionSlots);
  TYPE(nvtxExtModuleInfo_t);
  MEMBER(nvtxExtModuleInfo_t, structSize);
  MEMBER(nvtxExtModuleInfo_t, moduleId);
  MEMBER(nvtxExtModuleInfo_t, compatId);
  MEMBER(nvtxExtModuleInfo_t, segmentsCount);
  MEMBER(nvtxExtModuleInfo_t, segments);
  TYPE(nvtxMemVirtualRangeDesc_t);
  MEMBER(nvtxMemVirtualRangeDesc_t, size);
  MEMBER(nvtxMemVirtualRangeDesc_t, ptr);
  TYPE(nvtxMemHeapDesc_t);
  MEMBER(nvtxMemHeapDesc_t, structSize);
  MEMBER(nvtxMemHeapDesc_t, usage);
  MEMBER(nvtxMemHeapDesc_t, type);
  MEMBER(nvtxMemHeapDesc_t, typeSpecificDescSize);
  MEMBER(nvtxMemHeapDesc_t, typeSpecificDesc);
  TYPE(nvtxMemRegionsRegisterBatch_t);
  MEMBER(nvtxMemRegionsRegisterBatch_t, structSize);
  MEMBER(nvtxMemRegionsRegisterBatch_t, regionType);
  MEMBER(nvtxMemRegionsRegisterBatch_t, heap);
  MEMBER(nvtxMemRegionsRegisterBatch_t, regionCount);
  MEMBER(nvtxMemRegionsRegisterBatch_t, regionDescElementSize);
  MEMBER(nvtxMemRegionsRegisterBatch_t, regionDescElements);
  MEMBER(nvtxMemRegionsRegisterBatch_t, regionHandleElementsOut);
}

int main(void) {
  print_cuda();
  print_nvtx();
}
