#include "sim/studies/sweep_fingerprint.hpp"

#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <span>

#include "models/base/errors.hpp"
#include "models/base/hash.hpp"
#include "models/base/input_hook.hpp"

namespace collsim::studies {
namespace {

// Each ELF note is a header, its owner's name and its contents, which are padded to 4 bytes.
std::string build_id_among(std::span<const unsigned char> notes) {
  const auto padded = [](std::size_t bytes) { return (bytes + 3) / 4 * 4; };
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t start = sizeof note + padded(note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID)
      return fmt::format("{:02x}", fmt::join(notes.subspan(start, note.n_descsz), ""));
    notes = notes.subspan(std::min(start + padded(note.n_descsz), notes.size()));
  }
  return {};
}

// Of the program or the Python module, whichever holds this code.
std::string read_build_id() {
  const auto visit = [](dl_phdr_info* object, std::size_t /*size*/, void* result) {
    const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    const auto holds_this_code = [&](const auto& segment) {
      return std::bit_cast<std::uintptr_t>(&read_build_id) - object->dlpi_addr - segment.p_vaddr <
             segment.p_memsz;
    };
    if (std::ranges::none_of(segments, holds_this_code)) return 0;
    for (const auto& segment : segments) {
      if (segment.p_type != PT_NOTE) continue;
      const auto* notes = std::bit_cast<const unsigned char*>(object->dlpi_addr + segment.p_vaddr);
      *static_cast<std::string*>(result) += build_id_among({notes, segment.p_memsz});
    }
    return 1;
  };
  std::string id;
  dl_iterate_phdr(visit, &id);
  if (id.empty()) throw RunError("this collsim has no build id. Link it with --build-id.");
  return id;
}

class Hasher {
 public:
  void add(std::integral auto number) {
    value = hash_mix(value, static_cast<std::uint64_t>(number));
  }
  void add(double number) { add(std::bit_cast<std::uint64_t>(number)); }
  void add(std::string_view text) { value = hash_text(value, text); }
  void add(Time time) { add(time.count()); }
  void add(Bandwidth rate) { add(rate.bytes_per_second); }
  void add(Frequency rate) { add(rate.per_second); }
  void add(FlopRate rate) { add(rate.per_second); }
  void add(Fraction fraction) { add(fraction.value); }
  void add(Ratio ratio) { add(ratio.value); }
  void add(const PcieDevice& device) {
    add_each(device.name, device.socket, device.pcie, device.root, device.is_down,
             device.has_gpudirect, device.port_rate);
  }
  template <class First, class Second>
  void add(const std::pair<First, Second>& pair) {
    add_each(pair.first, pair.second);
  }
  template <std::ranges::sized_range Range>
    requires(!std::convertible_to<Range, std::string_view>)
  void add(const Range& range) {
    add(range.size());
    for (const auto& item : range) add(item);
  }
  void add_each(const auto&... items) { (add(items), ...); }

  std::uint64_t value = 0;
};

std::uint64_t hash_of_file(const std::string& path) {
  Hasher hasher;
  std::ifstream file(path, std::ios::binary);
  for (std::string block(std::size_t{1} << 16, '\0'); file;) {
    block.resize(static_cast<std::size_t>(file.read(block.data(), std::ssize(block)).gcount()));
    hasher.add(std::hash<std::string>()(block));
  }
  if (!file.eof()) throw InputError("cannot read {}.", printable(path));
  return hasher.value;
}

}  // namespace

const std::string& build_id() {
  static const std::string id = read_build_id();
  return id;
}

std::uint64_t fingerprint_of(const Cluster& cluster) {
  const System& system = cluster.system();
  Hasher hasher;
  for (const AnyParam& param : all_params()) {
    // A file is hashed by its contents and not its path, so that a study's folder can be moved.
    if (!std::holds_alternative<const Param<FileName>*>(param))
      std::visit([&](const auto* typed) { hasher.add(system.get(*typed)); }, param);
    // Where a key was set matters too: an import can override a key that was set before it.
    const System::Entry* entry = system.find(key_of(param));
    hasher.add_each(entry != nullptr ? entry->layer : 0, entry != nullptr && entry->from_preset);
  }
  // With node.import=this_machine, no key or file describes the node.
  const Node& node = cluster.node();
  hasher.add_each(node.sockets, node.pcie, node.gpus, node.adapters, node.gpu_to_switch,
                  node.gpu_to_socket, node.gpu_to_gpu);
  return hasher.value;
}

std::uint64_t FileHashes::of_inputs(const std::function<void()>& read) {
  Hasher hasher;
  for (const std::string& path : inputs_of(read)) {
    if (!known_.contains(path)) known_[path] = hash_of_file(path);
    hasher.add(known_[path]);
  }
  return hasher.value;
}

}  // namespace collsim::studies
