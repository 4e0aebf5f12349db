//===- gemm-compile.cpp - The gemm-compile executable ---------------------===//
//
// The tool itself is in the shared library; see lib/Tools.
//
//===----------------------------------------------------------------------===//

#include "Tools/Tools.h"

int main(int argc, char **argv) { return tilegemm::compileMain(argc, argv); }
