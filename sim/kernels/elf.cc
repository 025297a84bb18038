#include "sim/kernels/elf.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "sim/core/refusal.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxNameBytes = 4096;  // The runtime skips a symbol with a longer name.
constexpr uint64_t kMaxZeroFilledBytes = uint64_t{256} << 20;
constexpr uint64_t kMaxParameterBytes = uint64_t{1} << 20;
constexpr std::string_view kMetaSection = ".ascend.meta";
constexpr std::string_view kCubeSuffix = "_mix_aic";
constexpr std::string_view kVectorSuffix = "_mix_aiv";
constexpr size_t kRecordHeadBytes = 4;
constexpr uint32_t kImplicitSyncAddress = 2;
constexpr uint8_t kEntryDisabled = 0x80;

// The values of a kernel-type record.
enum DeclaredType : uint32_t {
  kAiCore = 1,
  kCube,
  kVector,
  kMixCubeLeads,
  kMixVectorLeads,
  kCubeFallback,
  kVectorFallback,
};

template <typename... Args>
[[noreturn]] void RefuseDamaged(const absl::FormatSpec<Args...>& format, const Args&... args) {
  RefuseParam("The binary is not a valid kernel ELF file: %s.", absl::StrFormat(format, args...));
}

// What lies past the end of `bytes` reads as zeros.
template <typename T>
T Load(std::string_view bytes, size_t offset = 0) {
  T value{};
  if (offset < bytes.size()) std::memcpy(&value, bytes.data() + offset, std::min(sizeof(T), bytes.size() - offset));
  return value;
}

// A record that overruns its section ends the list, as it does for the runtime.
template <typename Visit>
void ForEachRecord(std::string_view section, const Visit& visit) {
  while (section.size() > kRecordHeadBytes) {
    const size_t length = Load<uint16_t>(section, 2);
    if (length > section.size() - kRecordHeadBytes) return;
    visit(Load<uint16_t>(section), section.substr(kRecordHeadBytes, length));
    section.remove_prefix(kRecordHeadBytes + length);
  }
}

// Debug information nests big-endian records, measured in 8-byte words. The runtime adds one to their count.
uint32_t CountArguments(std::string_view debug_info) {
  uint32_t count = 1;
  while (debug_info.size() > 2 * kRecordHeadBytes) {
    const size_t size = kRecordHeadBytes + size_t{8} * __builtin_bswap16(Load<uint16_t>(debug_info, 2));
    if (size > debug_info.size() - kRecordHeadBytes) break;
    count += __builtin_bswap16(Load<uint16_t>(debug_info)) == RT_FUNCTION_TYPE_DFX_ARG_INFO;
    debug_info.remove_prefix(size);
  }
  return count;
}

uint64_t TilingKeyOf(std::string_view name) {
  const std::string_view digits = name.substr(name.rfind('_') + 1);
  uint64_t key = 0;
  return std::all_of(digits.begin(), digits.end(), absl::ascii_isdigit) && absl::SimpleAtoi(digits, &key) ? key : 0;
}

void ReadRatio(std::string_view record, KernelInfo& kernel) {
  const auto [fewer, more] = std::minmax({Load<uint16_t>(record), Load<uint16_t>(record, 2)});
  if (more == 0) return;
  if (more > 2 || (more == 2 && fewer != 1)) {
    RefuseDamaged("kernel %s has a core ratio of %d to %d", Quote(kernel.name), fewer, more);
  }
  kernel.ratio = fewer == 0 ? 0 : more;
}

void ReadEntry(std::string_view record, KernelInfo& kernel) {
  const auto flag = Load<uint8_t>(record);
  if (flag == kEntryDisabled) {
    kernel.tiling_key.reset();
  } else if (flag == 0) {
    kernel.tiling_key = Load<uint64_t>(record, 4);
  } else {
    RefuseDamaged("kernel %s has the entry flag %#x", Quote(kernel.name), flag);
  }
}

