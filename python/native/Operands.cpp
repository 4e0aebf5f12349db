//===- Operands.cpp - Python objects as DLPack tensors --------------------===//
//
// A capsule is read but never consumed, so it stays its producer's to free.
//
//===----------------------------------------------------------------------===//

#include "Operands.h"

#include <unordered_map>

using namespace tilegemm::python;

/// DLPackExchangeAPI of DLPack 1.x, which older headers lack.
struct tilegemm::python::ExchangeApi {
  uint32_t major, minor;
  const ExchangeApi *previous;
  void *allocate, *exportManaged, *importManaged;
  int (*view)(void *object, DLTensor *tensor);
  int (*getCurrentStream)(DLDeviceType type, int32_t ordinal, void **stream);
};

namespace {
/// DLManagedTensorVersioned, likewise.
struct VersionedTensor {
  uint32_t major, minor;
  void *manager, *deleter;
  uint64_t flags;
  DLTensor tensor;
};
constexpr uint64_t kReadOnlyMask = 1;

/// Alignment beyond this changes no kernel.
constexpr uintptr_t kAlignment = 16;

struct Reader {
  nb::object type, exchangeCapsule, exporter, isGradEnabled;
  const ExchangeApi *exchange = nullptr;
};
} // namespace

/// Neither is ever destroyed, since that would be after Python is.
static nb::handle importer;
static auto &readers = *new std::unordered_map<PyObject *, Reader>;

void tilegemm::python::setImporter(nb::object function) {
  importer = function.release();
}

static const Reader &getReader(nb::handle type) {
  if (auto found = readers.find(type.ptr()); found != readers.end())
    return found->second;
  nb::object answer = importer(type);
  Reader reader{nb::borrow(type), answer[0], answer[1], answer[2]};
  if (PyCapsule_IsValid(reader.exchangeCapsule.ptr(), "dlpack_exchange_api")) {
    const auto *api = static_cast<const ExchangeApi *>(PyCapsule_GetPointer(
        reader.exchangeCapsule.ptr(), "dlpack_exchange_api"));
    if (api->major == 1 && api->view)
      reader.exchange = api;
  }
  return readers.emplace(type.ptr(), std::move(reader)).first->second;
}

static uint8_t inspectTorchTensor(nb::handle tensor, const Reader &reader) {
  static nb::handle requiresGrad = PyUnicode_InternFromString("requires_grad");
  static nb::handle isNeg = PyUnicode_InternFromString("is_neg");
  uint8_t flags = 0;
  if (nb::getattr(tensor, requiresGrad).is(Py_True) &&
      reader.isGradEnabled().is(Py_True))
    flags |= Operand::NeedsGradient;
  if (tensor.attr(isNeg)().is(Py_True))
    flags |= Operand::Negated;
  return flags;
}

Operand::Operand(nb::handle object, bool inspect) : object(object) {
  PyObject *raw = object.ptr();
  kind = object.is_none()          ? None
         : PyLong_CheckExact(raw)  ? Integer
         : PyFloat_CheckExact(raw) ? Float
         : PyBytes_CheckExact(raw) ? Bytes
                                   : Tensor;
  if (kind != Tensor)
    return;
  const Reader &reader = getReader(object.type());
  if (inspect && !reader.isGradEnabled.is_none())
    flags = inspectTorchTensor(object, reader);
  exchange = reader.exchange;
  if (!exchange)
    readCapsule(reader.exporter(object));
  else if (exchange->view(raw, &tensor) != 0)
    nb::raise_python_error();
}

/// `exported` is a capsule, and None or the type code that its elements truly
/// have.
void Operand::readCapsule(nb::handle exported) {
  capsule = exported[0];
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor")) {
    tensor = *static_cast<DLTensor *>(
        PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  } else {
    const auto *versioned = static_cast<VersionedTensor *>(
        PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
    if (!versioned)
      nb::raise_python_error();
    if (versioned->major != 1)
      throw nb::buffer_error("its version of DLPack is not 1");
    tensor = versioned->tensor;
    flags |= versioned->flags & kReadOnlyMask ? ReadOnly : 0;
  }
  if (nb::object code = exported[1]; !code.is_none())
    tensor.dtype.code = nb::cast<uint8_t>(code);
}

void Operand::appendKey(std::string &key) const {
  key.push_back(kind);
  if (kind != Tensor)
    return;
  struct {
    void *type;
    DLDevice device;
    DLDataType dtype;
    uint8_t rank, flags, misalignment, hasStrides;
  } head = {Py_TYPE(object.ptr()),
            tensor.device,
            tensor.dtype,
            uint8_t(tensor.ndim),
            flags,
            uint8_t(reinterpret_cast<uintptr_t>(getData()) % kAlignment),
            tensor.strides != nullptr};
  static_assert(std::has_unique_object_representations_v<decltype(head)>);
  key.append(reinterpret_cast<const char *>(&head), sizeof head);
  for (const int64_t *numbers : {tensor.shape, tensor.strides})
    if (numbers)
      key.append(reinterpret_cast<const char *>(numbers),
                 tensor.ndim * sizeof *numbers);
}

void *Operand::getCurrentStream() const {
  void *stream = nullptr;
  if (exchange->getCurrentStream(tensor.device.device_type,
                                 tensor.device.device_id, &stream) != 0)
    nb::raise_python_error();
  return stream;
}
