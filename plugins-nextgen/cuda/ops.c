#include "plugins-nextgen/cuda/launch.h"
#include "plugins-nextgen/cuda/memory.h"
#include "plugins-nextgen/cuda/queue.h"
#include "plugins-nextgen/cuda/sanitizer.h"

const rr_device_ops rr_cuda_ops = {
    .name = "cuda",
    .triple = "nvptx64",
    .elf_machine = EM_CUDA,
    .remembers_taken_addresses = true,
    .open = rr_cuda_open,
    .reserve = rr_cuda_reserve,
    .unreserve = rr_cuda_unreserve,
    .map = rr_cuda_map,
    .unmap = rr_cuda_unmap,
    .allocate = rr_cuda_allocate,
    .release = rr_cuda_release,
    .allocate_managed = rr_cuda_allocate_managed,
    .free_memory = rr_cuda_free_memory,
    .pin = rr_cuda_pin,
    .unpin = rr_cuda_unpin,
    .describe_heap = rr_cuda_describe_heap,
    .checker_needs_allocations = rr_cuda_has_checker,
    .create_queue = rr_cuda_create_queue,
    .destroy_queue = rr_cuda_destroy_queue,
    .download = rr_cuda_download,
    .upload = rr_cuda_upload,
    .run_task = rr_cuda_run_task,
    .wait = rr_cuda_wait,
    .drain = rr_cuda_drain,
    .load_image = rr_cuda_load_image,
    .unload_image = rr_cuda_unload_image,
    .find_kernel = rr_cuda_find_kernel,
    .launch = rr_cuda_launch,
    .create_timer = rr_cuda_create_timer,
    .destroy_timer = rr_cuda_destroy_timer,
    .timer_is_ready = rr_cuda_timer_is_ready,
    .read_timer = rr_cuda_read_timer,
};
