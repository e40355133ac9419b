// The structs that clang passes to the hooks, as laid out by the LLVM that this build serves.
//
// The headers in llvm/ declare what the rest of the runtime needs from LLVM, and the folder of one
// version defines it. Only this header and stock.hpp name that folder.
#pragma once

#include "llvm/types.hpp"
#include "llvm/v19/target_layouts.hpp"
#include "llvm/v19/task_layouts.hpp"
