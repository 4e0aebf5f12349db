//===- Trace.cpp - One call of a loop program -----------------------------===//
//
// The host's side of the compiled code. That code must not go on past a failed
// assertion, and has nothing to clean up, so a callback leaves it by longjmp.
//
//===----------------------------------------------------------------------===//

#include "Execution/Trace.h"

#include "Execution/Replay.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <bit>
#include <csetjmp>
#include <cstring>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

Estimate Buffer::getEstimate(int64_t element, double value) const {
  // A store outside any linalg op leaves the estimate of the old value behind.
  if (estimates.get() && !estimates[element].isExact() &&
      std::bit_cast<uint64_t>(estimates[element].value) ==
          std::bit_cast<uint64_t>(value))
    return estimates[element];
  return Estimate::exact(value);
}

namespace {

/// A call into compiled code.
struct Call {
  const LoopProgram &program;
  /// Null in the loops of a nest, which call only `require`.
  Trace *trace;
  std::optional<Stop> stop = std::nullopt;
  /// The descriptor of each global in use.
  std::map<int64_t, Shape> globals = {};
  std::jmp_buf exit = {};

  void run(function_ref<void()> code);
  /// Call this with nothing on the stack that needs destroying.
  void leaveIfStopped() {
    if (stop)
      std::longjmp(exit, 1); // NOLINT(modernize-avoid-setjmp-longjmp)
  }

  Buffer *allocate(int64_t bytes);
  const Shape &getGlobal(int64_t index);
  std::optional<View> readDescriptor(const int64_t *words, size_t rank,
                                     int64_t elementBytes);
  void bind(Step &step);
  void passArgument(const TensorType &type, const Placement &placement,
                    const HostTensor *input, Shape &words);
};

thread_local Call *current = nullptr;

} // namespace

void Call::run(function_ref<void()> code) {
  SaveAndRestore scope(current, this);
  if (setjmp(exit) == 0) // NOLINT(modernize-avoid-setjmp-longjmp)
    code();
}

Buffer *Call::allocate(int64_t bytes) {
  LazyArray<std::byte> storage;
  if (bytes < 0 || !storage.allocate(bytes)) {
    stop = Stop{formatv("cannot allocate {0} bytes", bytes)};
    return nullptr;
  }
  Buffer &buffer = trace->buffers[storage.get()];
  buffer.data = storage.get();
  buffer.bytes = bytes;
  buffer.storage = std::move(storage);
  return &buffer;
}

static void appendDescriptor(Shape &words, const void *data, int64_t offset,
                             ArrayRef<int64_t> sizes,
                             ArrayRef<int64_t> strides) {
  auto address = reinterpret_cast<int64_t>(data);
  words.append({address, address, offset});
  append_range(words, sizes);
  append_range(words, strides);
}

const Shape &Call::getGlobal(int64_t index) {
  Shape &words = globals[index];
  if (!words.empty())
    return words;
  const auto &[shape, elementBytes, bytes, isConstant] = program.globals[index];
  int64_t size = countElements({countElements(shape), elementBytes});
  auto *data = reinterpret_cast<std::byte *>(const_cast<char *>(bytes.data()));
  if (isConstant && size > 0 && int64_t(bytes.size()) == size) {
    // Weights may be huge, and are read where they are.
    trace->buffers[data].data = data;
    trace->buffers[data].bytes = size;
  } else if (Buffer *buffer = allocate(size)) {
    data = buffer->data;
    for (int64_t done = 0; done < size; done += bytes.size())
      std::memcpy(data + done, bytes.data(), bytes.size());
  }
  appendDescriptor(words, data, 0, shape, getCompactStrides(shape));
  return words;
}

/// Gives nothing unless the elements lie within one of the buffers.
std::optional<View> Call::readDescriptor(const int64_t *words, size_t rank,
                                         int64_t elementBytes) {
  auto found = trace->buffers.find(std::bit_cast<const std::byte *>(words[1]));
  if (found == trace->buffers.end())
    return std::nullopt;
  View view{&found->second, words[2], Shape(ArrayRef(words + 3, rank)),
            Shape(ArrayRef(words + 3 + rank, rank))};
  if (view.buffer->elementBytes == 0)
    view.buffer->elementBytes = elementBytes;
  if (view.buffer->elementBytes != elementBytes ||
      any_of(view.sizes, [](int64_t size) { return size < 0; }))
    return std::nullopt;
  if (is_contained(view.sizes, 0))
    return view;
  auto first = double(view.offset), last = first;
  for (auto [size, stride] : zip_equal(view.sizes, view.strides))
    (stride < 0 ? first : last) += double(size - 1) * double(stride);
  if (first < 0 || last >= double(view.buffer->size()))
    return std::nullopt;
  return view;
}

