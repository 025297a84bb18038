// Builds kernel ELF files for tests.
//
//   std::string file = ElfBuilder().Function("add_1").Meta("add_1", Record(1, uint32_t{3})).Build();
#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ascend_fake::test {

// The values' bytes, with no padding.
template <typename... Values>
std::string Pack(const Values&... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
  return bytes;
}

template <typename... Values>
std::string Record(uint16_t type, const Values&... values) {
  const std::string value = Pack(values...);
  return Pack(type, static_cast<uint16_t>(value.size())) + value;
}

// The records of parameters that lie at the given offsets with the given sizes.
inline std::string ParameterRecords(const std::vector<std::pair<uint32_t, uint32_t>>& parameters, uint64_t bytes) {
  std::string records = Record(16, static_cast<uint32_t>(parameters.size()), bytes);
  uint32_t ordinal = 0;
  for (const auto& [offset, size] : parameters) {
    records += Record(17, ordinal, ordinal, offset, size);
    ++ordinal;
  }
  return records;
}

// Sections 1 to 4 are the code, the data, the symbols and all names; meta sections follow. The section table comes
// last.
class ElfBuilder {
 public:
  static constexpr uint64_t kFunctionBytes = 4096;
  enum Section : uint16_t { kText = 1, kData, kSymbols, kNames };

  // Each function starts kFunctionBytes after the one before.
  ElfBuilder& Function(std::string_view name, int binding = STB_GLOBAL, uint8_t visibility = STV_DEFAULT) {
    AddSymbol(name, ELF64_ST_INFO(binding, STT_FUNC), visibility, kText, text_bytes_, kFunctionBytes);
    text_bytes_ += kFunctionBytes;
    return *this;
  }

  ElfBuilder& Variable(std::string_view name, std::string_view value, int binding = STB_GLOBAL) {
    AddSymbol(name, ELF64_ST_INFO(binding, STT_OBJECT), STV_DEFAULT, kData, kDataAddress + data_.size(), value.size());
    data_ += value;
    return *this;
  }

  // An empty symbol stands for the whole binary.
  ElfBuilder& Meta(const std::string& symbol, std::string records) {
    meta_.emplace_back(AddName(symbol.empty() ? ".ascend.meta" : ".ascend.meta." + symbol), std::move(records));
    return *this;
  }

  // Without `code` the functions have no bytes, which keeps a fuzzer's input small.
  std::string Build(bool code = true) const {
    std::string file(sizeof(Elf64_Ehdr), '\0');
    std::string table(sizeof(Elf64_Shdr), '\0');
    const auto add = [&](Elf64_Shdr section, const std::string& contents) {
      section.sh_offset = file.size();
      section.sh_size = contents.size();
      file += contents;
      table += Pack(section);
    };
    add({0, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 0, 0, 0, 0, 0, 1, 0}, std::string(code ? text_bytes_ : 8, 'c'));
    add({0, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, kDataAddress, 0, 0, 0, 0, 1, 0}, data_);
    add({0, SHT_SYMTAB, 0, 0, 0, 0, kNames, 1, 1, sizeof(Elf64_Sym)}, symbols_);
    add({0, SHT_STRTAB, 0, 0, 0, 0, 0, 0, 1, 0}, names_);
    for (const auto& [name, records] : meta_) add({name, SHT_NOTE, 0, 0, 0, 0, 0, 0, 1, 0}, records);

    Elf64_Ehdr header = {};
    std::memcpy(header.e_ident, ELFMAG, SELFMAG);
    header.e_ident[EI_CLASS] = ELFCLASS64;
    header.e_ident[EI_DATA] = ELFDATA2LSB;
    header.e_shoff = file.size();
    header.e_shentsize = sizeof(Elf64_Shdr);
    header.e_shnum = static_cast<uint16_t>(table.size() / sizeof(Elf64_Shdr));
    header.e_shstrndx = kNames;
    return file.replace(0, sizeof(header), Pack(header)) + table;
  }

 private:
  static constexpr uint64_t kDataAddress = 0x100000;

  uint32_t AddName(std::string_view name) {
    const auto offset = static_cast<uint32_t>(names_.size());
    names_.append(name).push_back('\0');
    return offset;
  }

  void AddSymbol(std::string_view name, uint8_t info, uint8_t other, uint16_t section, uint64_t value, uint64_t size) {
    symbols_ += Pack(Elf64_Sym{AddName(name), info, other, section, value, size});
  }

  uint64_t text_bytes_ = 0;
  std::string data_;
  std::string symbols_ = std::string(sizeof(Elf64_Sym), '\0');
  std::string names_ = std::string(1, '\0');
  std::vector<std::pair<uint32_t, std::string>> meta_;
};

// `file` with `edit` applied to the T at `offset`.
template <typename T, typename Edit>
std::string Edited(std::string file, size_t offset, const Edit& edit) {
  T value;
  std::memcpy(&value, file.data() + offset, sizeof(T));
  edit(value);
  return file.replace(offset, sizeof(T), Pack(value));
}

template <typename Edit>
std::string WithHeader(const std::string& file, const Edit& edit) {
  return Edited<Elf64_Ehdr>(file, 0, edit);
}

template <typename Edit>
std::string WithSection(const std::string& file, size_t index, const Edit& edit) {
  Elf64_Ehdr header;
  std::memcpy(&header, file.data(), sizeof(header));
  return Edited<Elf64_Shdr>(file, header.e_shoff + index * sizeof(Elf64_Shdr), edit);
}

}  // namespace ascend_fake::test
