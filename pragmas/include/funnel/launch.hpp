// Launches a handwritten kernel as a task, among the program's `target nowait depend` tasks:
//
//   funnel::launch(saxpy, {blocks, 256}, n, a, funnel::in(x, n), funnel::inout(y, n));
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <funnel/kernel.hpp>
#include <funnel/lane.hpp>
#include <limits>
#include <memory>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

namespace funnel {

/// The argument for a pointer parameter. The functions below make one.
template <typename T>
struct Pointer {
  T* address;
  std::size_t count;
  Operand::Depend depend;
  bool is_mapped;
  std::shared_ptr<std::byte> owner{};
};

/// Mapped host memory that the kernel reads, with `depend(in : data[0])`.
template <typename T>
Pointer<const T> in(const T* data, std::size_t count = 1) {
  return {data, count, Operand::Depend::in, true};
}

/// Mapped host memory that the kernel writes, with `depend(out : data[0])`.
template <typename T>
Pointer<T> out(T* data, std::size_t count = 1) {
  static_assert(!std::is_const_v<T>, "a kernel cannot write to const data; use funnel::in");
  return {data, count, Operand::Depend::out, true};
}

template <typename T>
Pointer<T> inout(T* data, std::size_t count = 1) {
  return out(data, count);
}

/// Mapped host memory, without a dependence.
template <typename T>
Pointer<T> mapped(T* data, std::size_t count = 1) {
  return {data, count, Operand::Depend::none, true};
}

/// A device address, such as `omp_target_alloc` gives. It is passed as it is, without a dependence.
template <typename T>
Pointer<T> on_device(T* address) {
  return {address, 0, Operand::Depend::none, false};
}

/// Uninitialised device memory that carries results from one launch to the next. It may go out of
/// scope while they are still queued.
template <typename T>
class Scratch {
 public:
  explicit Scratch(std::size_t count) : Scratch{lane(), count} {}
  Scratch(omp_interop_t interop, std::size_t count) : count_{count} {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 256);
    if (count > std::numeric_limits<std::size_t>::max() / sizeof(T)) {
      throw std::bad_array_new_length{};
    }
    memory_ = allocate_scratch(interop, count * sizeof(T));
  }

  [[nodiscard]] Pointer<T> as(Operand::Depend depend) const {
    return {reinterpret_cast<T*>(memory_.get()), count_, depend, false, memory_};
  }

 private:
  std::size_t count_;
  std::shared_ptr<std::byte> memory_;
};

template <typename T>
Pointer<T> in(const Scratch<T>& scratch) {
  return scratch.as(Operand::Depend::in);
}

template <typename T>
Pointer<T> out(const Scratch<T>& scratch) {
  return scratch.as(Operand::Depend::out);
}

template <typename T>
Pointer<T> inout(const Scratch<T>& scratch) {
  return out(scratch);
}

namespace detail {

template <typename Argument>
inline constexpr bool kIsPointer = false;
template <typename T>
inline constexpr bool kIsPointer<Pointer<T>> = true;

/// The parameter buffer and the operands of one launch.
template <std::size_t Operands, typename... Parameters>
struct Packing {
  using Typed = Kernel<Parameters...>;

  template <std::size_t Index, typename Argument>
  void add(const Argument& argument) {
    if constexpr (Index >= sizeof...(Parameters)) {
      static_assert(kIsPointer<Argument>,
                    "too many arguments; only funnel::in, out and inout may follow the kernel's");
      add_operand(argument, std::nullopt);
    } else if constexpr (kIsPointer<Argument>) {
      store<Index>(argument.address);
      add_operand(argument, Typed::offset(Index));
    } else {
      static_assert(!std::is_pointer_v<std::decay_t<Argument>>,
                    "wrap each pointer in funnel::in, out, inout, mapped or on_device");
      store<Index>(argument);
    }
  }

  template <std::size_t Index>
  void store(const std::tuple_element_t<Index, std::tuple<Parameters...>>& value) {
    using Parameter = std::remove_cvref_t<decltype(value)>;
    static_assert(std::is_trivially_copyable_v<Parameter>);
    std::memcpy(parameters.data() + Typed::offset(Index), &value, sizeof(Parameter));
  }

  template <typename T>
  void add_operand(const Pointer<T>& pointer, std::optional<std::size_t> offset) {
    constexpr std::size_t kMost = std::numeric_limits<std::size_t>::max() / sizeof(T);
    operands[count++] = {reinterpret_cast<const std::byte*>(pointer.address),
                         (pointer.count < kMost ? pointer.count : kMost) * sizeof(T),
                         pointer.depend, pointer.is_mapped ? offset : std::nullopt, pointer.owner};
  }

  std::array<std::byte, Typed::offset(sizeof...(Parameters))> parameters{};
  std::array<Operand, Operands> operands{};
  std::size_t count = 0;
};

}  // namespace detail

/// Queues the kernel on the interop object's device, and returns. It is a child task of the caller,
/// so `taskwait`, barriers and `depend` clauses cover it. Arguments after the kernel's own only add
/// dependences. With an object from `omp interop init`, it also takes its place in that stream.
template <typename... Parameters, typename... Arguments>
void launch(omp_interop_t interop, const Kernel<Parameters...>& kernel, const Grid& grid,
            const Arguments&... arguments) {
  static_assert(sizeof...(Arguments) >= sizeof...(Parameters), "too few arguments for the kernel");
  detail::Packing<(std::size_t{0} + ... + detail::kIsPointer<Arguments>), Parameters...> packing;
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (packing.template add<Index>(arguments), ...);
  }(std::index_sequence_for<Arguments...>{});
  submit(interop, {&kernel.code, grid, packing.parameters, packing.operands});
}

/// The same through the calling thread's lane on the default device.
template <typename... Parameters, typename... Arguments>
void launch(const Kernel<Parameters...>& kernel, const Grid& grid, const Arguments&... arguments) {
  launch(lane(), kernel, grid, arguments...);
}

}  // namespace funnel
