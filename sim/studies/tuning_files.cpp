// From choices to the libraries' rules.
#include "sim/studies/tuning.hpp"

namespace collsim::studies {
namespace {

// Algorithm, protocol and channels. The example plug-in would take -1 channels for one.
std::string nccl_fields(const Candidate& candidate) {
  static const std::map<std::string_view, std::string_view> spellings{
      {"collnetdirect", "collnet_direct"},
      {"collnetchain", "collnet_chain"},
      {"nvlstree", "nvls_tree"}};
  std::string protocol = "simple";
  std::string channels = "16";
  for (const Settings::Value& value : candidate.variant.settings.values()) {
    if (value.name == "protocol") protocol = value.text;
    if (value.name == "channels") channels = std::to_string(value.number);
  }
  const auto spelling = spellings.find(candidate.nccl_algorithm);
  return fmt::format("{},{},{}",
                     spelling == spellings.end() ? candidate.nccl_algorithm : spelling->second,
                     protocol, channels);
}

std::string_view nccl_name_of(Operation operation) {
  if (operation == Operation::bcast) return "broadcast";
  return operation == Operation::reduce_scatter ? "reducescatter" : name_of(operation);
}

}  // namespace

bool starts_scale(const std::vector<Tuned>& choices, std::size_t index) {
  const auto scale_of = [&](std::size_t at) {
    return std::pair(choices[at].usual.job.operation, choices[at].usual.job.ranks());
  };
  return index == 0 || scale_of(index) != scale_of(index - 1);
}

// For every operation that can be tuned, Open MPI compares the largest buffer of one rank.
TunedRules open_mpi_rules(const std::vector<Tuned>& choices) {
  TunedRules rules;
  const auto fields = [](const TunedChoice& choice) {
    return std::tie(choice.algorithm, choice.fanout, choice.segment);
  };
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const Job& job = choices[index].usual.job;
    std::vector<TunedRules::Block>& blocks = rules.blocks[job.operation];
    if (starts_scale(choices, index)) {
      if (!blocks.empty()) blocks.back().most_ranks = job.ranks() - 1;
      blocks.push_back(
          {.least_ranks = job.ranks(), .rules = {{.choice = choices[index].best.rule}}});
    } else if (fields(choices[index].best.rule) != fields(blocks.back().rules.back().choice)) {
      blocks.back().rules.back().most_bytes = job.bytes() - 1;
      blocks.back().rules.push_back(
          {.least_bytes = job.bytes(), .choice = choices[index].best.rule});
    }
  }
  return rules;
}

std::string nccl_tuner_file(const std::vector<Tuned>& choices, std::string_view comment) {
  constexpr std::size_t longest_comment = 200;  // as a line must be under 256 bytes
  std::string text = fmt::format(
      "# {}\n# collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks\n",
      comment.substr(0, longest_comment));
  Bytes from = 0;
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const bool is_last = index + 1 == choices.size() || starts_scale(choices, index + 1);
    const std::string fields = nccl_fields(choices[index].best);
    if (!is_last && fields == nccl_fields(choices[index + 1].best)) continue;
    const Job& job = choices[index].usual.job;
    const Bytes to = is_last ? INT64_MAX : choices[index + 1].usual.job.bytes() - 1;
    text += fmt::format("{},{},{},{},{},{}\n", nccl_name_of(job.operation), from, to, fields,
                        job.nodes, job.ranks());
    from = is_last ? 0 : to + 1;
  }
  return text;
}

}  // namespace collsim::studies
