# PTX for the oldest GPUs that we support; the driver fits it to the one that is there.
rr_embed_device_code(rr_cuda_task_code cuda/device/kernels.c --target=nvptx64-nvidia-cuda
                     -march=sm_60 --cuda-path=/nonexistent --cuda-feature=+ptx60 -S)
list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/rr_cuda_task_code.S")
list(APPEND libraries rr::zstd)
