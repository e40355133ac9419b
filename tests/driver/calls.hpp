// For the driver calls that a test only needs to succeed. GoogleTest reports the exception.
#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>
#include <type_traits>

namespace funnel::test {

inline void ok(CUresult result, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (result == CUDA_SUCCESS) return;
  throw std::runtime_error{std::string{file} + ":" + std::to_string(line) + ": CUDA error " +
                           std::to_string(result)};
}

/// Makes a call that answers through its first parameter.
template <typename Answer, typename... Others>
Answer answer_of(CUresult (*call)(Answer*, Others...), std::type_identity_t<Others>... others) {
  Answer answer{};
  ok(call(&answer, others...));
  return answer;
}

}  // namespace funnel::test
