//===- tilegemm-worker.cpp - The C API's compiler process -----------------===//
//
// The program itself is in the shared library; see lib/CAPI.
//
//===----------------------------------------------------------------------===//

#include "Tools/Tools.h"

int main(int argc, char **argv) { return tilegemm::workerMain(argc, argv); }
