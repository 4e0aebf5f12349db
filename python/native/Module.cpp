//===- Module.cpp - tilegemm._native --------------------------------------===//
//
// The C API for Python, and the table of plans. _native.pyi describes it.
//
//===----------------------------------------------------------------------===//

#include "Plan.h"

#include <dlfcn.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

using namespace tilegemm::python;

namespace {
struct PyDevice {
  TileGemmDevice *device;
};
struct PyProgram {
  Program program;
};
using TypeCode = std::pair<uint8_t, uint8_t>;
using Numbers = std::vector<int64_t>;
using PyView =
    std::tuple<std::string, size_t, TypeCode, Numbers, Numbers, int64_t>;
} // namespace

/// A plan takes about 2 KB, and a tenth of a millisecond to make again.
constexpr size_t kMaxPlans = 1 << 14;

static TypeCode toTypeCode(DLDataType dtype) {
  return {dtype.code, dtype.bits};
}

static std::vector<View> toViews(const std::vector<PyView> &tuples) {
  std::vector<View> views;
  views.reserve(tuples.size());
  for (const auto &[name, source, type, shape, strides, offset] : tuples)
    views.push_back(
        {name, source, {type.first, type.second, 1}, shape, strides, offset});
  return views;
}

static nb::tuple describe(nb::handle object) {
  Operand operand(object);
  const DLTensor &tensor = operand.tensor;
  if (tensor.dtype.lanes != 1)
    throw nb::type_error("its elements are vectors");
  Numbers shape(tensor.shape, tensor.shape + tensor.ndim), strides(shape);
  for (int64_t d = tensor.ndim - 1, compact = 1; d >= 0; compact *= shape[d--])
    strides[d] = tensor.strides ? tensor.strides[d] : compact;
  return nb::make_tuple(
      toTypeCode(tensor.dtype), shape, strides,
      std::pair(int(tensor.device.device_type), tensor.device.device_id),
      reinterpret_cast<uintptr_t>(operand.getData()), operand.flags);
}

static nb::handle getPlans() {
  static nb::handle plans = nb::dict().release();
  return plans;
}

static nb::object dispatch(nb::handle planner, nb::handle options,
                           const nb::args &objects) {
  nb::handle plans = getPlans();
  std::vector<Operand> operands;
  operands.reserve(objects.size() + 2);
  nb::object key;
  PyObject *found = nullptr;
  try {
    std::string bytes;
    bytes.reserve(256);
    for (nb::handle object : objects)
      operands.emplace_back(object).appendKey(bytes);
    key =
        nb::make_tuple(planner, options, nb::bytes(bytes.data(), bytes.size()));
    found = PyDict_GetItemWithError(plans.ptr(), key.ptr());
    if (!found && PyErr_Occurred())
      nb::raise_python_error();
  } catch (nb::python_error &error) {
    // The planner knows the arguments' names, so it is the one to complain.
    if (!error.matches(PyExc_Exception))
      throw;
    key.reset();
  }

  nb::object plan = found ? nb::borrow(found) : planner(options, objects);
  Plan *native = nullptr;
  if (!nb::try_cast(plan, native, /*convert=*/false))
    return plan(*objects);
  if (!key)
    throw nb::type_error("the arguments cannot be read or hashed");
  if (!found) {
    if (nb::len(plans) >= kMaxPlans)
      PyDict_Clear(plans.ptr());
    plans[key] = plan;
  }
  return native->run(operands);
}

static void bindDevice(nb::module_ &module) {
  auto wrap = [](TileGemmStatus status, TileGemmDevice *device) {
    check(status);
    // Never closed: at exit its kernels may be running, or the driver gone.
    return PyDevice{device};
  };
  nb::class_<PyDevice>(module, "Device")
      .def_static("open_simulator",
                  [wrap] {
                    TileGemmDevice *device = nullptr;
                    TileGemmStatus status = tilegemmOpenSimulator(&device);
                    return wrap(status, device);
                  })
      .def_static("open_gpu",
                  [wrap](int32_t ordinal) {
                    TileGemmDevice *device = nullptr;
                    TileGemmStatus status =
                        tilegemmOpenCudaDevice(ordinal, &device);
                    return wrap(status, device);
                  })
      .def_prop_ro(
          "ordinal",
          [](const PyDevice &self) {
            return tilegemmGetDeviceInfo(self.device)->location.device_id;
          })
      .def("synchronize", [](const PyDevice &self) {
        check(withoutGil(
            [&] { return tilegemmSynchronize(self.device, nullptr); }));
      });
}

