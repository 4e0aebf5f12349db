!rows = memref<?x32xf16, strided<[32, 1], offset: ?>>
!sums = memref<?x16xf32, strided<[16, 1], offset: ?>>

// Bands of 24 rows, of which the last may be shorter.
func.func @bands(%a: memref<?x32xf16>, %b: memref<32x16xf16>, %c: memref<?x16xf32>, %scale: f32) {
  %c0 = arith.constant 0 : index
  %step = arith.constant 24 : index
  %m = memref.dim %a, %c0 : memref<?x32xf16>
  scf.for %row = %c0 to %m step %step {
    %rows = affine.min affine_map<(row)[m] -> (24, m - row)>(%row)[%m]
    %x = memref.subview %a[%row, 0] [%rows, 32] [1, 1] : memref<?x32xf16> to !rows
    %y = memref.subview %c[%row, 0] [%rows, 16] [1, 1] : memref<?x16xf32> to !sums
    tile.gemm %x, %b outputs(%y : !sums) : !rows, memref<32x16xf16> {
    ^bb0(%sum: f32):
      %scaled = arith.mulf %sum, %scale : f32
      tile.yield %scaled : f32
    }
  }
  return
}

func.func @either(%a: memref<8x32xf16>, %b: memref<32x16xf16>, %c: memref<8x16xf32>, %first: i1) {
  scf.if %first {
    tile.gemm %a, %b outputs(%c : memref<8x16xf32>) : memref<8x32xf16>, memref<32x16xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
  } else {
    tile.gemm %a, %b outputs(%c : memref<8x16xf32>) schedule(<stages = 3>)
        : memref<8x32xf16>, memref<32x16xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
  }
  return
}

func.func @by_address(%a: memref<8x32xf16>, %b: memref<32x16xf16>, %c: memref<8x16xf32>) {
  %c0 = arith.constant 0 : index
  %address = memref.extract_aligned_pointer_as_index %a : memref<8x32xf16> -> index
  %exists = arith.cmpi ne, %address, %c0 : index
  scf.if %exists {
    tile.gemm %a, %b outputs(%c : memref<8x16xf32>) : memref<8x32xf16>, memref<32x16xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
  }
  return
}
