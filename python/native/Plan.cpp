//===- Plan.cpp - A call that has been thought through --------------------===//

#include "Plan.h"

#include <algorithm>
#include <cstring>

using namespace tilegemm;
using namespace tilegemm::python;

void python::check(TileGemmStatus status,
                   const std::vector<std::string> &names) {
  if (status == TILEGEMM_SUCCESS)
    return;
  std::string message = tilegemmGetLastError();
  nb::list list;
  for (const std::string &name : names)
    list.append(name.c_str());
  nb::module_::import_("tilegemm._errors")
      .attr("raise_status")(int(status),
                            nb::bytes(message.data(), message.size()), list);
}

std::vector<std::string> python::getNames(const std::vector<View> &views) {
  std::vector<std::string> names;
  names.reserve(views.size());
  for (const View &view : views)
    names.push_back(view.name);
  return names;
}

/// Bytes are the scalar itself. A number becomes an f32, an f64 or an integer,
/// which wraps.
static uint64_t encodeScalar(const Operand &scalar, const View &view) {
  PyObject *object = scalar.object.ptr();
  uint64_t bits = 0;
  if (scalar.kind == Operand::Bytes) {
    std::memcpy(&bits, PyBytes_AsString(object),
                std::min<size_t>(PyBytes_Size(object), sizeof bits));
  } else if (view.dtype.code != kDLFloat) {
    bits = PyLong_AsUnsignedLongLongMask(object);
  } else if (double wide = PyFloat_AsDouble(object); view.dtype.bits == 64) {
    std::memcpy(&bits, &wide, sizeof wide);
  } else {
    auto narrow = float(wide);
    std::memcpy(&bits, &narrow, sizeof narrow);
  }
  if (PyErr_Occurred()) {
    PyErr_Clear();
    throw nb::value_error((view.name + " is out of range").c_str());
  }
  return bits;
}

Binding::Binding(TileGemmDevice *device, const std::vector<View> &views,
                 const std::vector<Operand> &sources) {
  DLDevice location = tilegemmGetDeviceInfo(device)->location;
  tensors.reserve(views.size());
  for (const View &view : views) {
    DLTensor tensor = {nullptr,
                       location,
                       int(view.shape.size()),
                       view.dtype,
                       const_cast<int64_t *>(view.shape.data()),
                       const_cast<int64_t *>(view.strides.data()),
                       uint64_t(view.byteOffset)};
    // A query comes before anything is allocated.
    const Operand *source =
        view.source < sources.size() ? &sources[view.source] : nullptr;
    if (source && source->kind == Operand::Tensor) {
      tensor.data = source->getData();
    } else if (source) {
      scalars.reserve(views.size());
      tensor.data = &scalars.emplace_back(encodeScalar(*source, view));
      tensor.device = {kDLCPU, 0};
    }
    tensors.push_back(tensor);
  }
}

static void *alignWorkspace(char *data) {
  return data +
         -reinterpret_cast<uintptr_t>(data) % TILEGEMM_WORKSPACE_ALIGNMENT;
}

nb::object Plan::run(std::vector<Operand> &sources) const {
  std::vector<nb::object> arrays;
  arrays.reserve(allocators.size());
  for (const nb::object &allocate : allocators)
    sources.emplace_back(arrays.emplace_back(allocate()), /*inspect=*/false);
  Binding binding(device, views, sources);
  void *workspace =
      workspaceBytes ? alignWorkspace(sources.back().getData()) : nullptr;

  bool isSimulated =
      tilegemmGetDeviceInfo(device)->location.device_type == kDLCPU;
  void *stream = nullptr;
  const Operand &first =
      *std::find_if(sources.begin(), sources.end(), [](const Operand &source) {
        return source.kind == Operand::Tensor;
      });
  if (!isSimulated)
    stream = first.exchange
                 ? first.getCurrentStream()
                 : reinterpret_cast<void *>(nb::cast<uintptr_t>(getStream()));

  int32_t numArguments = tilegemmGetNumArguments(program.get());
  // Even a GPU's launch can block, when its queue is full.
  TileGemmStatus status = withoutGil([&] {
    return tilegemmRun(
        tilegemmGetEntry(program.get()), device, stream, binding.data(),
        numArguments, binding.data() + numArguments,
        int32_t(views.size()) - numArguments, workspace, workspaceBytes);
  });
  if (status)
    check(status, getNames(views));

  if (finish.is_none())
    return arrays.at(0);
  nb::list objects;
  for (const Operand &source : sources)
    objects.append(source.object);
  return finish(objects);
}
