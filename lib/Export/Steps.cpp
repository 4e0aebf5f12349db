//===- Steps.cpp - A host function as a list of steps ---------------------===//
//
//   %fast = tile.is_aligned %a along 1
//   scf.if %fast { tile.dispatch "k" ... }
//
//   {"op": "if", "condition": ["eq", ["urem", "arg0", 16], 0],
//    "then": [{"op": "launch", "symbol": "k", ...}], "else": []}
//
// A scalar is one formula, and a memref the fields of a View. This says in JSON
// what LowerHostCode.cpp says in calls; tests hold the two to the same
// launches.
//
//===----------------------------------------------------------------------===//

#include "Export/Steps.h"
#include "Conversion/HostToLLVM/Constants.h"
#include "Conversion/HostToLLVM/Lifetimes.h"
#include "Dialect/Tile/IR/Utils.h"
#include "Export/View.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::formula;
using namespace tilegemm::tile;
namespace json = llvm::json;

/// Formulas are kept this shallow by naming their parts.
constexpr unsigned kMaxDepth = 4;

static unsigned getDepth(const Formula &formula) {
  unsigned depth = 0;
  if (const json::Array *list = formula.getAsArray())
    for (const Formula &operand : *list)
      depth = std::max(depth, getDepth(operand) + 1);
  return depth;
}

/// Names and messages may hold any bytes, and JSON only UTF-8.
static std::string toText(StringRef bytes) {
  return json::isUTF8(bytes) ? bytes.str() : json::fixUTF8(bytes);
}

static InFlightDiagnostic refuseInSteps(Operation *op) {
  return emitError(op->getLoc(), "launch information cannot express '")
         << op->getName() << "'";
}

namespace {
using Fields = SmallVector<Formula, 1>;

class Describer {
public:
  explicit Describer(const SymbolTable &symbols) : symbols(symbols) {}
  FailureOr<json::Object> describe(func::FuncOp func);

private:
  std::string takeName(StringRef prefix) {
    return prefix.str() + std::to_string(numNames[prefix]++);
  }
  void addStep(StringRef op, json::Object step) {
    step["op"] = op.str();
    steps->push_back(std::move(step));
  }
  void let(const Formula &name, Formula value) {
    addStep("let", json::Object{{"name", name}, {"value", std::move(value)}});
  }

  const Formula &get(Value scalar) const { return values.at(scalar)[0]; }
  View getView(Value memref) const {
    return {cast<MemRefType>(memref.getType()), values.at(memref)};
  }
  Fields getAll(ValueRange range) const;
  Fields getAll(ArrayRef<OpFoldResult> mixed) const;
  void define(Value value, Fields fields);
  void define(Value value, const View &view) {
    define(value, Fields(view.getFields()));
  }
  Fields declare(ValueRange range);
  void assign(ArrayRef<Formula> variables, ArrayRef<Formula> fields);

  json::Object bind(BlockArgument argument);
  LogicalResult describe(Block &block);
  LogicalResult describeInto(json::Array &list, Block &block,
                             ArrayRef<Formula> yielded);
  LogicalResult describe(Operation *op);
  LogicalResult describeScalar(Operation *op);
  LogicalResult describe(memref::GetGlobalOp op);
  LogicalResult describe(func::CallOp op);
  LogicalResult describe(scf::IfOp op);
  LogicalResult describe(scf::ForOp op);
  void describe(arith::SelectOp op);
  void describe(memref::AllocOp op);
  void describe(memref::DimOp op);
  void describe(memref::ExtractStridedMetadataOp op);
  void describe(memref::ReinterpretCastOp op);
  void describe(memref::TransposeOp op);
  void describe(cf::AssertOp op);
  void describe(RequireEqualOp op);
  void describe(RequireDisjointOp op);
  void describe(TensorMapOp op);
  void describe(DispatchOp op);
  void require(Formula condition, StringRef message);

  const SymbolTable &symbols;
  json::Array *steps = nullptr;
  json::Array constants;
  DenseMap<Value, Fields> values;
  llvm::StringMap<unsigned> numNames;
  DenseMap<Operation *, std::string> constantNames;
  DenseMap<Operation *, size_t> resultNumbers;
  /// The allocations that are free after an op.
  DenseMap<Operation *, SmallVector<std::string, 1>> releases;
};
} // namespace

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Fields Describer::getAll(ValueRange range) const {
  Fields fields;
  for (Value value : range)
    llvm::append_range(fields, values.at(value));
  return fields;
}