static void compile(PyProgram *self, const nb::bytes &source,
                    const PyDevice *device,
                    const std::vector<std::string> &options) {
  std::vector<const char *> list;
  list.reserve(options.size() + 1);
  for (const std::string &option : options)
    list.push_back(option.c_str());
  list.push_back(nullptr);
  std::string_view bytes(source.c_str(), source.size());
  TileGemmProgram *program = nullptr;
  check(withoutGil([&] {
    return tilegemmCompile(bytes.data(), bytes.size(),
                           device ? device->device : nullptr, list.data(),
                           &program);
  }));
  new (self) PyProgram{Program(program, tilegemmDestroyProgram)};
}

static nb::tuple query(const PyProgram &self, const PyDevice &device,
                       const std::vector<PyView> &arguments,
                       const nb::tuple &objects) {
  std::vector<Operand> operands;
  for (nb::handle object : objects)
    operands.emplace_back(object);
  std::vector<View> views = toViews(arguments);
  Binding binding(device.device, views, operands);
  std::vector<TileGemmResultShape> results(
      tilegemmGetNumResults(self.program.get()));
  size_t workspaceBytes = 0;
  TileGemmStatus status = withoutGil([&] {
    return tilegemmQuery(tilegemmGetEntry(self.program.get()), device.device,
                         binding.data(), views.size(), results.data(),
                         results.size(), &workspaceBytes);
  });
  check(status, getNames(views));
  nb::list shapes;
  for (const TileGemmResultShape &result : results)
    shapes.append(std::pair(toTypeCode(result.dtype),
                            Numbers(result.shape, result.shape + result.ndim)));
  return nb::make_tuple(shapes, workspaceBytes);
}

static nb::list getArguments(const PyProgram &self) {
  nb::list arguments;
  while (const TileGemmArgumentInfo *info =
             tilegemmGetArgumentInfo(self.program.get(), arguments.size()))
    arguments.append(
        std::tuple(toTypeCode(info->dtype), info->isScalar, info->isWritten));
  return arguments;
}

static nb::bytes getText(const PyProgram &self, const std::string &name) {
  const char *text = nullptr;
  check(withoutGil([&] {
    return tilegemmGetText(self.program.get(), name.c_str(), &text);
  }));
  return nb::bytes(text);
}

static nb::bytes getLibraryPath() {
  Dl_info library{};
  dladdr(reinterpret_cast<void *>(&tilegemmCompile), &library);
  return nb::bytes(library.dli_fname ? library.dli_fname : "");
}

NB_MODULE(_native, module) {
  // Plans and devices are kept until the process ends.
  nb::set_leak_warnings(false);
  module.def("set_importer", setImporter);
  module.def("describe", describe);
  module.def("dispatch", dispatch);
  module.def("forget_plans", [] { PyDict_Clear(getPlans().ptr()); });
  module.def("get_library_path", getLibraryPath);
  bindDevice(module);

  nb::class_<PyProgram>(module, "Program")
      .def("__init__", compile, nb::arg("source"), nb::arg("device").none(),
           nb::arg("options"))
      .def_prop_ro("was_cached",
                   [](const PyProgram &self) {
                     return tilegemmWasCached(self.program.get());
                   })
      .def_prop_ro("arguments", getArguments)
      .def("text", getText)
      .def("query", query);

  nb::class_<Plan>(module, "Plan")
      .def(
          "__init__",
          [](Plan *self, const PyProgram &program, const PyDevice &device,
             const std::vector<PyView> &views,
             std::vector<nb::object> allocators, size_t workspaceBytes,
             nb::object getStream, nb::object finish) {
            new (self) Plan{program.program,  device.device,
                            toViews(views),   std::move(allocators),
                            workspaceBytes,   std::move(getStream),
                            std::move(finish)};
          },
          nb::arg("program"), nb::arg("device"), nb::arg("views"),
          nb::arg("allocators"), nb::arg("workspace_bytes"),
          nb::arg("get_stream"), nb::arg("finish").none());
}
