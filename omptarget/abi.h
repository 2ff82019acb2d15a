/* The structs that clang passes to libomptarget, from LLVM 19 to 23. */
#ifndef RR_ABI_H
#define RR_ABI_H

#include <stddef.h>
#include <stdint.h>

typedef struct tgt_ident {
  int32_t reserved[4];
  const char *location;
} tgt_ident;

/* Version 3 (LLVM 19 to 22) has the runtime put the launch environment before the arguments.
 * Version 4 (LLVM 23) lists it as the last of them, and passes a host kernel one pointer. */
enum { TGT_ARGUMENTS_3 = 3, TGT_ARGUMENTS_4 = 4 };
enum { TGT_FLAG_NOWAIT = 1 };
enum { TGT_DEFAULT_DEVICE = -1, TGT_NO_TEAMS = -1 };

/* A construct's map entries, as parallel arrays. */
typedef struct tgt_maps {
  void **bases;
  void **begins;
  int64_t *sizes;
  int64_t *types;
  const char **names; /* NULL without -g */
  void **mappers;
} tgt_maps;

typedef struct tgt_kernel_arguments {
  uint32_t version;
  uint32_t count;
  tgt_maps maps;
  uint64_t trip_count;
  uint64_t flags;
  uint32_t teams[3];
  uint32_t threads[3];
  uint32_t dynamic_memory;
} tgt_kernel_arguments;

_Static_assert(sizeof(tgt_kernel_arguments) == 104, "as clang lays it out");

enum {
  TGT_MAP_POINTER_AND_OBJECT = 0x10,
  TGT_MAP_KERNEL_ARGUMENT = 0x20,
  TGT_MAP_PRIVATE = 0x80,
  TGT_MAP_LITERAL = 0x100,
  TGT_MAP_ATTACH = 0x4000,
};
#define TGT_MAP_MEMBER_OF UINT64_C(0xffff000000000000)

typedef struct tgt_entry_19 {
  void *address;
  const char *name;
  uint64_t size;
  uint32_t flags;
  uint32_t data;
} tgt_entry_19;

typedef struct tgt_entry_20 {
  uint64_t zero;
  uint16_t version;
  uint16_t kind;
  uint32_t flags;
  void *address;
  const char *name;
  uint64_t size;
  uint64_t data;
  void *auxiliary;
} tgt_entry_20;

/* An entry with this flag holds the `requires` clauses in its data. */
enum { TGT_ENTRY_REQUIRES = 0x10, TGT_REQUIRES_UNIFIED_MEMORY = 0x8 };

typedef struct tgt_image {
  const char *start, *end;
  const char *entries, *entries_end;
} tgt_image;

typedef struct tgt_library {
  int32_t image_count;
  const tgt_image *images;
  const char *entries, *entries_end;
} tgt_library;

#endif