Fields Describer::getAll(ArrayRef<OpFoldResult> mixed) const {
  Fields fields;
  for (OpFoldResult field : mixed)
    fields.push_back(isa<Value>(field) ? get(cast<Value>(field))
                                       : Formula(*getConstantIntValue(field)));
  return fields;
}

void Describer::define(Value value, Fields fields) {
  unsigned maxDepth = value.hasOneUse() ? kMaxDepth : 0;
  for (Formula &field : fields) {
    if (getDepth(field) <= maxDepth)
      continue;
    Formula name = takeName("v");
    let(name, std::exchange(field, name));
  }
  values[value] = std::move(fields);
}

/// Gives variables to the fields of values that a branch or a loop sets.
Fields Describer::declare(ValueRange range) {
  for (Value value : range) {
    auto memref = dyn_cast<MemRefType>(value.getType());
    Fields fields(memref ? 2 + 2 * memref.getRank() : 1, 0);
    for (Formula &field : fields)
      field = takeName("v");
    values[value] = memref ? Fields(View(memref, fields).getFields()) : fields;
  }
  return getAll(range);
}

void Describer::assign(ArrayRef<Formula> variables, ArrayRef<Formula> fields) {
  for (auto [variable, field] : llvm::zip_equal(variables, fields))
    if (variable.getAsString())
      let(variable, field);
}

json::Object Describer::bind(BlockArgument argument) {
  std::string name = takeName("arg");
  auto type = dyn_cast<MemRefType>(argument.getType());
  if (!type) {
    values[argument] = {name};
    return json::Object{{"name", name}, {"type", getName(argument.getType())}};
  }
  // The caller passes the first element, which the type may place at an offset.
  int64_t offset = type.getStridesAndOffset().second;
  if (ShapedType::isDynamic(offset))
    offset = 0;
  Fields fields = {add(name, -offset * getElementBytes(type)), offset};
  for (const char *field : {".size", ".stride"})
    for (int64_t dim : llvm::seq(type.getRank()))
      fields.push_back(name + field + std::to_string(dim));
  View view(type, fields);
  if (type.getLayout().isIdentity())
    view = View::getCompact(type, name, view.getSizes());
  values[argument] = Fields(view.getFields());

  json::Object description = view.describe();
  description.erase("address");
  description["name"] = name;
  return description;
}

LogicalResult Describer::describeScalar(Operation *op) {
  std::optional<Formula> result = translate(op, getAll(op->getOperands()));
  if (!result)
    return refuseInSteps(op) << "; compute it outside the function, and pass "
                                "the result as an argument";
  define(op->getResult(0), {std::move(*result)});
  return success();
}

