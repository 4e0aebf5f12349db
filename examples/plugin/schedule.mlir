// Gives each linalg.matmul a schedule. TileGemm completes the other fields.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %matmuls = transform.structured.match ops{["linalg.matmul"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.tile.set_schedule #tile.schedule<block = [128, 192, 64], stages = 3> on %matmuls
        : !transform.any_op
    transform.yield
  }
}