void ReadParameters(std::string_view summary, KernelInfo& kernel) {
  const auto count = Load<uint32_t>(summary);
  std::vector<Extent>& parameters = kernel.parameters.emplace();
  if (count == 0) return;
  const std::vector<std::string_view> records = MetaRecords(kernel.meta, RT_FUNCTION_TYPE_PARAM_INFO);
  kernel.parameter_bytes = Load<uint64_t>(summary, 4);
  if (records.size() != count || kernel.parameter_bytes > kMaxParameterBytes) {
    RefuseDamaged("kernel %s declares %d parameters in %d bytes (the limit is %d) and describes %d", Quote(kernel.name),
                  count, kernel.parameter_bytes, kMaxParameterBytes, records.size());
  }
  parameters.resize(count);
  for (const std::string_view record : records) {
    const auto ordinal = Load<uint32_t>(record, 4);
    const Extent extent = {Load<uint32_t>(record, 8), Load<uint32_t>(record, 12)};
    if (ordinal >= count || extent.offset + extent.size > kernel.parameter_bytes) {
      RefuseDamaged("parameter %d of kernel %s lies outside its parameter list", ordinal, Quote(kernel.name));
    }
    parameters[ordinal] = extent;
  }
}

// Returns the declared type, or 0.
uint32_t ReadMeta(KernelInfo& kernel) {
  uint32_t declared = 0;
  std::optional<std::string_view> summary;
  ForEachRecord(kernel.meta, [&](uint16_t type, std::string_view record) {
    const auto word = Load<uint32_t>(record);
    switch (type) {
      case RT_FUNCTION_TYPE_KERNEL_TYPE:
        declared = word;
        break;
      case RT_FUNCTION_TYPE_CROSS_CORE:
        kernel.cross_core_sync = word == 1;
        break;
      case RT_FUNCTION_TYPE_MIX_TASK_RATION:
        ReadRatio(record, kernel);
        break;
      case RT_FUNCTION_TYPE_DFX_TYPE:
        if (!record.empty()) kernel.argument_count = CountArguments(record);
        break;
      case RT_FUNCTION_TYPE_COMPILER_ALLOC_UB_SIZE:
        kernel.static_buffer_bytes = word;
        break;
      case RT_FUNCTION_TYPE_AIV_TYPE_FLAG:
        kernel.simt = word == 3 || word == 4;
        break;
      case RT_FUNCTION_TYPE_FUNCTION_ENTRY_INFO:
        ReadEntry(record, kernel);
        break;
      case RT_FUNCTION_TYPE_PARAM_SUMMARY:
        summary = record;
        break;
      case RT_FUNCTION_TYPE_SCHED_MODE_INFO:
        if (word >= RT_SCHEM_MODE_END) RefuseDamaged("kernel %s has schedule mode %d", Quote(kernel.name), word);
        kernel.schedule_mode = word;
        break;
      default:
        break;
    }
  });
  if (summary) ReadParameters(*summary, kernel);
  return declared;
}

// On entry `mix` is what the name says and `type` is the default.
void ChooseType(uint32_t declared, KernelInfo& kernel) {
  if (declared == kAiCore) {
    kernel.type = RT_KERNEL_ATTR_TYPE_AICORE;
  } else if (declared == kCube || declared == kCubeFallback) {
    kernel.type = RT_KERNEL_ATTR_TYPE_CUBE;
    kernel.mix = kernel.cross_core_sync ? Mix::kCubeOnly : Mix::kNone;
  } else if (declared == kVector || declared == kVectorFallback) {
    kernel.type = RT_KERNEL_ATTR_TYPE_VECTOR;
    kernel.mix = kernel.cross_core_sync ? Mix::kVectorOnly : Mix::kNone;
  } else if (kernel.mix != Mix::kNone) {
    kernel.type = kernel.mix == Mix::kCubeOnly ? RT_KERNEL_ATTR_TYPE_CUBE : RT_KERNEL_ATTR_TYPE_VECTOR;
  } else if (declared == kMixCubeLeads || declared == kMixVectorLeads) {
    RefuseDamaged("mixed kernel %s has neither %s nor %s in its name", Quote(kernel.name), kCubeSuffix, kVectorSuffix);
  }
}

void MergeHalves(KernelInfo& kernel, const KernelInfo& other, uint32_t declared) {
  if (kernel.vector_code || other.mix == Mix::kNone || other.mix == kernel.mix) {
    RefuseDamaged("two kernels are called %s", Quote(kernel.name));
  }
  kernel.vector_code = other.code;
  if (kernel.mix == Mix::kVectorOnly) std::swap(kernel.code, *kernel.vector_code);
  kernel.simt |= other.simt;
  const bool split_cores = ThisChip().cube_cores != 0;
  kernel.type = split_cores ? RT_KERNEL_ATTR_TYPE_MIX : RT_KERNEL_ATTR_TYPE_AICORE;
  kernel.mix = split_cores && declared == kMixVectorLeads ? Mix::kVectorLeads : Mix::kCubeLeads;
}