void Describer::describe(arith::SelectOp op) {
  Fields fields;
  for (auto [yes, no] : llvm::zip_equal(values.at(op.getTrueValue()),
                                        values.at(op.getFalseValue())))
    fields.push_back(select(get(op.getCondition()), yes, no));
  define(op, std::move(fields));
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

void Describer::describe(memref::AllocOp op) {
  Fields sizes = getAll(op.getMixedSizes());
  json::Object step{{"type", getName(op.getType().getElementType())},
                    {"sizes", json::Array(sizes)}};
  auto result = resultNumbers.find(op);
  bool isResult = result != resultNumbers.end();
  std::string name =
      isResult ? "result" + std::to_string(result->second) : takeName("temp");
  step["name"] = name;
  if (isResult) {
    step["index"] = result->second;
  } else if (Lifetime lifetime = findLifetime(op); lifetime.end) {
    step["live"] = lifetime.overlapsNext ? 2 : 1;
    releases[lifetime.end].push_back(name);
  }
  addStep(isResult ? "result" : "allocate", std::move(step));
  define(op, View::getCompact(op.getType(), name, sizes));
}

LogicalResult Describer::describe(memref::GetGlobalOp op) {
  auto global = symbols.lookup<memref::GlobalOp>(op.getName());
  std::string &name = constantNames[global];
  if (name.empty()) {
    FailureOr<ConstantData> value = readConstant(global);
    if (failed(value))
      return failure();
    name = takeName("const");
    constants.push_back(
        json::Object{{"name", name},
                     {"bytes", value->bytes},
                     {"data", llvm::encodeBase64(value->data)}});
  }
  define(op, View::getCompact(
                 op.getType(), name,
                 llvm::to_vector_of<Formula>(op.getType().getShape())));
  return success();
}

void Describer::describe(memref::DimOp op) {
  Formula size = 0;
  View view = getView(op.getSource());
  for (auto [dim, candidate] : llvm::enumerate(view.getSizes()))
    size = select(equal(get(op.getIndex()), dim), candidate, size);
  define(op, {size});
}

void Describer::describe(memref::ExtractStridedMetadataOp op) {
  View view = getView(op.getSource());
  for (auto [result, field] :
       llvm::zip_equal(op.getResults(), view.getFields()))
    values[result] = {field};
  values[op.getBaseBuffer()].push_back(/*offset=*/0);
}

void Describer::describe(memref::ReinterpretCastOp op) {
  Fields fields = {values.at(op.getSource())[0]};
  for (const auto &mixed :
       {op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides()})
    llvm::append_range(fields, getAll(mixed));
  define(op, View(op.getType(), fields));
}

void Describer::describe(memref::TransposeOp op) {
  View view = getView(op.getIn());
  Fields fields(view.getFields().take_front(2));
  for (ArrayRef<Formula> list : {view.getSizes(), view.getStrides()})
    for (unsigned dim : llvm::seq<unsigned>(list.size()))
      fields.push_back(list[op.getPermutation().getDimPosition(dim)]);
  define(op, View(op.getType(), fields));
}

//===----------------------------------------------------------------------===//
// Checks and launches
//===----------------------------------------------------------------------===//

void Describer::require(Formula condition, StringRef message) {
  if (condition.getAsInteger() != 1)
    addStep("require", json::Object{{"condition", std::move(condition)},
                                    {"message", toText(message)}});
}

void Describer::describe(cf::AssertOp op) {
  require(get(op.getArg()), op.getMsg());
}

void Describer::describe(RequireEqualOp op) {
  require(equal(get(op.getLhs()), get(op.getRhs())), op.getMessage());
}

void Describer::describe(RequireDisjointOp op) {
  json::Object step{{"written", getView(op.getWritten()).describe()}};
  if (op.getOther()) {
    step["other"] = getView(op.getOther()).describe();
    step["or_same"] = op.getOrSame();
  }
  addStep("require_disjoint", std::move(step));
}

void Describer::describe(TensorMapOp op) {
  std::string name = takeName("map");
  json::Object step = getView(op.getMatrix()).describe(op);
  step["name"] = name;
  addStep("tensor_map", std::move(step));
  values[op] = {name};
}

static std::string getParameterType(Value value) {
  if (value.getDefiningOp<TensorMapOp>())
    return "tensor_map";
  if (isa<LLVM::LLVMPointerType>(value.getType()))
    return "pointer";
  return getName(value.getType());
}

void Describer::describe(DispatchOp op) {
  json::Array parameters;
  for (Value value : op.getParameters())
    parameters.push_back(
        json::Object{{"type", getParameterType(value)}, {"value", get(value)}});
  addStep("launch", json::Object{{"symbol", toText(op.getKernel())},
                                 {"clusters", get(op.getClusters())},
                                 {"persistent", op.getPersistent()},
                                 {"dependent", op.getDependent()},
                                 {"cluster", op.getClusterSize()},
                                 {"block", op.getThreads()},
                                 {"shared_bytes", op.getSharedBytes()},
                                 {"parameters", std::move(parameters)}});
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

/// A shared launch is spelled out at each call.
LogicalResult Describer::describe(func::CallOp op) {
  auto callee = symbols.lookup<func::FuncOp>(op.getCallee());
  for (auto [argument, operand] :
       llvm::zip_equal(callee.getArguments(), op.getOperands()))
    define(argument, values.at(operand));
  return describe(callee.front());
}

LogicalResult Describer::describe(scf::IfOp op) {
  Fields results = declare(op.getResults());
  json::Array yes, no;
  if (failed(describeInto(yes, *op.thenBlock(), results)) ||
      (op.elseBlock() && failed(describeInto(no, *op.elseBlock(), results))))
    return failure();
  addStep("if", json::Object{{"condition", get(op.getCondition())},
                             {"then", std::move(yes)},
                             {"else", std::move(no)}});
  return success();
}

LogicalResult Describer::describe(scf::ForOp op) {
  if (op.getUnsignedCmp())
    return refuseInSteps(op) << " with unsigned bounds";
  // The body reads copies, so that its yields may come in any order.
  Fields results = declare(op.getResults());
  assign(results, getAll(op.getInitArgs()));
  json::Array body;
  std::string name = takeName("i");
  Type type = op.getInductionVar().getType();
  {
    llvm::SaveAndRestore scope(steps, &body);
    define(op.getInductionVar(), {toBits(name, type)});
    assign(declare(op.getRegionIterArgs()), results);
  }
  if (failed(describeInto(body, *op.getBody(), results)))
    return failure();
  addStep("for", json::Object{{"name", name},
                              {"from", toSigned(get(op.getLowerBound()), type)},
                              {"to", toSigned(get(op.getUpperBound()), type)},
                              {"by", get(op.getStep())},
                              {"steps", std::move(body)}});
  return success();
}

LogicalResult Describer::describeInto(json::Array &list, Block &block,
                                      ArrayRef<Formula> yielded) {
  llvm::SaveAndRestore scope(steps, &list);
  if (failed(describe(block)))
    return failure();
  if (isa<scf::YieldOp>(block.getTerminator()))
    assign(yielded, getAll(block.getTerminator()->getOperands()));
  return success();
}

LogicalResult Describer::describe(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (failed(describe(&op)))
      return failure();
    for (const std::string &name : releases.lookup(&op))
      addStep("release", json::Object{{"name", name}});
    releases.erase(&op);
  }
  return success();
}

LogicalResult Describer::describe(Operation *op) {
  using namespace memref;
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<GetGlobalOp, func::CallOp, scf::IfOp, scf::ForOp>(
          [&](auto op) { return describe(op); })
      .Case<arith::SelectOp, memref::AllocOp, DimOp, ExtractStridedMetadataOp,
            ReinterpretCastOp, memref::TransposeOp, cf::AssertOp,
            RequireEqualOp, RequireDisjointOp, TensorMapOp, DispatchOp>(
          [&](auto op) {
            describe(op);
            return success();
          })
      .Case([&](CastOp op) -> LogicalResult {
        auto type = dyn_cast<MemRefType>(op.getType());
        if (!type)
          return refuseInSteps(op) << " to an unranked memref";
        define(op, View(type, values.at(op.getSource())));
        return success();
      })
      .Case([&](ExtractAlignedPointerAsIndexOp op) {
        define(op, {values.at(op.getSource())[0]});
        return success();
      })
      .Case([&](IsAlignedOp op) {
        define(op, {getView(op.getMatrix()).test(op)});
        return success();
      })
      .Case([](DeallocOp) { return success(); })
      .Default([&](Operation *op) { return describeScalar(op); });
}

FailureOr<json::Object> Describer::describe(func::FuncOp func) {
  Block &body = func.front();
  for (auto [index, result] :
       llvm::enumerate(body.getTerminator()->getOperands())) {
    auto cast = result.getDefiningOp<memref::CastOp>();
    resultNumbers[(cast ? Value(cast.getSource()) : result).getDefiningOp()] =
        index;
  }
  json::Array arguments, list;
  for (BlockArgument argument : body.getArguments()) {
    json::Object description = bind(argument);
    if (func.getArgAttr(argument.getArgNumber(), TileDialect::kWrittenAttrName))
      description["written"] = true;
    arguments.push_back(std::move(description));
  }
  if (failed(describeInto(list, body, {})))
    return failure();
  return json::Object{{"name", toText(func.getName())},
                      {"arguments", std::move(arguments)},
                      {"constants", std::move(constants)},
                      {"steps", std::move(list)}};
}

FailureOr<json::Object> tilegemm::describeFunction(func::FuncOp func,
                                                   const SymbolTable &symbols) {
  return Describer(symbols).describe(func);
}
