//===- gemm-run.cpp - The gemm-run executable -----------------------------===//
//
// The tool itself is in the shared library; see lib/Tools.
//
//===----------------------------------------------------------------------===//

#include "Tools/Tools.h"

int main(int argc, char **argv) { return tilegemm::runMain(argc, argv); }