/// Finds the sizes of the loops, and restates each memref by those loops.
void Call::bind(Step &step) {
  const Nest &nest = *step.nest;
  auto fail = [&](const std::string &reason, int64_t left, int64_t right) {
    stop = Stop{nest.location + ": " + reason, left, right};
  };
  step.sizes.assign(nest.freeLoops.size() + nest.serialLoops.size(), -1);
  for (const Access &access : nest.accesses) {
    std::optional<View> memref = readDescriptor(
        &step.frame[access.word], access.indices.size(), access.elementBytes);
    if (!memref)
      return fail("an operand lies outside its buffer", 0, 0);
    View &view = step.views.emplace_back(
        View{memref->buffer, memref->offset, {}, Shape(step.sizes.size(), 0)});
    for (auto [index, size, stride] :
         zip_equal(access.indices, memref->sizes, memref->strides)) {
      if (index.loop) {
        int64_t &steps = step.sizes[*index.loop];
        if (steps >= 0 && steps != size)
          return fail(formatv("the operands disagree on a size: {0} and {1}",
                              steps, size),
                      steps, size);
        steps = size;
        view.strides[*index.loop] += stride;
      } else if (index.constant > 0 && index.constant >= size) {
        return fail("a constant index is out of bounds", index.constant + 1,
                    size);
      } else if (size == 0 && (access.isRead || access.isWritten) &&
                 !access.isGathered) {
        return fail("an operand has no element to index", 1, 0);
      }
      view.offset += index.constant * stride;
      ++trace->numChecksPassed;
    }
    view.buffer->awaitsRead |= access.isRead;
    view.buffer->awaitsWrite |= access.isWritten;
    view.buffer->isWritten |= access.isWritten;
  }
  if (!nest.serialLoops.empty())
    trace->multiplyAdds = std::min<uint64_t>(
        SaturatingAdd<uint64_t>(trace->multiplyAdds, countElements(step.sizes)),
        INT64_MAX);
}

void Call::passArgument(const TensorType &type, const Placement &placement,
                        const HostTensor *input, Shape &words) {
  int64_t bytes = getBytes(placement.type);
  int64_t offset = std::max<int64_t>(type.offset, 0);
  Buffer *buffer = allocate((offset + placement.getSpan()) * bytes);
  if (!buffer)
    return;
  buffer->elementBytes = bytes;
  trace->tensors.push_back(
      {buffer, offset, placement.shape, placement.strides});
  if (placement.scalar)
    return words.push_back(*placement.scalar);
  if (input)
    copyStrided(placement.type, placement.shape, buffer->data + offset * bytes,
                placement.strides, input->data(),
                getCompactStrides(placement.shape));
  appendDescriptor(words, buffer->data, offset, placement.shape,
                   placement.strides);
}

void Trace::record(const LoopProgram &callee, ArrayRef<Placement> arguments,
                   ArrayRef<HostTensor> inputs) {
  program = &callee;
  Call call{callee, this};
  Shape argumentWords, resultWords;
  for (auto [index, type] : enumerate(callee.signature.arguments))
    call.passArgument(type, arguments[index],
                      inputs.empty() ? nullptr : &inputs[index], argumentWords);
  for (const TensorType &type : callee.signature.results)
    resultWords.append(countDescriptorWords(type.shape.size()), 0);

  int64_t *frames[] = {argumentWords.data(), resultWords.data()};
  int64_t **packed[] = {&frames[0], &frames[1]};
  if (!call.stop)
    call.run([&] {
      reinterpret_cast<void (*)(int64_t ***)>(callee.entry.get())(packed);
    });

  const int64_t *words = resultWords.data();
  for (const TensorType &type : callee.signature.results) {
    if (call.stop)
      break;
    if (std::optional<View> result = call.readDescriptor(
            words, type.shape.size(), getBytes(type.element)))
      tensors.push_back(*result);
    else
      call.stop = Stop{"a result lies outside its buffer"};
    words += countDescriptorWords(type.shape.size());
  }
  stop = call.stop;
}

std::optional<Stop> exec::runLoops(const Trace &trace, const Step &step,
                                   const Shape &begin, const Shape &end,
                                   double *log) {
  Call call{*trace.program, nullptr};
  call.run([&] {
    std::bit_cast<NestFunction>(step.frame[0])(step.frame.data(), begin.data(),
                                               end.data(), log);
  });
  return call.stop;
}

//===----------------------------------------------------------------------===//
// What the compiled code calls
//===----------------------------------------------------------------------===//

void *callbacks::allocate(int64_t bytes) {
  Buffer *buffer = current->allocate(bytes);
  current->leaveIfStopped();
  return buffer->data;
}

const int64_t *callbacks::getGlobal(int64_t global) {
  const Shape &words = current->getGlobal(global);
  current->leaveIfStopped();
  return words.data();
}

void callbacks::require(int64_t assertion, int64_t holds, int64_t left,
                        int64_t right) {
  if (!holds)
    current->stop = Stop{current->program.assertions[assertion], left, right};
  else if (current->trace)
    ++current->trace->numChecksPassed;
  current->leaveIfStopped();
}

void callbacks::touch(int64_t address, int64_t isStore) {
  Trace &trace = *current->trace;
  Buffer &buffer = trace.buffers[std::bit_cast<const std::byte *>(address)];
  buffer.isWritten |= isStore != 0;
  if (buffer.awaitsWrite || (isStore && buffer.awaitsRead))
    current->stop = replayAll(trace);
  current->leaveIfStopped();
}

int64_t *callbacks::getFrame(int64_t nest) {
  Step &step = current->trace->steps.emplace_back();
  step.nest = &current->program.nests[nest];
  step.frame.resize(step.nest->frameWords);
  return step.frame.data();
}

void callbacks::deferNest() {
  current->bind(current->trace->steps.back());
  current->leaveIfStopped();
}
