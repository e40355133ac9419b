#include "driver/emulator/twin/library.hpp"

#include <alloca.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "driver/emulator/fault_guard.hpp"
#include "driver/emulator/twin/shared_object.hpp"
#include "support/processor.hpp"

namespace funnel::emulator {
namespace {

// libomptarget launches these if the cubin has global constructors or destructors.
constexpr std::string_view kConstructorKernel = "nvptx$device$init";
constexpr std::string_view kDestructorKernel = "nvptx$device$fini";

Launch single_thread() { return {{.blocks = 1, .threads = 1}, {}, {}}; }

/// Writes a table back to where it was read from.
template <typename Entry>
void store(std::vector<std::byte>& file, std::size_t offset, const auto& table) {
  for (const Entry& entry : table) {
    std::memcpy(&file[std::exchange(offset, offset + sizeof entry)], &entry, sizeof entry);
  }
}

/// The image as the dynamic loader is to see it.
std::vector<std::byte> prepare(const llvm::Elf& elf) {
  require(elf.defect().empty(), CUDA_ERROR_INVALID_IMAGE);
  std::vector<std::byte> file{elf.image().begin(), elf.image().end()};
  // Imports are rebound, and the host may copy into constants.
  auto segments = elf.segments();
  for (Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_GNU_RELRO) segment.p_type = PT_NULL;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) == 0) segment.p_flags |= PF_W;
  }
  store<Elf64_Phdr>(file, elf.header().e_phoff, segments);

  const Elf64_Shdr dynamic = elf.find_section(SHT_DYNAMIC);
  auto entries = elf.records<Elf64_Dyn>(dynamic);
  for (auto& [tag, value] : entries) {
    if (tag == DT_INIT_ARRAYSZ || tag == DT_FINI_ARRAYSZ) value.d_val = 0;
  }
  store<Elf64_Dyn>(file, dynamic.sh_offset, entries);

  // The host's libraries need not have the routines that only devices have.
  auto symbols = elf.symbols(SHT_DYNSYM);
  for (llvm::Elf::Symbol& symbol : symbols) {
    if (symbol.is_defined() || !is_openmp_routine(symbol.name)) continue;
    symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
  }
  store<Elf64_Sym>(file, elf.find_section(SHT_DYNSYM).sh_offset, symbols);
  return file;
}

std::span<const Code> routine_array(const llvm::Elf& elf, const SharedObject& object,
                                    Elf64_Sxword address_tag, Elf64_Sxword size_tag) {
  Elf64_Addr address = 0;
  std::size_t size = 0;
  for (const Elf64_Dyn& entry : elf.records<Elf64_Dyn>(elf.find_section(SHT_DYNAMIC))) {
    if (entry.d_tag == address_tag) address = entry.d_un.d_ptr;
    if (entry.d_tag == size_tag) size = entry.d_un.d_val;
  }
  return {object.locate<const Code*>(address), size / sizeof(Code)};
}

}  // namespace

TwinLibrary::TwinLibrary(const TwinImage& image, DeviceIdentity device)
    : device_{device}, cubin_{image.cubin} {
  const llvm::Elf elf{image.bytes};
  object_ = std::make_unique<SharedObject>(prepare(elf));
  bind_imports(elf);
  list_exports(elf);
  constructors_ = routine_array(elf, *object_, DT_INIT_ARRAY, DT_INIT_ARRAYSZ);
  destructors_ = routine_array(elf, *object_, DT_FINI_ARRAY, DT_FINI_ARRAYSZ);
}

TwinLibrary::~TwinLibrary() {
  // Nobody is left to hear of a fault.
  static_cast<void>(run_guarded([this] { run_destructors(); }));
}

