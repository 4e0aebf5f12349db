"""The calls of the CUDA driver that launch a Plan. Values are those of cuda.h."""

import base64
import ctypes
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import TypeVar

from launch_info import BYTES, Json, unsigned

T = TypeVar("T")

MULTIPROCESSOR_COUNT = 16
MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14
CLUSTER_DIMENSION = 4
DATA_TYPES = {"UINT8": 0, "UINT16": 1, "UINT32": 2, "UINT64": 4, "TFLOAT32": 11}
SWIZZLES = {0: 0, 32: 1, 64: 2, 128: 3}
INTERLEAVE_NONE, L2_PROMOTION_256B, OOB_FILL_NONE = 0, 3, 0
TENSOR_MAP_BYTES = 128


class LaunchAttribute(ctypes.Structure):
    _fields_ = (("id", c_uint64), ("value", c_uint * 16))


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared_bytes", c_uint),
        ("stream", c_void_p),
        ("attributes", ctypes.POINTER(LaunchAttribute)),
        ("num_attributes", c_uint),
    )


def array(element: type, values: list) -> ctypes.Array:
    return (element * len(values))(*values)


def configure(launch: Json, clusters: int) -> LaunchConfig:
    cluster = LaunchAttribute(CLUSTER_DIMENSION, (launch["cluster"], 1, 1))
    return LaunchConfig(
        grid=(clusters * launch["cluster"], 1, 1),
        block=(launch["block"], 1, 1),
        shared_bytes=launch["shared_bytes"],
        attributes=ctypes.pointer(cluster),
        num_attributes=launch["cluster"] > 1,
    )


class Gpu:
    """The first GPU, with `image`, a cubin or PTX, loaded."""

    def __init__(self, image: bytes) -> None:
        try:
            self._cuda = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            raise SystemExit(f"error: no CUDA driver: {error}") from error
        self._call("cuInit", 0)
        device = self._get(c_int, "cuDeviceGet", 0)
        context = self._get(c_void_p, "cuDevicePrimaryCtxRetain", device)
        self._call("cuCtxPushCurrent_v2", context)
        self._processors = self._get(
            c_int, "cuDeviceGetAttribute", MULTIPROCESSOR_COUNT, device
        ).value
        self._module = self._get(c_void_p, "cuModuleLoadDataEx", image, 0, None, None)

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._cuda, name)(*arguments):
            raise RuntimeError(f"{name} failed with CUresult {status}")

    def _get(self, result_type: type[T], name: str, *arguments: object) -> T:
        result = result_type()
        self._call(name, byref(result), *arguments)
        return result

    def allocate(self, size: int) -> int:
        return size and self._get(c_uint64, "cuMemAlloc_v2", c_size_t(size)).value

    def upload(self, data: bytes) -> int:
        address = self.allocate(len(data))
        self._call("cuMemcpy", c_uint64(address), data, c_size_t(len(data)))
        return address

    def upload_constant(self, constant: Json) -> int:
        data = base64.b64decode(constant["data"])
        return self.upload(data * (constant["bytes"] // len(data))) if data else 0

    def download(self, address: int, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        self._call("cuStreamSynchronize", None)
        self._call("cuMemcpy", data, c_uint64(address), c_size_t(size))
        return data.raw

    def _encode(self, recipe: Json) -> ctypes.Array:
        room = ctypes.create_string_buffer(2 * TENSOR_MAP_BYTES)
        skip = -ctypes.addressof(room) % TENSOR_MAP_BYTES
        aligned = (ctypes.c_char * TENSOR_MAP_BYTES).from_buffer(room, skip)
        if 0 not in recipe["sizes"]:
            self._call(
                "cuTensorMapEncodeTiled",
                aligned,
                DATA_TYPES[recipe["data_type"]],
                len(recipe["sizes"]),
                c_uint64(recipe["address"]),
                array(c_uint64, recipe["sizes"]),
                array(c_uint64, recipe["stride_bytes"]),
                array(c_uint, recipe["box"]),
                array(c_uint, [1] * len(recipe["sizes"])),
                INTERLEAVE_NONE,
                SWIZZLES[recipe["swizzle_bytes"]],
                L2_PROMOTION_256B,
                OOB_FILL_NONE,
            )
        return aligned

    def _pack(self, kind: str, value: int | Json) -> ctypes.Array:
        if kind == "tensor_map":
            return self._encode(value)
        low_bytes = unsigned(value).to_bytes(8, "little")[: BYTES[kind]]
        return ctypes.create_string_buffer(low_bytes)

    def _count_resident_clusters(self, kernel: c_void_p, launch: Json) -> int:
        if launch["cluster"] > 1:
            config = byref(configure(launch, self._processors))
            return self._get(
                c_int, "cuOccupancyMaxActiveClusters", kernel, config
            ).value
        blocks = self._get(
            c_int,
            "cuOccupancyMaxActiveBlocksPerMultiprocessor",
            kernel,
            launch["block"],
            c_size_t(launch["shared_bytes"]),
        )
        return blocks.value * self._processors

    def launch(self, launch: Json) -> None:
        symbol = launch["symbol"].encode()
        kernel = self._get(c_void_p, "cuModuleGetFunction", self._module, symbol)
        attributes = {MAX_DYNAMIC_SHARED_SIZE_BYTES: launch["shared_bytes"]}
        if launch["cluster"] > 8:
            attributes[NON_PORTABLE_CLUSTER_SIZE_ALLOWED] = 1
        for attribute, value in attributes.items():
            self._call("cuFuncSetAttribute", kernel, attribute, value)

        clusters = launch["clusters"]
        if launch["persistent"]:
            clusters = min(clusters, self._count_resident_clusters(kernel, launch))
        values = [self._pack(*parameter) for parameter in launch["parameters"]]
        pointers = array(c_void_p, [ctypes.addressof(value) for value in values])
        config = configure(launch, clusters)
        self._call("cuLaunchKernelEx", byref(config), kernel, pointers, None)
