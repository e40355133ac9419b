#pragma once

/// Adds one in a target region, and doubles that in a CUDA kernel.
int twice_the_next(int value);
