#include <algorithm>
#include <map>
#include <set>

#include "algorithms/check/check.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/formats/msccl.hpp"
#include "models/base/input_file.hpp"
#include "models/base/xml_document.hpp"

namespace collsim::msccl {
namespace {

constexpr int max_chunks = 1 << 20;
constexpr int max_blocks = 1024;

class ProgramReader {
 public:
  explicit ProgramReader(const std::string& path)
      : document_(read_text_file(path, Bytes{64} << 20), printable(path)) {}

  Program read() {
    const pugi::xml_node algo = document_.root("algo");
    program_.file = document_.file_name();
    program_.name = algo.attribute("name").value();
    program_.operation =
        std::array{Operation::allreduce, Operation::allgather, Operation::alltoall,
                   Operation::reduce_scatter, Operation::reduce_scatter}
            .at(choice(algo, "coll",
                       {"allreduce", "allgather", "alltoall", "reducescatter", "reduce_scatter"}));
    channels_ = number(algo, "nchannels", 1, max_blocks);
    program_.protocol = static_cast<Protocol>(choice(algo, "proto", protocol_names()));
    const int ranks = number(algo, "ngpus", 1, checking::max_checked_ranks);
    program_.chunks = number(algo, "nchunksperloop", 1, max_chunks);
    if (traits_of(program_.operation).blocked && program_.chunks % ranks != 0)
      throw InputError("{} is {}, which {} GPUs cannot share evenly.",
                       document_.cite(algo, "nchunksperloop"), program_.chunks, ranks);
    program_.in_place = flag(algo, "inplace", false);
    program_.out_of_place = flag(algo, "outofplace", !program_.in_place);
    if (!program_.in_place && !program_.out_of_place)
      throw InputError("{}: the program is neither inplace nor outofplace.", document_.cite(algo));

    const std::vector<pugi::xml_node> gpus = in_order(algo, "gpu", "id", ranks);
    if (std::cmp_not_equal(gpus.size(), ranks))
      throw InputError("{} is {}, but the file has {}.", document_.cite(algo, "ngpus"), ranks,
                       counted(gpus.size(), "gpu"));
    program_.gpus.resize(gpus.size());
    for (int rank = 0; rank < ranks; ++rank) read_gpu(gpus[static_cast<std::size_t>(rank)], rank);
    return std::move(program_);
  }

 private:
  [[nodiscard]] int number(pugi::xml_node element, const char* name, int least, int most) const {
    const std::string_view text = document_.required(element, name);
    return static_cast<int>(
        reading(document_.cite(element, name), [&] { return parse_integer(text, least, most); }));
  }
  [[nodiscard]] bool flag(pugi::xml_node element, const char* name, bool default_value) const {
    return element.attribute(name).empty() ? default_value : number(element, name, 0, 1) == 1;
  }
  [[nodiscard]] std::size_t choice(pugi::xml_node element, const char* name,
                                   const Names& names) const {
    const std::string_view text = document_.required(element, name);
    return reading(document_.cite(element, name),
                   [&] { return parse_name(text, names, "one that collsim runs"); });
  }

  // The child elements, sorted by the attribute `key`, which must count from 0 with no gaps.
  [[nodiscard]] std::vector<pugi::xml_node> in_order(pugi::xml_node parent, std::string_view name,
                                                     const char* key, int most) const {
    std::map<int, pugi::xml_node> numbered;
    for (const pugi::xml_node child : parent.children()) {
      if (child.type() != pugi::node_element) continue;
      if (child.name() != name)
        throw InputError("{}: expected <{}>, not {}.", document_.cite(child), name,
                         in_quotes(child.name()));
      if (!numbered.emplace(number(child, key, 0, most - 1), child).second)
        throw InputError("{} is that of an earlier <{}>.", document_.cite(child, key), name);
    }
    std::vector<pugi::xml_node> children;
    for (const auto& [index, child] : numbered) {
      if (std::cmp_not_equal(index, children.size()))
        throw InputError("{} is {}, but no <{}> has {}.", document_.cite(child, key), index, name,
                         children.size());
      children.push_back(child);
    }
    return children;
  }

