// All of the header library.
#pragma once

#include <funnel/fma.hpp>
#include <funnel/launch.hpp>
#include <funnel/priority.hpp>
