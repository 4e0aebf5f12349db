//===- Builtins.cpp - What the C compiler's library may lack --------------===//

#include "Export/Builtins.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;

constexpr StringLiteral kBuiltins = R"mlir(
// To nearest, ties to even. A NaN stays one, whichever of its bits are dropped.
llvm.func internal @__truncsfbf2(%x: f32) -> bf16 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %dropped = llvm.mlir.constant(16 : i32) : i32
  %belowHalf = llvm.mlir.constant(0x7fff : i32) : i32
  %quiet = llvm.mlir.constant(0x400000 : i32) : i32
  %bits = llvm.bitcast %x : f32 to i32
  %kept = llvm.lshr %bits, %dropped : i32
  %odd = llvm.and %kept, %one : i32
  %bias = llvm.add %belowHalf, %odd : i32
  %rounded = llvm.add %bits, %bias : i32
  %nan = llvm.or %bits, %quiet : i32
  %isNan = llvm.fcmp "uno" %x, %x : f32
  %wide = llvm.select %isNan, %nan, %rounded : i1, i32
  %high = llvm.lshr %wide, %dropped : i32
  %narrow = llvm.trunc %high : i32 to i16
  %result = llvm.bitcast %narrow : i16 to bf16
  llvm.return %result : bf16
}

// Through an f32 that is rounded to odd, so that two roundings act as one.
llvm.func internal @__truncdfbf2(%x: f64) -> bf16 {
  %nearest = llvm.fptrunc %x : f64 to f32
  %back = llvm.fpext %nearest : f32 to f64
  %size = llvm.intr.fabs(%x) : (f64) -> f64
  %backSize = llvm.intr.fabs(%back) : (f64) -> f64
  %grew = llvm.fcmp "ogt" %backSize, %size : f64
  %isInexact = llvm.fcmp "one" %back, %x : f64
  %excess = llvm.zext %grew : i1 to i32
  %sticky = llvm.zext %isInexact : i1 to i32
  %bits = llvm.bitcast %nearest : f32 to i32
  %truncated = llvm.sub %bits, %excess : i32
  %odd = llvm.or %truncated, %sticky : i32
  %single = llvm.bitcast %odd : i32 to f32
  %result = llvm.call @__truncsfbf2(%single) : (f32) -> bf16
  llvm.return %result : bf16
}
)mlir";

LogicalResult tilegemm::defineBuiltins(ModuleOp code) {
  return parseSourceString(kBuiltins, code.getBody(),
                           ParserConfig(code.getContext()));
}
