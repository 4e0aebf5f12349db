//===- Installation.h - Where TileGemm's files are --------------*- C++ -*-===//

#ifndef TILEGEMM_SUPPORT_INSTALLATION_H
#define TILEGEMM_SUPPORT_INSTALLATION_H

#include <string>

namespace tilegemm {

/// The absolute path of the folder with the library that holds this code.
const std::string &getLibraryFolder();

} // namespace tilegemm

#endif // TILEGEMM_SUPPORT_INSTALLATION_H
