"""What every suite shares. README.md lists the substitutions, features and parameters."""
import contextlib
import glob
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys

import lit.formats

here = os.path.dirname(os.path.abspath(__file__))
arena = lit_config.params.get("arena", "")
is_long = lit_config.params.get("long", "").lower() in ("1", "on", "true")
is_simulated = config.label.endswith("-sim")
built = os.path.join(config.build, "test")
environment = config.environment
features = config.available_features

config.suffixes = [".test"]
config.excludes = {"Inputs", "bin", "fuzz", "programs", "unit"}
if config.backend != "cuda":
    config.excludes |= {"cuda"}
if config.backend != "amdgpu":
    config.excludes |= {"amdgpu", "hsa"}
config.unsupported = not config.toolchain
config.test_source_root = here
config.test_exec_root = os.path.join(built, config.name, arena)
config.test_format = lit.formats.ShTest(
    execute_external=True, preamble_commands=["rm -rf %t && mkdir -p %t && cd %t"]
)
lit_config.bashPath = os.path.join(here, "support", "strict-bash")


def prepend(variable, folders):
    joined = os.pathsep.join(filter(None, [*folders, environment.get(variable)]))
    if joined:
        environment[variable] = joined


def remove_unwritten_libomp_files():
    """Each would crash the test program that gets its process number: see libomp_file.h."""
    for path in glob.glob(f"/dev/shm/__KMP_REGISTERED_LIB_*_{os.getuid()}"):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if not any(file.read(1)):
                os.unlink(path)


remove_unwritten_libomp_files()
prepend("PATH", [os.path.join(config.build, "bin"), os.path.join(here, "bin"), *config.tool_path])
prepend("LD_LIBRARY_PATH", config.library_path)
if is_simulated:
    simulator = {"cuda": "cuda", "amdgpu": "hsa"}[config.backend]
    prepend("LD_LIBRARY_PATH", [os.path.join(config.build, "sim", simulator)])
    prepend("PATH", [os.path.join(config.build, "sim")])
    environment["OMP_RR_SIM_TWINS"] = os.path.join(built, "twins", config.toolchain)
    environment["OMP_RR_SIM_DEVICES"] = "2"
    os.makedirs(environment["OMP_RR_SIM_TWINS"], exist_ok=True)
    if config.toolchain:
        # A program that is only given to --image never gets to store its own twins.
        programs = glob.glob(os.path.join(built, "programs", config.toolchain, "*"))
        extract = os.path.join(config.build, "sim", "extract-twins")
        subprocess.run([extract, *programs], env=environment, check=False)
if config.backend == "amdgpu":
    # LLVM 19's device heap would otherwise add 512 MiB to the memory of every test.
    environment["LIBOMPTARGET_HEAP_SIZE"] = "16384"
if "QEMU_LD_PREFIX" in os.environ:  # see support/with-aarch64
    environment["QEMU_LD_PREFIX"] = os.environ["QEMU_LD_PREFIX"]
    prepend("PATH", [os.path.join(environment["QEMU_LD_PREFIX"], "tools")])
    features.add("qemu")
environment.pop("LD_PRELOAD", None)
environment["HOME"] = built  # Open MPI 5 does not start without one
environment["OMPI_MCA_oob_tcp_if_include"] = "lo"  # which it refuses as a flag
environment["OMP_TARGET_OFFLOAD"] = "mandatory"
# Idle threads sleep, since tests run side by side. With helper threads, the stock runtime itself
# fails now and then in `target nowait`.
environment["KMP_BLOCKTIME"] = "0"
environment["LIBOMP_USE_HIDDEN_HELPER_TASK"] = "0"
# On a small machine, libomp warns whenever a thread_limit is above the number of cores.
environment["KMP_WARNINGS"] = "0"
if arena:
    environment["LIBOMPTARGET_RECORD_ARENA"] = arena
if arena == "heuristic":
    # Left to itself, the fallback arena takes most of a device.
    environment["LIBOMPTARGET_RECORD_MEMSIZE"] = "512M"
