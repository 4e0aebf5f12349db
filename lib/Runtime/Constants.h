//===- Constants.h - A device's copies of constants -------------*- C -*-===//

#ifndef TILEGEMM_RUNTIME_CONSTANTS_H
#define TILEGEMM_RUNTIME_CONSTANTS_H

#include "Runtime/Backend.h"

typedef struct Constants Constants;

/// An empty table, or null if the host is out of memory.
Constants *createConstants(void);

/// Frees the table of `device`, and the copies in it.
void destroyConstants(TileGemmDevice *device);

#endif // TILEGEMM_RUNTIME_CONSTANTS_H
