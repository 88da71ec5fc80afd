#include "models/base/names.hpp"

#include <algorithm>
#include <map>

#include "models/base/errors.hpp"

namespace collsim {
namespace {

std::string normalized_name(std::string_view name) {
  // As MPI, NCCL and PyTorch spell them.
  static const std::map<std::string_view, std::string_view> synonyms{
      {"broadcast", "bcast"}, {"product", "prod"},      {"ompi", "openmpi"},
      {"int8", "i8"},         {"uint8", "u8"},          {"int32", "i32"},
      {"uint32", "u32"},      {"int64", "i64"},         {"uint64", "u64"},
      {"half", "f16"},        {"fp16", "f16"},          {"float16", "f16"},
      {"bfloat16", "bf16"},   {"float", "f32"},         {"fp32", "f32"},
      {"float32", "f32"},     {"double", "f64"},        {"fp64", "f64"},
      {"float64", "f64"},     {"fp8", "f8e4m3"},        {"f8", "f8e4m3"},
      {"fp8e4m3", "f8e4m3"},  {"float8e4m3", "f8e4m3"}, {"float8e4m3fn", "f8e4m3"},
      {"fp8e5m2", "f8e5m2"},  {"float8e5m2", "f8e5m2"}};
  std::string letters = lowercase(trim(name));
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-'; });
  const auto synonym = synonyms.find(letters);
  return synonym == synonyms.end() ? letters : std::string(synonym->second);
}

}  // namespace

std::optional<std::size_t> find_name(std::string_view name, const Names& known) {
  auto found = std::ranges::find(known, lowercase(trim(name)));
  if (found == known.end())
    found = std::ranges::find(known, normalized_name(name), normalized_name);
  if (found == known.end()) return std::nullopt;
  return static_cast<std::size_t>(found - known.begin());
}

std::size_t parse_keyword(std::string_view word, const Names& known, std::string_view kind) {
  const std::size_t index = parse_name(word, known, kind);
  if (lowercase(trim(word)) != known[index])
    throw InputError("is {}, which this format spells {}.", in_quotes(word), known[index]);
  return index;
}

}  // namespace collsim