  void read_gpu(pugi::xml_node element, int rank) {
    Gpu& gpu = program_.gpus[static_cast<std::size_t>(rank)];
    declared_ = {number(element, "i_chunks", 0, max_chunks),
                 number(element, "o_chunks", 0, max_chunks)};
    gpu.scratch_chunks = number(element, "s_chunks", 0, max_chunks);
    std::vector<std::vector<pugi::xml_node>> steps;
    std::set<std::tuple<bool, int, int>> connections;
    for (const pugi::xml_node tb : in_order(element, "tb", "id", max_blocks)) {
      ThreadBlock block{number(tb, "send", -1, program_.ranks() - 1),
                        number(tb, "recv", -1, program_.ranks() - 1),
                        number(tb, "chan", 0, channels_ - 1),
                        {}};
      for (const auto& [name, peer] :
           {std::pair("send", block.to), std::pair("recv", block.from)}) {
        if (peer == rank) throw InputError("{} is the GPU itself.", document_.cite(tb, name));
        if (peer >= 0 &&
            !connections.emplace(std::string_view(name) == "send", peer, block.channel).second)
          throw InputError("{} is {}, as in another <tb> on channel {}.", document_.cite(tb, name),
                           peer, block.channel);
      }
      for (const pugi::xml_node step : steps.emplace_back(in_order(tb, "step", "s", max_chunks)))
        block.steps.push_back(read_step(step, block, gpu));
      gpu.blocks.push_back(std::move(block));
    }
    link_dependencies(steps, gpu);
  }

  [[nodiscard]] Step read_step(pugi::xml_node element, const ThreadBlock& block, Gpu& gpu) const {
    const Names types{"nop", "s", "r", "rcs", "rrc", "rrs", "rrcs", "cpy", "re"};
    const std::string_view type = types[choice(element, "type", types)];
    Step step;
    step.line = static_cast<std::uint32_t>(document_.line_of(element));
    if (type == "nop") return step;
    step.adds = type == "re";
    step.receives = type.starts_with('r') && !step.adds;
    step.reads = type != "r" && type != "rcs";
    step.sends = type.ends_with('s');
    step.stores = type != "s" && type != "rrs";
    if ((step.sends && block.to < 0) || (step.receives && block.from < 0))
      throw InputError("{} is {}, but its <tb> has no peer for that.",
                       document_.cite(element, "type"), type);
    step.chunks = number(element, "cnt", 1, max_chunks);
    if (step.reads) step.source = read_place(element, "srcbuf", "srcoff", step.chunks, gpu);
    if (step.stores) step.target = read_place(element, "dstbuf", "dstoff", step.chunks, gpu);
    gpu.writes_input = gpu.writes_input || (step.stores && step.target.kind == Place::input);
    return step;
  }

  [[nodiscard]] Place read_place(pugi::xml_node step, const char* buffer, const char* offset,
                                 int chunks, const Gpu& gpu) const {
    const Place place{static_cast<Place::Kind>(choice(step, buffer, {"i", "o", "s"})),
                      number(step, offset, 0, max_chunks)};
    const bool is_one_block =
        program_.operation ==
        (place.kind == Place::input ? Operation::allgather : Operation::reduce_scatter);
    int size = place.kind == Place::scratch
                   ? gpu.scratch_chunks
                   : program_.chunks / (is_one_block ? program_.ranks() : 1);
    if (place.kind != Place::scratch && declared_.at(place.kind) > 0)
      size = std::min(size, declared_.at(place.kind));
    if (place.first + chunks > size) {
      throw InputError("{} is {} and cnt is {}, but that buffer has {}.",
                       document_.cite(step, offset), place.first, chunks,
                       counted(static_cast<std::size_t>(size), "chunk"));
    }
    return place;
  }

  void link_dependencies(const std::vector<std::vector<pugi::xml_node>>& steps, Gpu& gpu) const {
    std::uint64_t dependencies = 0;
    for (std::size_t block = 0; block < steps.size(); ++block) {
      for (std::size_t index = 0; index < steps[block].size(); ++index) {
        const pugi::xml_node element = steps[block][index];
        const int named = number(element, "depid", -1, static_cast<int>(steps.size()) - 1);
        if (named < 0) continue;
        const auto other = static_cast<std::size_t>(named);
        const auto awaited = static_cast<std::size_t>(
            number(element, "deps", 0, static_cast<int>(steps[other].size()) - 1));
        if (!flag(steps[other][awaited], "hasdep", false)) {
          throw InputError(
              "{}: the step waits for the one on line {}, which lacks hasdep=\"1\" and so would "
              "never say that it is done.",
              document_.cite(element), document_.line_of(steps[other][awaited]));
        }
        gpu.blocks[other].steps[awaited].frees.push_back(dependencies);
        gpu.blocks[block].steps[index].waits_for = dependencies++;
      }
    }
  }

  XmlDocument document_;
  Program program_;
  int channels_ = 1;
  std::array<int, 2> declared_{};  // i_chunks and o_chunks of the current GPU; 0 if in place
};

}  // namespace

Program read_program(const std::string& path) { return ProgramReader(path).read(); }

}  // namespace collsim::msccl
