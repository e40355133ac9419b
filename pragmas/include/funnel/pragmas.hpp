// All of the header library.
#pragma once

#include <funnel/convolve.hpp>
#include <funnel/correlate.hpp>
#include <funnel/fma.hpp>
#include <funnel/launch.hpp>
#include <funnel/priority.hpp>
