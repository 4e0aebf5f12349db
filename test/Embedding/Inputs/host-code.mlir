// Functions that between them use every kind of step and operator.

!any = memref<?x?xf16, strided<[?, ?], offset: ?>>
!rows = memref<?x?xf32, strided<[?, 1]>>

func.func @strided(%a: !any, %b: !any, %c: !rows) {
  linalg.matmul ins(%a, %b : !any, !any) outs(%c : !rows)
  return
}

func.func @batched(%a: memref<?x?x64xbf16>, %b: memref<?x64x?xbf16>, %c: memref<?x?x?xf32>) {
  linalg.batch_matmul ins(%a, %b : memref<?x?x64xbf16>, memref<?x64x?xbf16>)
      outs(%c : memref<?x?x?xf32>)
  return
}

// Equal layers share a launch, and take turns in the workspace.
!x = tensor<?x64xf16>
!w = tensor<64x64xf16>
func.func private @layer(%x: !x, %w: !w, %scale: f16) -> !x {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f16
  %rows = tensor.dim %x, %c0 : !x
  %empty = tensor.empty(%rows) : !x
  %zeros = linalg.fill ins(%zero : f16) outs(%empty : !x) -> !x
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !x) -> !x
  %z = linalg.map ins(%y : !x) outs(%empty : !x) (%sum: f16, %unused: f16) {
    %scaled = arith.mulf %sum, %scale : f16
    linalg.yield %scaled : f16
  }
  return %z : !x
}
func.func @layers(%x: !x, %w: !w, %scale: f16) -> (!x, !x) {
  %0 = call @layer(%x, %w, %scale) : (!x, !w, f16) -> !x
  %1 = call @layer(%0, %w, %scale) : (!x, !w, f16) -> !x
  %2 = call @layer(%1, %w, %scale) : (!x, !w, f16) -> !x
  %3 = call @layer(%2, %w, %scale) : (!x, !w, f16) -> !x
  %4 = call @layer(%3, %w, %scale) : (!x, !w, f16) -> !x
  return %4, %1 : !x, !x
}

// Constants, a branch, and a loop that carries a buffer.
!m = memref<4x4xf32>
memref.global "private" constant @ones : !m = dense<1.0>
memref.global "private" constant @ramp : !m =
    dense<[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0], [1.0, 0.0, 1.0, 0.0], [0.0, 2.0, 0.0, 2.0]]>
func.func @power(%x: !m, %count: i32, %step: i32, %flag: i1, %y: !m) {
  %first = arith.constant -1 : i32
  %ones = memref.get_global @ones : !m
  %ramp = memref.get_global @ramp : !m
  %factor = arith.select %flag, %ones, %ramp : !m
  %last = scf.for %i = %first to %count step %step iter_args(%now = %x) -> !m : i32 {
    %next = memref.alloc() : !m
    linalg.matmul ins(%now, %factor : !m, !m) outs(%next : !m)
    scf.yield %next : !m
  }
  scf.if %flag {
    linalg.matmul ins(%last, %ramp : !m, !m) outs(%y : !m)
  }
  return
}

// Windows whose place and size come from arithmetic on narrow integers.
!whole = memref<600x64xf16, strided<[64, 1], offset: 24>>
!window = memref<?x64xf16, strided<[64, 1], offset: ?>>
!part = memref<?x64xf32, strided<[64, 1]>>
func.func @window(%a: !whole, %b: memref<64x8x8xf16>, %p: i8, %q: i8, %r: index,
                  %c: memref<600x64xf32>) {
  %one = arith.constant 1 : i8
  %c100 = arith.constant 100 : i8
  %c7 = arith.constant 7 : index
  %0 = arith.muli %p, %c100 : i8
  %1 = arith.floordivsi %0, %q : i8
  %2 = arith.remsi %1, %c100 : i8
  %3 = arith.shrsi %2, %one : i8
  %4 = arith.maxsi %3, %p : i8
  %5 = arith.xori %4, %0 : i8
  %6 = arith.minui %5, %c100 : i8
  %7 = arith.cmpi sge, %p, %q : i8
  %8 = arith.subi %p, %q : i8
  %9 = arith.shli %8, %one : i8
  %10 = arith.select %7, %6, %9 : i8
  %start = arith.index_castui %10 : i8 to index
  %11 = arith.ceildivui %0, %q : i8
  %12 = arith.shrui %11, %one : i8
  %13 = arith.minsi %12, %c100 : i8
  %14 = arith.ori %13, %one : i8
  %15 = arith.maxui %14, %one : i8
  %16 = arith.index_cast %15 : i8 to index
  %17 = arith.remui %r, %c7 : index
  %rows = arith.addi %16, %17 : index
  %window = memref.subview %a[%start, 0] [%rows, 64] [1, 1] : !whole to !window
  %part = memref.subview %c[0, 0] [%rows, 64] [1, 1] : memref<600x64xf32> to !part
  %flat = memref.collapse_shape %b [[0], [1, 2]] : memref<64x8x8xf16> into memref<64x64xf16>
  linalg.matmul ins(%window, %flat : !window, memref<64x64xf16>) outs(%part : !part)
  return
}
