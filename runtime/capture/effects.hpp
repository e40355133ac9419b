// What a construct did, as far as the program could tell from the host.
#pragma once

namespace funnel::capture {

/// Capture fills this in while it queues the construct's commands.
struct Effects {
  /// The region did not go to the device, and must run on the host instead.
  bool falls_back = false;
  /// A queued copy has yet to read the program's memory. Sources that were copied during the
  /// construct do not count.
  bool reads_host_memory = false;
  bool writes_host_memory = false;
  /// A mapping that outlives the construct has come or gone.
  bool changes_mappings = false;
  /// Its kernel can print, or call the host in another way.
  bool can_print = false;
  /// Its kernel is given a pointer to memory that is not the pool's, and so may be the host's.
  bool has_unmapped_pointer = false;
  /// It has a `use_device_ptr` or `use_device_addr` clause.
  bool exposes_device_address = false;

  bool operator==(const Effects&) const = default;
};

}  // namespace funnel::capture
