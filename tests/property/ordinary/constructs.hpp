// The actions that work on data, as real constructs and calls.
#pragma once

#include <functional>

#include "action.hpp"

namespace funnel::property::ordinary {

/// For the operations up to `Op::accumulate`.
void launch_kernel(const Action& action);

/// For the operations from `Op::mapping_method` to `Op::check_object`.
void use_object(const Action& action);

/// For the operations from `Op::enter` to `Op::update`.
void move_data(const Action& action);

void run_in_data_region(const Action& action, const std::function<void()>& body);

/// For the operations from `Op::associate` to `Op::take_address`.
void call_routine(const Action& action);

}  // namespace funnel::property::ordinary
