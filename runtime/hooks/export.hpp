// A hook has the name of the LLVM function that it stands in for, and no symbol version.
#pragma once

#define FUNNEL_HOOK extern "C" [[gnu::visibility("default")]]
