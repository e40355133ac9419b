#include "order/early/libraries.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace funnel::order {
namespace {

/// By the start of the file's name.
constexpr auto kKnown = std::to_array<std::pair<std::string_view, Library>>({
    {"libfunnel.so", Library::funnel},
    {"libfunnel_kernels.so", Library::funnel},
    {"libcuda.so", Library::driver},
    {"libnvidia-", Library::driver},
    {"libcupti.so", Library::driver},
    {"libcudart.so", Library::cudart},
    {"libomp.so", Library::libomp},
    {"libomptarget", Library::offload},
    {"libLLVM", Library::offload},
    {"libmpi", Library::mpi},
    {"libopen-pal", Library::mpi},
    {"libmca_", Library::mpi},
    {"mca_", Library::mpi},
    {"libuct", Library::mpi},
    {"libucp.so", Library::mpi},
    {"libucm", Library::mpi},
    {"libucs.so", Library::mpi},
    {"libucc", Library::mpi},
    {"libhcoll", Library::mpi},
    {"libfabric", Library::mpi},
    {"libpsm", Library::mpi},
    {"libc.so", Library::standard},
    {"libstdc++.so", Library::standard},
    {"libc++.so", Library::standard},
});

std::string_view name_in(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

Library library_of(const LoadedObject& object) {
  const std::string_view name = name_in(object.file());
  const auto* const known = std::ranges::find_if(
      kKnown, [name](const auto& entry) { return name.starts_with(entry.first); });
  return known != kKnown.end() ? known->second : Library::other;
}

bool is_cuda_driver(std::string_view file) { return name_in(file).starts_with("libcuda.so"); }
bool is_cudart(std::string_view file) { return name_in(file).starts_with("libcudart.so"); }
bool is_allocator(std::string_view file) {
  return name_in(file).find("malloc") != std::string_view::npos;
}

}  // namespace funnel::order
