"""What this machine can run, as the features that `REQUIRES:` lines name."""

import ctypes
import os
import shutil

# Members of the driver's CUdevice_attribute.
_COMPUTE_CAPABILITY_MAJOR = 75
_COMPUTE_CAPABILITY_MINOR = 76


def compute_capability() -> tuple[int, int] | None:
    """That of the first GPU; None where there is no driver or no GPU."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    query = driver.cuDeviceGetAttribute
    failed = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or query(ctypes.byref(major), _COMPUTE_CAPABILITY_MAJOR, device)
        or query(ctypes.byref(minor), _COMPUTE_CAPABILITY_MINOR, device)
    )
    return None if failed else (major.value, minor.value)


def gpu_features(search_path: str | None = None) -> set[str]:
    """`gpu`, `hopper` if it runs sm_90a code, and `compute-sanitizer` if found."""
    capability = compute_capability()
    if capability is None:
        return set()
    features = {"gpu", "hopper"} if capability == (9, 0) else {"gpu"}
    if shutil.which("compute-sanitizer", path=search_path):
        features.add("compute-sanitizer")
    return features


def find_ptxas(*toolkits: str) -> str | None:
    """Looks in the compiler's order; `toolkits` are those it was built with."""
    if named := os.environ.get("TILEGEMM_PTXAS"):
        return shutil.which(named)
    folders = os.get_exec_path()
    if cuda_home := os.environ.get("CUDA_HOME"):
        folders.insert(0, f"{cuda_home}/bin")
    folders += [f"{root}/bin" for root in (*toolkits, "/usr/local/cuda")]
    return shutil.which("ptxas", path=os.pathsep.join(folders))
