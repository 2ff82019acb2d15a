/* The few declarations of NVTX 3 that describing a heap takes. A tool such as compute-sanitizer
 * names a library in the environment, which fills in tables of functions for us to call.
 * test/cuda/declarations.c holds them against the real headers. */
#ifndef RR_CUDA_NVTX_H
#define RR_CUDA_NVTX_H

#include <stddef.h>
#include <stdint.h>

#define RR_NVTX_CONSTANTS(X)                                                                       \
  X(NVTX_VERSION, 3)                                                                               \
  X(NVTX_ETID_CALLBACKS, 1)                                                                        \
  X(NVTX_ETID_VERSIONINFO, 3)                                                                      \
  X(NVTX_CB_MODULE_CORE2, 5)                                                                       \
  X(NVTX_CB_MODULE_SIZE, 7)                                                                        \
  X(NVTX_CBID_CORE2_DomainCreateA, 12)                                                             \
  X(NVTX_EXT_MODULEID_MEM, 1)                                                                      \
  X(NVTX_EXT_COMPATID_MEM, 0x0102)                                                                 \
  X(NVTX_EXT_MEM_SLOT_COUNT, 63)                                                                   \
  X(NVTX3EXT_CBID_nvtxMemHeapRegister, 0)                                                          \
  X(NVTX3EXT_CBID_nvtxMemHeapUnregister, 1)                                                        \
  X(NVTX3EXT_CBID_nvtxMemRegionsRegister, 3)                                                       \
  X(NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR, 1)                                                     \
  X(NVTX_MEM_TYPE_VIRTUAL_ADDRESS, 1)

/* The test includes the real headers first, and takes only the list above from this one. */
#ifndef NVTX_VERSION

#define RR_NVTX_ENUMERATOR(name, value) name = (value),
enum { RR_NVTX_CONSTANTS(RR_NVTX_ENUMERATOR) };

typedef void (*NvtxFunctionPointer)(void);

typedef struct NvtxExportTableCallbacks {
  size_t struct_size;
  int (*GetModuleFunctionTable)(unsigned module, NvtxFunctionPointer ***table, unsigned *size);
} NvtxExportTableCallbacks;

typedef struct NvtxExportTableVersionInfo {
  size_t struct_size;
  uint32_t version, reserved0;
  void (*SetInjectionNvtxVersion)(uint32_t version);
} NvtxExportTableVersionInfo;

typedef struct nvtxExtModuleSegment_t {
  size_t segmentId, slotCount;
  NvtxFunctionPointer *functionSlots;
} nvtxExtModuleSegment_t;

typedef struct nvtxExtModuleInfo_t {
  uint16_t nvtxVer, structSize, moduleId, compatId;
  size_t segmentsCount;
  nvtxExtModuleSegment_t *segments;
  const void *getExportFunction, *extInfo;
} nvtxExtModuleInfo_t;

typedef struct nvtxMemVirtualRangeDesc_t {
  size_t size;
  const void *ptr;
} nvtxMemVirtualRangeDesc_t;

typedef struct nvtxMemHeapDesc_t {
  uint16_t extCompatID, structSize;
  uint32_t reserved0, usage, type;
  size_t typeSpecificDescSize;
  const void *typeSpecificDesc;
  uint32_t category, messageType;
  const void *message;
} nvtxMemHeapDesc_t;

typedef struct nvtxMemRegionsRegisterBatch_t {
  uint16_t extCompatID, structSize;
  uint32_t regionType;
  void *heap;
  size_t regionCount, regionDescElementSize;
  const void *regionDescElements;
  void **regionHandleElementsOut;
} nvtxMemRegionsRegisterBatch_t;

#endif
#endif