environment["OMP_RR_TEST_SEED"] = lit_config.params.get("seed", "1")
environment["OMP_RR_TEST_KILLS"] = lit_config.params.get("kills", "200" if is_long else "6")
if is_long:
    environment["OMP_RR_TEST_LONG"] = "1"
if config.sanitizers:
    # The stock runtime leaks, and some programs crash on purpose.
    environment["ASAN_OPTIONS"] = (
        "verify_asan_link_order=0:detect_leaks=0:handle_segv=0:exitcode=99"
    )
    environment["UBSAN_OPTIONS"] = "print_stacktrace=1:exitcode=99"
    environment["TSAN_OPTIONS"] = "ignore_noninstrumented_modules=1:exitcode=99"
    features.add("sanitized")

features.update([config.label, config.backend, "llvm-" + config.llvm, "arena-" + (arena or "auto")])
features.update(
    name
    for name, holds in {
        "sim": is_simulated,
        "primary": config.is_primary,
        "flang": config.has_flang,
        "debug-folder": os.path.isdir("/usr/lib/debug"),
        "long": is_long,
        "multi-device": config.label != "gpu",
        "ptxas": os.path.exists(os.path.join(config.cuda_root, "bin", "ptxas")),
        "ucx": os.path.isdir(os.path.join(config.cuda_root, "..", "ucx-1.22")),
        "root": os.geteuid() == 0,
    }.items()
    if holds
)
features.add(config.host_triple.split("-")[0])
features.update(filter(importlib.util.find_spec, ("matplotlib", "numpy", "pip")))
for tool in "compute-sanitizer gdb gfortran mpirun ncu nvcc slurmctld valgrind".split():
    if shutil.which(tool, path=environment["PATH"]) and "qemu" not in features:
        features.add(tool)
if config.label == "gpu" and shutil.which("ompi_info", path=environment["PATH"]):
    mpi = subprocess.run(["ompi_info", "--parsable", "--all"], env=environment, capture_output=True)
    if b"mca:accelerator:cuda" in mpi.stdout and b"mca:pml:ucx" in mpi.stdout:
        features.add("cuda-aware-mpi")

library = os.path.join(config.build, "lib", "libomptarget-rr.so")
headers = os.path.join(config.library_path[0], "..", "include")
preloaded = filter(None, [config.sanitizer_runtime, library])
preload = "env LD_PRELOAD=" + shlex.quote(":".join(preloaded))
config.substitutions += [
    ("%offload_flags", f"-fopenmp -fopenmp-targets={config.host_triple} -O2"),
    ("%host_triple", config.host_triple),
    ("%clang", f"env LIBRARY_PATH=$LD_LIBRARY_PATH CPATH={shlex.quote(headers)} clang-%llvm"),
    ("%line", "line-of %source/test/programs"),
    ("%record", preload + " LIBOMPTARGET_RECORD=1 LIBOMPTARGET_RECORD_DIR=rec"),
    ("%preload", preload),
    ("%replay", "llvm-omp-kernel-replay"),
    ("%backend", config.backend),
    ("%arch", (config.host_triple if config.backend == "host" else config.toolchain).split("-")[0]),
    ("%llvm", config.llvm),
    # On this machine alone, through shared memory and the loopback interface.
    ("%mpirun", "mpirun --allow-run-as-root --oversubscribe --bind-to none"
                " --mca plm_rsh_agent false --mca pml ob1 --mca btl self,vader"
                " --mca btl_vader_single_copy_mechanism none"),
]
config.substitutions += [
    (name, shlex.quote(path))
    for name, path in {
        "%programs": os.path.join(built, "programs", config.toolchain),
        "%library": library,
        "%build": config.build,
        "%source": os.path.dirname(here),
        "%python": sys.executable,
        "%cuda_root": config.cuda_root,
        "%rocr_root": config.rocr_root,
    }.items()
]
