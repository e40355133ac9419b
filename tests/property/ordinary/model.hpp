// Sequential execution: what each action does to one bank's data, mappings and reference counts.
// Where OpenMP leaves room, the model does what libomptarget does.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "action.hpp"

namespace funnel::property::ordinary {

/// An array has at most one on each device.
struct Mapping {
  Section section;
  /// Tells it from earlier mappings of the same section.
  unsigned number = 0;
  unsigned references = 0;
  /// By omp_target_associate_ptr, so its references do not count.
  bool associated = false;
  /// False from `alloc` until a kernel fills it.
  bool defined = false;
  /// The program has asked for its device address.
  bool address_taken = false;
  /// It was mapped as `array[first : count]`, so a pointer to the array's start finds it too.
  bool has_array_as_base = false;
  std::vector<Word> words{};
};

class Model {
 public:
  explicit Model(unsigned bank);

  /// Null if the array is absent.
  [[nodiscard]] const Mapping* mapping(unsigned device, unsigned array) const {
    const auto& found = mappings_[device][array];
    return found ? &*found : nullptr;
  }
  [[nodiscard]] unsigned references_to(unsigned object) const {
    return objects_[object].references;
  }
  /// Where the host's copy of the object points.
  [[nodiscard]] Section aim_of(unsigned object) const { return objects_[object].aim; }
  /// Whether the device's copy of the action's object points to the present copy of its target.
  [[nodiscard]] bool is_attached(const Action& action) const;

  /// Whether the action may leave an earlier aim in the host's pointer. LLVM 19 notes a new host
  /// pointer only if it attaches another device address, and new data may get the address of
  /// unmapped data. Each later `from` on the struct then restores the old host pointer.
  [[nodiscard]] bool pointer_may_go_stale(const Action& action) const;

  /// Also fills in what the action expects.
  void execute(Action& action);

 private:
  struct Members {
    Word weight = 0;
    Word turns = 0;
  };
  struct Object {
    Section aim{};
    Members on_host{};
    Members on_device{};
    unsigned references = 0;
    /// The section and the mapping that the pointer was last attached to.
    Section attached{};
    unsigned attached_mapping = 0;
    bool pointer_may_be_stale = false;
  };

  [[nodiscard]] bool has_live_pointee(const Object& object, unsigned device) const;
  std::span<Word> on_host(Section section);
  std::span<Word> on(unsigned device, Section section);

  void enter(unsigned device, Section section, Map map);
  void leave(unsigned device, Section section, Map map);
  void copy(unsigned device, Section section, Map direction);
  static void enter_struct(Object& object);
  static void leave_struct(Object& object, Map map);
  void attach(const Action& action);

  void launch(Action& action);
  void compute(Action& action);
  void change_object(Action& action);
  void call_routine(Action& action);

  std::array<std::vector<Word>, kArrays> host_;
  std::array<std::array<std::optional<Mapping>, kArrays>, kMostDevices> mappings_;
  std::array<Object, kObjects> objects_;
  unsigned mappings_made_ = 0;
};

}  // namespace funnel::property::ordinary
