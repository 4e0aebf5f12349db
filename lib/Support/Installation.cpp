//===- Installation.cpp - Where TileGemm's files are ----------------------===//

#include "Support/Installation.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace llvm;

static std::string findLibraryFolder() {
  Dl_info library;
  SmallString<128> path;
  if (!dladdr(reinterpret_cast<void *>(&findLibraryFolder), &library) ||
      sys::fs::real_path(library.dli_fname, path))
    return {};
  return sys::path::parent_path(path).str();
}

/// Found on loading: the library's name may be relative to a working directory
/// that the host then leaves.
static const std::string libraryFolder = findLibraryFolder();

const std::string &tilegemm::getLibraryFolder() { return libraryFolder; }