class ElfReader {
 public:
  ElfReader(std::string_view bytes, rtKernelAttrType default_type)
      : bytes_(bytes), default_type_(default_type), budget_(16 * bytes.size() + (size_t{1} << 20)) {}

  ElfFile Read() && {
    ReadSections();
    FindImage();
    ReadSymbols();
    for (const std::string_view record : MetaRecords(file_.meta, RT_BINARY_TYPE_RUNTIME_IMPLICIT_INFO)) {
      file_.sync_address_is_implicit |= Load<uint32_t>(record) == kImplicitSyncAddress;
    }
    return std::move(file_);
  }

 private:
  std::string_view Slice(uint64_t offset, uint64_t size, const char* what) const {
    if (size > bytes_.size() || offset > bytes_.size() - size) {
      RefuseDamaged("%s takes %d bytes from offset %d, but the file has %d", what, size, offset, bytes_.size());
    }
    return bytes_.substr(offset, size);
  }

  std::string_view Contents(uint64_t index, const char* what) const {
    if (index >= sections_.size()) RefuseDamaged("%s is section %d of %d", what, index, sections_.size());
    return Slice(sections_[index].sh_offset, sections_[index].sh_size, what);
  }

  // Names and sections may overlap, which would otherwise let a small file take quadratic time and memory.
  std::string_view Spend(std::string_view text) {
    if (text.size() > budget_) RefuseDamaged("its names and meta sections overlap more than 16 times");
    budget_ -= text.size();
    return text;
  }

  // Empty if the name is too long.
  std::string_view NameAt(std::string_view table, uint32_t offset) {
    if (offset > table.size()) RefuseDamaged("a name is at offset %d of a table of %d bytes", offset, table.size());
    const std::string_view rest = table.substr(offset, kMaxNameBytes);
    const std::string_view name = Spend(rest.substr(0, rest.find('\0')));
    return name.size() < kMaxNameBytes ? name : std::string_view();
  }

  void ReadSections() {
    const auto header = Load<Elf64_Ehdr>(Slice(0, sizeof(Elf64_Ehdr), "the header"));
    if (header.e_ident[EI_CLASS] != ELFCLASS64) RefuseDamaged("it is not a 64-bit file");
    if (header.e_ident[EI_DATA] == ELFDATA2MSB) RefuseDamaged("it is big-endian");
    if (header.e_shentsize != sizeof(Elf64_Shdr)) RefuseDamaged("a section header has %d bytes", header.e_shentsize);
    const std::string_view table = Slice(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), "the section table");
    for (size_t at = 0; at < table.size(); at += sizeof(Elf64_Shdr)) sections_.push_back(Load<Elf64_Shdr>(table, at));
    if (header.e_shstrndx == SHN_UNDEF) return;

