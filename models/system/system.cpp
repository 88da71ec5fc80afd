#include "models/system/system.hpp"

#include <algorithm>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/fabric/params.hpp"
#include "models/system/technology.hpp"

namespace collsim {
namespace {

Names keys_under(std::string_view group) {
  Names keys;
  for (const AnyParam& param : all_params()) {
    const std::string_view key = key_of(param);
    if (key != group && is_within(key, group)) keys.push_back(key);
  }
  return keys;
}

std::string_view last_part(std::string_view key) { return key.substr(key.rfind('.') + 1); }

// A key at the wrong depth is a likelier slip than a long misspelling.
std::string_view likeliest_key(std::string_view wrong) {
  Names keys{"extends", "description", "schema"};
  for (const AnyParam& param : all_params()) {
    const std::string_view key = key_of(param);
    keys.push_back(key);
    for (auto dot = key.find('.'); dot != std::string_view::npos; dot = key.find('.', dot + 1)) {
      keys.push_back(key.substr(0, dot));
    }
  }
  Names namesakes = keys;
  std::erase_if(namesakes,
                [&](std::string_view key) { return last_part(key) != last_part(wrong); });
  return nearest(wrong, namesakes.empty() ? keys : namesakes);
}

}  // namespace

const AnyParam* find_param(std::string_view key) {
  const auto found = std::ranges::find(all_params(), key, key_of);
  return found == all_params().end() ? nullptr : &*found;
}

bool is_any_set(const System& system, std::initializer_list<AnyParam> params) {
  return std::ranges::any_of(params, [&](const AnyParam& param) {
    const System::Entry* entry = system.find(key_of(param));
    return entry != nullptr &&
           entry->text != std::visit([](const auto* each) { return each->default_value; }, param);
  });
}

bool is_within(std::string_view key, std::string_view group) {
  return key == group || (key.starts_with(group) && key[group.size()] == '.');
}

bool is_key_group(std::string_view key) { return !keys_under(key).empty(); }

void throw_unknown_key(std::string_view key, std::string_view source) {
  if (is_key_group(key)) {
    throw InputError("{}: {} is a group of keys, and takes no value itself.\n  It holds {}.",
                     source, key, join(keys_under(key)));
  }
  const std::string_view likeliest = likeliest_key(key);
  if (likeliest == key) throw InputError("{}: {} can be given only in a system file.", source, key);
  std::string advice = last_part(likeliest) == last_part(key)
                           ? fmt::format("Did you mean {}? ", in_quotes(likeliest))
                           : did_you_mean(key, {likeliest});
  if (std::ranges::count(Names{"oversubscription", "ports"}, last_part(key)) > 0)
    advice = "A switch's ports are fabric.radix, and a leaf's oversubscription is fabric.taper. ";
  throw InputError("{}: {} is an unknown key.\n  {}`collsim list parameters` shows them all.",
                   source, in_quotes(key), advice);
}

void System::set(std::string_view key, Entry entry) {
  const AnyParam* param = find_param(key);
  if (param == nullptr) throw_unknown_key(key, entry.source);
  if (trim(entry.text).empty()) throw InputError("{}: {} has no value.", entry.source, key);
  reading(fmt::format("{}: {}", entry.source, key),
          [&] { std::visit([&](const auto* typed) { parse(*typed, entry.text); }, *param); });
  if (key == param::technology.key) choose_technology(entry);
  entries_.insert_or_assign(std::string(key), std::move(entry));
}

void System::choose_technology(const Entry& choice) {
  const Choice chosen = parse(param::technology, choice.text);
  const Entry* earlier = find(param::technology.key);
  if (earlier != nullptr && parse(param::technology, earlier->text) == chosen) return;
  technology_entries_.clear();
  for (const auto& [key, value, origin] : technology_named(chosen).defaults) {
    technology_entries_[key] = {std::string(value), fmt::format("technology {}", chosen),
                                choice.layer, true, std::string(origin)};
  }
}

const System::Entry* System::find(std::string_view key) const {
  const auto found = entries_.find(key);
  const Entry* entry = found == entries_.end() ? nullptr : &found->second;
  const auto usual = technology_entries_.find(key);
  if (usual == technology_entries_.end()) return entry;
  const bool is_overruled =
      entry == nullptr || (entry->from_preset && entry->layer < usual->second.layer);
  return is_overruled ? &usual->second : entry;
}

std::size_t System::index_of(std::string_view key) {
  return static_cast<std::size_t>(find_param(key) - all_params().data());
}

void System::track_reads() { reads_ = std::make_shared<KeyReads>(all_params().size()); }

void System::warn_unread(Warnings& warnings) const {
  if (reads_ == nullptr) return;
  for (const auto& [key, entry] : entries_) {
    if (!reads_->was_read(index_of(key)))
      warn_unused({key}, command_line, "nothing in this run reads it", warnings);
  }
}

std::string System::cite(std::string_view key) const {
  const Entry* entry = find(key);
  return fmt::format("{}: {}", entry != nullptr ? entry->source : printable(name), key);
}

bool System::set_since(std::string_view key, std::string_view other) const {
  const Entry* entry = find(key);
  if (other == command_line) return entry != nullptr && entry->source == command_line;
  const Entry* earlier = find(other);
  return entry != nullptr && !entry->from_preset &&
         (earlier == nullptr || entry->layer >= earlier->layer);
}

void System::warn_unused(const Names& keys, std::string_view cause, std::string_view reason,
                         Warnings& warnings) const {
  for (const AnyParam& param : all_params()) {
    const std::string_view key = key_of(param);
    if (key == cause || !set_since(key, cause) ||
        std::ranges::none_of(keys, [&](std::string_view group) { return is_within(key, group); })) {
      continue;
    }
    // Warn only once per key.
    const std::string start = cite(key) + " has no effect";
    if (std::ranges::none_of(warnings,
                             [&](const std::string& each) { return each.starts_with(start); }))
      warnings.push_back(fmt::format("{}, as {}.", start, reason));
  }
}

}  // namespace collsim
