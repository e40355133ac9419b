// What the other hooks must know of the loading of device code.
#pragma once

namespace funnel {

/// Throws an Error if the program has never registered device code. libomptarget starts with the
/// first registration, and would crash in a construct.
void require_device_code();

}  // namespace funnel
