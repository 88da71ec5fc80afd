#include "sim/plan/algorithm_rules.hpp"

#include <algorithm>

#include "sim/plan/request_text.hpp"

namespace collsim::plan {
namespace {

bool is_program(std::string_view text) {
  return lowercase(text).ends_with(".xml") || SelectionTable::is_at(std::string(text));
}

AlgorithmRequest with_program(AlgorithmRequest request, const std::vector<std::string>& texts) {
  if (std::ranges::count_if(texts, is_program) > 1)
    throw InputError("--algorithm takes at most one file.");
  if (const auto file = std::ranges::find_if(texts, is_program); file != texts.end())
    request.name = SelectionTable::is_at(*file) ? *file : file->substr(file->find('=') + 1);
  return request;
}

}  // namespace

AlgorithmRules::AlgorithmRules(AlgorithmRequest request, const std::vector<std::string>& texts,
                               std::optional<Library> library)
    : request_(with_program(std::move(request), texts)), library_(std::move(library)) {
  catalogue_.verify_program();
  for (const std::string& text : texts) add(text);
}

void AlgorithmRules::set(Operation operation, const std::string& algorithm, std::string_view name,
                         std::string flag) {
  const std::string wanted = catalogue_.respelled(algorithm, library_);
  if (!is_known(operation, wanted))
    reading(name, [&] { return catalogue_.registry.find(operation, wanted); });
  rules_[operation] = {wanted, std::move(flag)};
}

bool AlgorithmRules::is_known(Operation operation, std::string_view wanted) const {
  if (lowercase(wanted.substr(0, wanted.find(':'))) == "all")
    throw InputError("each collective of a workload runs one algorithm, so not \"all\".");
  return catalogue_.knows(operation, wanted, library_);
}

// A rule such as "bcast=ring" overrides a bare algorithm name, in whichever order the two come.
void AlgorithmRules::add(const std::string& text) {
  const std::string flag = "--algorithm " + text;
  if (is_program(text)) {
    if (catalogue_.program != nullptr)
      rules_[catalogue_.program->operation] = {catalogue_.wanted, flag};
    return;
  }
  if (const std::size_t equals = text.find('='); equals < text.find(':')) {
    const auto operation =
        parse_choice<Operation>("--algorithm: the operation", text.substr(0, equals),
                                operation_names(), "one that collsim has");
    set(operation, text.substr(equals + 1), "--algorithm", flag);
    return;
  }
  if (lowercase(text) == "auto") return;
  const std::string wanted = catalogue_.respelled(text, library_);
  bool is_of_any = false;
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    const auto operation = static_cast<Operation>(index);
    if (!is_known(operation, wanted)) continue;
    rules_.try_emplace(operation, Rule{wanted, flag});
    is_of_any = true;
  }
  if (!is_of_any)
    throw InputError(
        "--algorithm is {}, which no operation has.\n  `collsim list algorithms` shows them.",
        in_quotes(text));
}

std::string AlgorithmRules::wanted_for(Operation operation) const {
  return rules_.contains(operation) ? rules_.at(operation).wanted : "auto";
}

}  // namespace collsim::plan
