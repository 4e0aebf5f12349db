//===- Fields.h - Schedules that may lack fields ----------------*- C++ -*-===//

#ifndef TILEGEMM_TUNING_FIELDS_H
#define TILEGEMM_TUNING_FIELDS_H

#include "Tuning/Legality.h"

namespace tilegemm {

/// Parses fields, with or without `#tile.schedule<...>` around them.
llvm::Expected<tile::ScheduleAttr> parseFields(llvm::StringRef text,
                                               mlir::MLIRContext *context);

/// The text that `--schedule` takes.
std::string formatFields(tile::ScheduleAttr fields);

/// The fields of `first`, and those of `second` where it has none.
tile::ScheduleAttr merge(tile::ScheduleAttr first, tile::ScheduleAttr second);

/// `fields`, completed by those of a text that is known to parse.
tile::ScheduleAttr merge(tile::ScheduleAttr fields, const llvm::Twine &text);

/// Whether `fields` is null, or has none.
bool isEmpty(tile::ScheduleAttr fields);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_FIELDS_H
