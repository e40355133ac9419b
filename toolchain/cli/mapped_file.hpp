// A large file of which little is read, such as a program or a library.
#pragma once

#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>

#include "files.hpp"
#include "llvm/elf.hpp"

namespace funnel::cli {

class MappedFile {
 public:
  /// It throws an Error that names the file and the cause.
  explicit MappedFile(const fs::path& file) {
    namespace ipc = boost::interprocess;
    try {
      if (fs::file_size(file) == 0) return;
      region_ = {ipc::file_mapping{file.c_str(), ipc::read_only}, ipc::read_only};
    } catch (const fs::filesystem_error& error) {
      throw unreadable(file, error.code().message());
    } catch (const ipc::interprocess_exception& error) {
      throw unreadable(file, error.what());
    }
  }

  [[nodiscard]] llvm::Image bytes() const {
    return {static_cast<const std::byte*>(region_.get_address()), region_.get_size()};
  }

 private:
  boost::interprocess::mapped_region region_;
};

}  // namespace funnel::cli
