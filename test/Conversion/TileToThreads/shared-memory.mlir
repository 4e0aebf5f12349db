// RUN: gemm-opt %s --tile-fit-to-target="target=sm_90a" --tile-distribute-threads | FileCheck %s --check-prefixes=CHECK,SM90
// RUN: gemm-opt %s --tile-fit-to-target="target=sm_80" --tile-distribute-threads | FileCheck %s --implicit-check-not=stmatrix

#operand = #tile.fragment<threads = (4, 8):([0, 2], [1, 0]), values = (2, 2, 2):([0, 1], [8, 0], [0, 8])>
#lines = #tile.fragment<threads = (2, 16):([0, 8], [1, 0]), values = (8):([0, 1])>
!rows = !tile.buffer<16x16xf16, row_major, swizzle = 32>
!columns = !tile.buffer<16x16xf16, column_major, swizzle = 32>

// CHECK-LABEL: @matrices
//       CHECK: nvgpu.ldmatrix {{.*}} {numTiles = 4 : i32, transpose = false}
//       CHECK: nvgpu.ldmatrix {{.*}} {numTiles = 4 : i32, transpose = true}
//        SM90: nvvm.stmatrix {{.*}}<row>
//        SM90: nvvm.stmatrix {{.*}}<col>
func.func @matrices(%n: index) {
  tile.launch clusters(%n) threads(32) {
    %rows = tile.alloc 1 at 0 : !rows
    %columns = tile.alloc 1 at 512 : !columns
    %x = tile.read %rows[0, 0] : !rows -> tensor<16x16xf16, #operand>
    %y = tile.read %columns[0, 0] : !columns -> tensor<16x16xf16, #operand>
    tile.write %y, %rows : tensor<16x16xf16, #operand>, !rows
    tile.write %x, %columns : tensor<16x16xf16, #operand>, !columns
  }
  return
}

// CHECK-LABEL: @runs
//       CHECK: llvm.load {{.*}} {alignment = 16 : i64} : !llvm.ptr<3>
//   CHECK-NOT: llvm.load
//       CHECK: llvm.store {{.*}} {alignment = 16 : i64} : {{.*}} !llvm.ptr<3>
func.func @runs(%n: index) {
  tile.launch clusters(%n) threads(32) {
    %rows = tile.alloc 1 at 0 : !rows
    %x = tile.read %rows[0, 0] : !rows -> tensor<16x16xf16, #lines>
    tile.write %x, %rows : tensor<16x16xf16, #lines>, !rows
  }
  return
}
