//===- Stages.h - Parts of the pipeline -------------------------*- C++ -*-===//

#ifndef TILEGEMM_PIPELINE_STAGES_H
#define TILEGEMM_PIPELINE_STAGES_H

#include "tilegemm/Pipeline/Pipeline.h"

namespace tilegemm {

/// Adds the passes that come before schedules are chosen.
void buildGemmToProblemPipeline(mlir::OpPassManager &passes,
                                const PipelineOptions &options);

/// Adds the passes up to the tile level, where `--emit=tile` stops.
void buildGemmToTilePipeline(mlir::OpPassManager &passes,
                             const PipelineOptions &options);

} // namespace tilegemm

#endif // TILEGEMM_PIPELINE_STAGES_H