    const std::string_view names = Contents(header.e_shstrndx, "the table of section names");
    for (size_t index = 0; index < sections_.size(); ++index) {
      if (sections_[index].sh_type != SHT_PROGBITS && sections_[index].sh_type != SHT_NOTE) continue;
      const std::string_view name = NameAt(names, sections_[index].sh_name);
      if (!absl::StartsWith(name, kMetaSection)) continue;
      const std::string_view contents = Spend(Contents(index, "a meta section"));
      if (name == kMetaSection) {
        file_.meta = contents;
      } else if (name[kMetaSection.size()] == '.') {
        meta_by_symbol_[name.substr(kMetaSection.size() + 1)] = contents;
      }
    }
  }

  // The image runs from the first allocated section to the end of the last, laid out as in the file.
  void FindImage() {
    std::optional<uint64_t> start;
    uint64_t stored_end = 0;
    uint64_t end = 0;
    for (const Elf64_Shdr& section : sections_) {
      if ((section.sh_flags & SHF_ALLOC) == 0 || section.sh_size == 0) continue;
      const bool stored = section.sh_type != SHT_NOBITS;
      Slice(section.sh_offset, stored ? section.sh_size : 0, "a loaded section");
      if (!stored && section.sh_size > kMaxZeroFilledBytes) {
        RefuseDamaged("a zero-filled section has %d bytes, and the limit is %d", section.sh_size, kMaxZeroFilledBytes);
      }
      start = std::min(start.value_or(section.sh_offset), section.sh_offset);
      stored_end = std::max(stored_end, section.sh_offset + (stored ? section.sh_size : 0));
      end = std::max(end, section.sh_offset + section.sh_size);
    }
    image_start_ = start.value_or(0);
    file_.image = bytes_.substr(image_start_, stored_end - image_start_);
    file_.image_bytes = end - image_start_;
  }

  void ReadSymbols() {
    const auto table = std::find_if(sections_.begin(), sections_.end(), [](const Elf64_Shdr& section) {
      return section.sh_type == SHT_SYMTAB && section.sh_entsize != 0;
    });
    if (table == sections_.end()) RefuseDamaged("it has no symbol table, so it may have been stripped");
    if (table->sh_entsize != sizeof(Elf64_Sym)) RefuseDamaged("a symbol has %d bytes", table->sh_entsize);
    const std::string_view symbols = Slice(table->sh_offset, table->sh_size, "the symbol table");
    const std::string_view names = Contents(table->sh_link, "the table of symbol names");
    bool has_function = false;
    for (size_t at = 0; at + sizeof(Elf64_Sym) <= symbols.size(); at += sizeof(Elf64_Sym)) {
      const auto symbol = Load<Elf64_Sym>(symbols, at);
      const bool global = ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL;
      if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) AddVariable(NameAt(names, symbol.st_name), symbol, global);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      has_function = true;
      if (!global || ELF64_ST_VISIBILITY(symbol.st_other) == STV_HIDDEN) continue;
      const std::string_view name = NameAt(names, symbol.st_name);
      if (!name.empty()) AddKernel(name, symbol);
    }
    if (!has_function) RefuseDamaged("its symbol table has no function");
  }

  // One that is not in the image has no device address, and is left out.
  void AddVariable(std::string_view name, const Elf64_Sym& symbol, bool global) {
    if (symbol.st_shndx >= sections_.size() || (sections_[symbol.st_shndx].sh_flags & SHF_ALLOC) == 0) return;
    const Elf64_Shdr& section = sections_[symbol.st_shndx];
    const uint64_t offset = symbol.st_value - section.sh_addr + section.sh_offset - image_start_;
    if (symbol.st_size > file_.image_bytes || offset > file_.image_bytes - symbol.st_size) return;
    file_.variables.push_back({name, {offset, symbol.st_size}, global});
  }

  void AddKernel(std::string_view name, const Elf64_Sym& symbol) {
    KernelInfo kernel;
    kernel.name = name;
    kernel.mix = RemoveMixSuffix(kernel.name);
    if (kernel.name.empty()) RefuseDamaged("a kernel is called only %s", Quote(name));
    kernel.tiling_key = TilingKeyOf(kernel.name);
    kernel.type = default_type_;
    kernel.code = {static_cast<uint32_t>(symbol.st_value), static_cast<uint32_t>(symbol.st_size)};
    if (const auto meta = meta_by_symbol_.find(name); meta != meta_by_symbol_.end()) kernel.meta = meta->second;
    const uint32_t declared = ReadMeta(kernel);
    ChooseType(declared, kernel);

    const auto [entry, is_new] = file_.kernel_by_name.try_emplace(kernel.name, file_.kernels.size());
    if (is_new) {
      file_.kernels.push_back(std::move(kernel));
    } else {
      MergeHalves(file_.kernels[entry->second], kernel, declared);
    }
  }

  const std::string_view bytes_;
  const rtKernelAttrType default_type_;
  size_t budget_;
  std::vector<Elf64_Shdr> sections_;
  absl::flat_hash_map<std::string_view, std::string_view> meta_by_symbol_;
  uint64_t image_start_ = 0;
  ElfFile file_;
};

}  // namespace

bool HasElfMagic(std::string_view bytes) { return absl::StartsWith(bytes, ELFMAG); }

Mix RemoveMixSuffix(std::string& name) {
  for (const auto& [suffix, half] : {std::pair(kCubeSuffix, Mix::kCubeOnly), {kVectorSuffix, Mix::kVectorOnly}}) {
    const size_t position = name.rfind(suffix);
    if (position == std::string::npos) continue;
    name.erase(position, suffix.size());
    return half;
  }
  return Mix::kNone;
}

ElfFile ReadElf(std::string_view bytes, rtKernelAttrType default_type) { return ElfReader(bytes, default_type).Read(); }

std::vector<std::string_view> MetaRecords(std::string_view section, uint32_t type) {
  std::vector<std::string_view> records;
  ForEachRecord(section, [&](uint16_t record_type, std::string_view record) {
    if (record_type == type) records.push_back(record);
  });
  return records;
}

}  // namespace ascend_fake::sim
