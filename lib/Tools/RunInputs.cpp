//===- RunInputs.cpp - The arguments that gemm-run is given ---------------===//

#include "Tools/RunInputs.h"

#include "Execution/Errors.h"
#include "Execution/Npy.h"
#include "Execution/Scalars.h"

using namespace tilegemm;
using namespace tilegemm::exec;
using llvm::Error;
using llvm::Expected;

Expected<RunInputs> RunInputs::read(std::vector<TensorType> types,
                                    llvm::ArrayRef<std::string> flags,
                                    uint64_t seed) {
  RunInputs inputs;
  inputs.types = std::move(types);
  for (size_t index : llvm::seq(inputs.types.size()))
    if (Error error =
            inputs.readNext(index < flags.size() ? flags[index] : "", seed))
      return error;
  return inputs;
}

Error RunInputs::readNext(llvm::StringRef flag, uint64_t seed) {
  size_t index = specs.size();
  const TensorType &type = types[index];
  auto blame = [&](Error error) {
    return makeError("--input for argument {0}: {1}", index,
                     toString(std::move(error)));
  };
  TensorSpec &spec = specs.emplace_back();
  std::optional<HostTensor> &given = contents.emplace_back();
  if (type.scalar && flag.empty()) {
    if (type.scalar != ScalarKind::Index)
      spec.scalar = drawScalar(type, seed, index);
    return Error::success();
  }
  if (type.scalar) {
    Error error = readScalar(type, flag).moveInto(spec.scalar);
    return error ? blame(std::move(error)) : Error::success();
  }

  if (Error error = parseTensorSpec(flag).moveInto(spec))
    return blame(std::move(error));
  if (!spec.path.empty()) {
    if (Error error =
            readNpy(spec.path, type.element, type.narrow).moveInto(given))
      return error;
    spec.shape = Shape(given->getShape());
  }
  return isOpen(index) ? Error::success() : placeArgument(index).takeError();
}

bool RunInputs::isOpen(size_t index) const {
  if (types[index].scalar)
    return !specs[index].scalar;
  return !specs[index].shape &&
         llvm::is_contained(types[index].shape, TILEGEMM_DYNAMIC);
}

bool RunInputs::hasOpenSizes() const {
  return llvm::any_of(llvm::seq(types.size()),
                      [&](size_t index) { return isOpen(index); });
}

Expected<Placement> RunInputs::placeArgument(size_t index) const {
  if (types[index].scalar && !specs[index].scalar)
    return makeError("argument {0} is an index; give it with --input", index);
  Expected<Placement> placement = place(types[index], specs[index]);
  if (!placement)
    return makeError("argument {0} {1}", index,
                     toString(placement.takeError()));
  return placement;
}

Expected<std::vector<Placement>> RunInputs::placeAll() const {
  std::vector<Placement> placements;
  for (size_t index : llvm::seq(types.size()))
    if (Error error = placeArgument(index).moveInto(placements.emplace_back()))
      return error;
  return placements;
}
