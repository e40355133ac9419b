#include "report/names.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/erase.hpp>
#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <cerrno>
#include <filesystem>
#include <map>
#include <vector>

#include "llvm/elf.hpp"
#include "report/text.hpp"

namespace funnel::report {
namespace {

using observe::Pragma;

void find_functions(const std::string& object, const std::vector<Pragma*>& pragmas) {
  namespace mapping = boost::interprocess;
  const mapping::file_mapping file{object.empty() ? "/proc/self/exe" : object.c_str(),
                                   mapping::read_only};
  const mapping::mapped_region bytes{file, mapping::read_only};
  const llvm::Elf elf{{static_cast<const std::byte*>(bytes.get_address()), bytes.get_size()}};
  const auto segments = elf.segments();
  const auto first = std::ranges::find(segments, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
  if (first == segments.end()) return;
  for (const Elf64_Word table : {Elf64_Word{SHT_DYNSYM}, Elf64_Word{SHT_SYMTAB}}) {
    for (const llvm::Elf::Symbol& symbol : elf.symbols(table)) {
      for (Pragma* const pragma : pragmas) {
        if (!symbol.is_function() || !pragma->caller ||
            first->p_vaddr + pragma->caller->offset - symbol.st_value > symbol.st_size) {
          continue;
        }
        // Clang calls a parallel region "f.omp_outlined", and a task ".omp_task_entry.".
        pragma->place.function = llvm::demangled(symbol.name.substr(0, symbol.name.find('.')));
      }
    }
  }
}

}  // namespace

void name_callers(observe::Records& records) {
  std::map<std::string, std::vector<Pragma*>> by_object;
  for (Pragma& pragma : records.pragmas) {
    if (pragma.place.line == 0 && pragma.caller)
      by_object[pragma.caller->object].push_back(&pragma);
  }
  for (const auto& [object, pragmas] : by_object) {
    try {
      find_functions(object, pragmas);
    } catch (const boost::interprocess::interprocess_exception&) {  // NOLINT(*-empty-catch)
      // The file has gone since it was loaded, so its name and the offset must do.
    }
    const std::string file = object.empty() ? program_invocation_short_name
                                            : std::filesystem::path{object}.filename().string();
    for (Pragma* const pragma : pragmas) {
      const std::string function = short_function(*pragma);
      pragma->fallback_name += function.empty() && pragma->caller
                                   ? fmt::format(" at {}+{:#x}", file, pragma->caller->offset)
                                   : " in " + function;
    }
  }
}

std::string short_file(const Pragma& pragma) {
  return std::filesystem::path{pragma.place.file}.filename().string();
}

std::string short_function(const Pragma& pragma) {
  std::string name;
  int depth = 0;
  for (const char letter :
       boost::erase_all_copy(pragma.place.function, "(anonymous namespace)::")) {
    if (letter == '(' || letter == '<') ++depth;
    if (depth == 0) name += letter;
    if ((letter == ')' || letter == '>') && depth != 0) --depth;
  }
  boost::erase_all(name, " const");
  return name.substr(name.rfind(' ') + 1);
}

std::string short_place(const Pragma& pragma) {
  if (pragma.place.line == 0) return pragma.fallback_name;
  return fmt::format("{}:{}",
                     pragma.place.file.empty() ? short_function(pragma) : short_file(pragma),
                     pragma.place.line);
}

std::string short_name(const Pragma& pragma, std::size_t width) {
  const std::string place = shortened(short_place(pragma), width - pragma.construct.size() - 1);
  return pragma.place.line != 0 ? place + " " + pragma.construct : pragma.construct + " " + place;
}

}  // namespace funnel::report