void TwinLibrary::bind_imports(const llvm::Elf& elf) {
  const auto symbols = elf.symbols(SHT_DYNSYM);
  for (const Elf64_Shdr& table : elf.sections()) {
    if (table.sh_type != SHT_RELA || (table.sh_flags & SHF_ALLOC) == 0) continue;
    for (const Elf64_Rela& relocation : elf.records<Elf64_Rela>(table)) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      const auto index = ELF64_R_SYM(relocation.r_info);
      if (!processor::fills_import_slot(type) && type != processor::kRelocations.absolute) continue;
      require(index < symbols.size(), CUDA_ERROR_INVALID_IMAGE);
      const llvm::Elf::Symbol& symbol = symbols[index];
      if (symbol.is_defined()) continue;

      Code answer = find_answer(symbol.name);
      if (answer == nullptr && is_openmp_routine(symbol.name)) {
        unanswered_.append(unanswered_.empty() ? "" : " or ").append(symbol.name);
        answer = unanswered_routine;
      }
      if (answer != nullptr) *object_->locate<Code*>(relocation.r_offset) = answer;
    }
  }
}

void TwinLibrary::list_exports(const llvm::Elf& elf) {
  for (const llvm::Elf::Symbol& symbol : elf.symbols(SHT_DYNSYM)) {
    if (!symbol.is_defined()) continue;
    if (symbol.is_function()) {
      kernels_.emplace(symbol.name, object_->locate<Code>(symbol.st_value));
    } else if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) {
      variables_.emplace(symbol.name,
                         std::span{object_->locate<std::byte*>(symbol.st_value), symbol.st_size});
    }
  }
}

CUresult TwinLibrary::run_constructors() {
  return run_guarded([this] {
    for (const Code constructor : constructors_) run(constructor, single_thread());
    constructed_ = true;
  });
}

void TwinLibrary::run_destructors() {
  if (!std::exchange(constructed_, false)) return;
  for (std::size_t i = destructors_.size(); i > 0; --i) run(destructors_[i - 1], single_thread());
}

void TwinLibrary::run(Code code, const Launch& launch) const {
  // On the stack, because a fault abandons this frame.
  const std::size_t count = launch.parameters.size() / sizeof(Word);
  auto* const arguments = static_cast<Word*>(alloca((count + 1) * sizeof(Word)));
  auto* const shared = static_cast<std::byte*>(alloca(launch.grid.shared_bytes + 1));
  std::copy_n(launch.parameters.begin(), count * sizeof(Word),
              reinterpret_cast<std::byte*>(arguments));
  run_kernel(
      {.device = device_,
       .geometry = launch.geometry,
       .shared_memory = {launch.grid.shared_bytes > 0 ? shared : nullptr, launch.grid.shared_bytes},
       .unanswered = unanswered_},
      code, {arguments, count});
}

std::function<void(const Launch&)> TwinLibrary::find_kernel(const std::string& name) {
  // The constructors ran at load: a twin may have some that the cubin's optimiser folded away.
  if (name == kConstructorKernel) return [](const Launch& /*launch*/) {};
  if (name == kDestructorKernel) return [this](const Launch& /*launch*/) { run_destructors(); };
  const auto found = kernels_.find(name);
  if (found == kernels_.end()) return nullptr;
  return [this, code = found->second](const Launch& launch) { run(code, launch); };
}

Resources TwinLibrary::resources_of(const std::string& kernel) const {
  const auto found = cubin_.kernels.find(kernel);
  return found != cubin_.kernels.end() ? found->second : Resources{};
}

std::optional<std::span<std::byte>> TwinLibrary::find_variable(const std::string& name) {
  if (const auto found = variables_.find(name); found != variables_.end()) return found->second;
  const auto found = cubin_.variables.find(name);
  if (found == cubin_.variables.end()) return std::nullopt;
  return stand_ins_.try_emplace(name, found->second.size).first->second;
}

std::map<std::string, std::span<std::byte>> TwinLibrary::constant_variables() {
  std::map<std::string, std::span<std::byte>> constants;
  for (const auto& [name, variable] : cubin_.variables) {
    const auto bytes = variable.is_constant ? find_variable(name) : std::nullopt;
    if (bytes && !bytes->empty()) constants.emplace(name, *bytes);
  }
  return constants;
}

}  // namespace funnel::emulator
