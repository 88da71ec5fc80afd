#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/key_reads.hpp"
#include "models/base/text.hpp"
#include "models/system/param.hpp"

namespace collsim {

using Warnings = std::vector<std::string>;

// The keys of a system file, after `extends` and `--set`. Every value in it is valid.
class System {
 public:
  struct Entry {
    std::string text;
    std::string source;  // "cluster.yaml:14" or "--set"
    int layer = 0;       // counts from 1; a file is one above the file that it extends
    bool from_preset = false;
    std::string origin{};  // from a comment beside it, such as "# measured: ..."
  };

  // The source of an override. As a `cause` below, it counts as later than every file.
  static constexpr std::string_view command_line = "--set";

  // As the user named it.
  std::string name;
  std::string description;

  // Throws an InputError if the key is unknown or the value is bad.
  void set(std::string_view key, Entry entry);

  template <class T>
  [[nodiscard]] T get(const Param<T>& param) const {
    return tracked(param)();
  }
  // For a value that is stored and may never be used: the key counts as read only on use.
  template <class T>
  [[nodiscard]] Tracked<T> tracked(const Param<T>& param) const {
    const Entry* entry = find(param.key);
    if (entry == nullptr) return {parse(param, param.default_value), nullptr, 0};
    if (reads_ == nullptr || entry->source != command_line)
      return {parse(param, entry->text), nullptr, 0};
    return {parse(param, entry->text), reads_, index_of(param.key)};
  }

  // Starts recording which --set overrides are read, by any copy and in any forked worker. Keys
  // from files are not tracked, since a system file serves many kinds of job.
  void track_reads();
  [[nodiscard]] DeferredReads deferred_reads() const { return DeferredReads(reads_); }
  // Warns of each override that has not been read, and that `warnings` does not name yet.
  void warn_unread(Warnings& warnings) const;

  // Null if the key has its default value. The defaults of fabric.technology count as a preset's
  // values, and overrule those of the presets before the layer that chose the technology.
  [[nodiscard]] const Entry* find(std::string_view key) const;
  // The start of a message about a key, such as "cluster.yaml:14: fabric.routing".
  [[nodiscard]] std::string cite(std::string_view key) const;
  // True if the user set `key` in the same layer as `other` or a later one, and so meant both to
  // apply.
  [[nodiscard]] bool set_since(std::string_view key, std::string_view other) const;
  // Warns of each key, or key in one of these groups, that the user set since `cause`. `reason`
  // follows "has no effect, as".
  void warn_unused(const Names& keys, std::string_view cause, std::string_view reason,
                   Warnings& warnings) const;

 private:
  static std::size_t index_of(std::string_view key);
  void choose_technology(const Entry& choice);

  std::shared_ptr<KeyReads> reads_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::map<std::string_view, Entry, std::less<>> technology_entries_;
};

// True if one of the parameters has other than its default value.
bool is_any_set(const System& system, std::initializer_list<AnyParam> params);
// Null if there is no such parameter.
const AnyParam* find_param(std::string_view key);
// True if `key` is `group`, or lies under it.
bool is_within(std::string_view key, std::string_view group);
// True for "fabric" and "fabric.link".
bool is_key_group(std::string_view key);
[[noreturn]] void throw_unknown_key(std::string_view key, std::string_view source);

}  // namespace collsim
