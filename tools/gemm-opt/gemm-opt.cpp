//===- gemm-opt.cpp - The gemm-opt executable -----------------------------===//
//
// The tool itself is in the shared library; see lib/Tools.
//
//===----------------------------------------------------------------------===//

#include "Tools/Tools.h"

int main(int argc, char **argv) { return tilegemm::optMain(argc, argv); }
