#include <cstdio>
#include <exception>
#include <funnel/ranks.hpp>
#include <limits>
#include <stdexcept>
#include <string>

#include "process/launcher.hpp"

#ifdef FUNNEL_HAS_MPI
#include <mpi.h>
#endif

namespace funnel {

#ifdef FUNNEL_HAS_MPI

// MPI's default error handler ends all ranks with a message, so no call's status needs a look.
Ranks::Ranks() {
  int is_running = 0;
  MPI_Initialized(&is_running);
  if (is_running == 0) {
    if (!process::is_launched_for_mpi()) return;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    started_mpi_ = true;
  }
  int rank = 0;
  int size = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  rank_ = static_cast<std::size_t>(rank);
  size_ = static_cast<std::size_t>(size);
}

Ranks::~Ranks() {
  if (started_mpi_ && std::uncaught_exceptions() == 0) MPI_Finalize();
}

void Ranks::barrier() const {
  if (size_ > 1) MPI_Barrier(MPI_COMM_WORLD);
}

void Ranks::abort(int status) const {
  std::fflush(nullptr);
  if (size_ > 1 || started_mpi_) MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

std::vector<std::size_t> Ranks::sizes_of_all(std::size_t mine) const {
  std::vector<std::size_t> sizes(size_, mine);
  if (size_ > 1) {
    MPI_Allgather(&mine, sizeof mine, MPI_BYTE, sizes.data(), sizeof mine, MPI_BYTE,
                  MPI_COMM_WORLD);
  }
  return sizes;
}

void Ranks::exchange(std::span<const std::byte> mine, std::span<const std::size_t> sizes,
                     std::span<std::byte> all, To to) const {
  if (size_ == 1) {
    std::ranges::copy(mine, all.begin());
    return;
  }
  std::vector<int> counts;
  std::vector<int> offsets;
  std::size_t total = 0;
  for (const std::size_t size : sizes) {
    offsets.push_back(static_cast<int>(total));
    counts.push_back(static_cast<int>(size));
    total += size;
  }
  if (total > std::numeric_limits<int>::max()) {
    throw std::length_error{"cannot gather " + std::to_string(total) +
                            " bytes from the ranks; gather less than 2 GiB at a time"};
  }
  if (to == To::all) {
    MPI_Allgatherv(mine.data(), counts[rank_], MPI_BYTE, all.data(), counts.data(), offsets.data(),
                   MPI_BYTE, MPI_COMM_WORLD);
  } else {
    MPI_Gatherv(mine.data(), counts[rank_], MPI_BYTE, all.data(), counts.data(), offsets.data(),
                MPI_BYTE, 0, MPI_COMM_WORLD);
  }
}

#else

Ranks::Ranks() = default;
Ranks::~Ranks() = default;

void Ranks::barrier() const {}

void Ranks::abort(int status) const {
  std::fflush(nullptr);
  std::_Exit(status);
}

std::vector<std::size_t> Ranks::sizes_of_all(std::size_t mine) const { return {mine}; }

void Ranks::exchange(std::span<const std::byte> mine, std::span<const std::size_t> /*sizes*/,
                     std::span<std::byte> all, To /*to*/) const {
  std::ranges::copy(mine, all.begin());
}

#endif

}  // namespace funnel
