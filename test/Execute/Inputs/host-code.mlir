!x = memref<40x8xf16>
!w = memref<8x8xf16>
!y = memref<40x8xf32>

memref.global "private" constant @dense : !w = dense<[
    [1., 0., 2., 0., -1., 0., 0., 3.], [0., 1., 0., -2., 0., 0., 1., 0.],
    [2., 0., 1., 0., 0., -1., 0., 0.], [0., -3., 0., 1., 0., 0., 2., 0.],
    [0., 0., 1., 0., 1., 0., 0., -2.], [1., 0., 0., 2., 0., 1., 0., 0.],
    [0., 2., 0., 0., -1., 0., 1., 0.], [-1., 0., 0., 0., 0., 3., 0., 1.]]>
memref.global "private" constant @splat : !w = dense<2.0>

func.func @constants(%x: !x, %y: !y) {
  %dense = memref.get_global @dense : !w
  %splat = memref.get_global @splat : !w
  linalg.matmul ins(%x, %dense : !x, !w) outs(%y : !y)
  linalg.matmul ins(%x, %splat : !x, !w) outs(%y : !y)
  return
}

!each = memref<3x40x8xf16, strided<[0, 8, 1]>>
func.func @broadcast(%x: !x, %w: memref<3x8x8xf16>, %y: memref<3x40x8xf32>) {
  %each = memref.reinterpret_cast %x to offset: [0], sizes: [3, 40, 8], strides: [0, 8, 1]
      : !x to !each
  linalg.batch_matmul ins(%each, %w : !each, memref<3x8x8xf16>)
      outs(%y : memref<3x40x8xf32>)
  return
}
