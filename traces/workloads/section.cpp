#include "traces/workloads/section.hpp"

#include <algorithm>

#include "algorithms/core/layout.hpp"

namespace collsim::replay {
namespace {

auto parsed(const YamlKey& key, const auto& parse) {
  return reading(fmt::format("{}: {}", key.source, printable(key.key)),
                 [&] { return parse(key.text); });
}

}  // namespace

Section::Section(const std::vector<YamlKey>& keys, std::string prefix, const Names& known)
    : prefix_(std::move(prefix)) {
  for (const YamlKey& key : keys) {
    if (!key.key.starts_with(prefix_)) continue;
    const std::string name = key.key.substr(prefix_.size());
    if (std::ranges::count(known, name) == 0) {
      throw InputError("{}: {} is not a key here.\n  Did you mean \"{}\"? There are {}.",
                       key.source, in_quotes(name), nearest(name, known), join(known));
    }
    keys_.push_back(key);
  }
}

std::string Section::source() const { return keys_.front().source; }

const YamlKey* Section::find(std::string_view name) const {
  const auto found = std::ranges::find(keys_, prefix_ + std::string(name), &YamlKey::key);
  return found == keys_.end() ? nullptr : &*found;
}

const YamlKey& Section::required(std::string_view name) const {
  if (const YamlKey* key = find(name)) return *key;
  throw InputError("{}: {}{} is required.", source(), printable(prefix_), name);
}

std::int64_t Section::integer(std::string_view name, std::optional<std::int64_t> default_value,
                              std::int64_t least, std::int64_t most) const {
  if (default_value && find(name) == nullptr) return *default_value;
  return parsed(required(name),
                [&](std::string_view text) { return parse_integer(text, least, most); });
}

std::array<std::int64_t, 3> Section::triple(std::string_view name) const {
  return parsed(required(name), [](std::string_view text) {
    const Names items = split(text, text.find('x') == std::string_view::npos ? ',' : 'x');
    if (items.size() != 1 && items.size() != 3)
      throw InputError("is {}, but takes three numbers, or one for all three.", in_quotes(text));
    std::array<std::int64_t, 3> values{};
    for (std::size_t axis = 0; axis < values.size(); ++axis)
      values[axis] = parse_integer(items[axis % items.size()], 1, max_ranks_in_job);
    return values;
  });
}

std::size_t Section::choice(std::string_view name, const Names& choices,
                            std::size_t default_value) const {
  if (find(name) == nullptr) return default_value;
  return parsed(required(name), [&](std::string_view text) {
    return parse_name(text, choices, "one of its choices");
  });
}

bool Section::flag(std::string_view name, bool default_value) const {
  return choice(name, {"false", "true", "no", "yes", "off", "on"}, default_value ? 1 : 0) % 2 == 1;
}

Bytes Section::size(std::string_view name, Bytes default_value) const {
  if (find(name) == nullptr) return default_value;
  return parsed(required(name),
                [](std::string_view text) { return parse_size(text, BareNumber::is_bytes); });
}

std::optional<Time> Section::time(std::string_view name) const {
  if (find(name) == nullptr) return {};
  return parsed(required(name), parse_time);
}

double Section::fraction(std::string_view name) const {
  if (find(name) == nullptr) return 0;
  return parsed(required(name),
                [](std::string_view text) { return parse_fraction(text, 0).value; });
}

void Section::require(bool holds, std::string_view name, std::string_view but) const {
  if (holds) return;
  const YamlKey& key = required(name);
  throw InputError("{}: {} is {}, {}.", key.source, printable(key.key), printable(key.text), but);
}

void Section::require_within_limits(double ranks, double operations, double largest_bytes,
                                    ReadOptions& options) const {
  if (ranks > max_ranks_in_job)
    throw InputError("{}: {:.0f} ranks pass the limit of {}.", source(), ranks, max_ranks_in_job);
  options.operations += operations;
  if (options.operations > options.max_operations)
    throw InputError("{}: the workload's {:.2g} operations pass the limit of {:.0e}.", source(),
                     options.operations, options.max_operations);
  if (largest_bytes > static_cast<double>(largest_size))
    throw InputError("{}: a message of {:.2g} bytes passes the limit of {}.", source(),
                     largest_bytes, format_size(largest_size));
}

}  // namespace collsim::replay
