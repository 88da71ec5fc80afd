// Laws that any machine obeys, held on jobs drawn from fixed seeds. COLLSIM_LAW_SEEDS draws more.
#include <random>

#include "algorithms/formats/library_settings.hpp"
#include "algorithms/libraries/library.hpp"
#include "models/system/presets.hpp"
#include "sim/plan/selector.hpp"
#include "sim/point/summary.hpp"
#include "sim/studies/explanation.hpp"
#include "tests/support/simulate.hpp"

namespace collsim::test {
namespace {

struct RandomJob {
  explicit RandomJob(std::uint64_t seed) : random(seed) {
    system = presets()[below(presets().size())].name;
    const int gpus = Rig(system, {}, {1, 1}).cluster.gpus();
    library = any_of<std::string>({"", "openmpi", "mpich", "mvapich"});
    if (gpus > 0 && below(2) == 0) library = "nccl";
    using enum Operation;
    operation = any_of({allreduce, allreduce, allgather, reduce_scatter, alltoall, bcast, reduce,
                        gather, scatter});
    size = Bytes{256} << below(16);
    draw_placement(gpus > 0 ? gpus : 4);
    draw_fabric();
    shape.seed = seed;
  }

  std::size_t below(std::size_t count) { return random() % count; }
  template <class T>
  T any_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  // In blocks, cyclic, on shuffled nodes, or uneven.
  void draw_placement(int max_per_node) {
    const auto up_to = [&](int most) {
      return 1 + static_cast<int>(below(static_cast<std::size_t>(most)));
    };
    shape = {1 + up_to(5), up_to(max_per_node)};
    const std::size_t kind = below(4);
    cyclic = kind == 1;
    shape.is_shuffled = kind == 2;
    for (int node = 0; kind == 3 && node < shape.nodes; ++node) {
      const int ranks = node == 0 ? shape.ranks_per_node : up_to(shape.ranks_per_node);
      shape.hosts.insert(shape.hosts.end(), static_cast<std::size_t>(ranks), NodeId{node});
    }
  }

  // With each way to make it worse.
  void draw_fabric() {
    const auto topology = any_of<std::string>(
        {"fat_tree", "fat_tree", "fat_tree", "torus", "hypercube", "dragonfly", "dragonfly_plus"});
    keys = {"fabric.topology=" + topology,
            "fabric.hosts_per_leaf=2",
            "fabric.uplinks_per_leaf=4",
            "fabric.routing=auto",
            "fabric.levels=2",
            "fabric.spines=0",
            "fabric.leaves_per_pod=0",
            "fabric.uplinks_per_spine=0",
            "fabric.groups=0"};
    if (system == "gb200-nvl72") keys.emplace_back("node.nvlink.domain=2");
    const auto nodes = static_cast<std::size_t>(shape.nodes);
    const std::size_t node = below(nodes);
    const std::size_t rank = below(static_cast<std::size_t>(shape.ranks()));
    setbacks = {fmt::format("faults.slowed=node{}={}%", node, any_of({25, 50, 80})),
                fmt::format("faults.slow_ranks={}=50%", rank), "fabric.link.bandwidth=25Gb/s"};
    if (topology != "fat_tree" || nodes <= 2) return;
    keys.push_back("fabric.routing=" +
                   any_of<std::string>({"dmodk", "minhop", "ecmp", "adaptive"}));
    setbacks.push_back(fmt::format("faults.failed=leaf0--spine{}", below(4)));
    setbacks.push_back(fmt::format("faults.slowed=spine{}=25%", below(4)));
    setbacks.push_back(fmt::format("fabric.uplinks_per_leaf={}", 1 + below(2)));
  }

  [[nodiscard]] std::string describe() const {
    return fmt::format("seed {}: {} of {} on {} under \"{}\", {} ranks on {} nodes, {}", shape.seed,
                       name_of(operation), size, system, library, shape.ranks(), shape.nodes,
                       join({keys.begin(), keys.end()}));
  }

  std::mt19937_64 random;
  std::string system;
  std::string library;
  Operation operation{};
  Bytes size = 0;
  JobShape shape;
  bool cyclic = false;
  Words keys;
  Words setbacks;
};

// With the algorithm that the library or `auto` chooses, unless one is given.
sim::Point point_for(const RandomJob& drawn, const Rig& rig, Bytes size,
                     const Variant* given = nullptr) {
  const Layout layout = sim::layout_of(drawn.shape);
  Job job = placed_on({.operation = drawn.operation,
                       .memory = rig.cluster.gpus() > 0 ? Memory::gpu : Memory::host,
                       .offloads = sim::offloads_of(rig.cluster)},
                      layout);
  job.count = count_for(job, size);
  std::optional<Library> library;
  if (!drawn.library.empty()) {
    library = library_of(
        static_cast<Library::Name>(parse_name(drawn.library, library_names(), "a library")),
        rig.cluster.system());
  }
  const plan::Selector selector{&builtins(), library};
  const drivers::Selection selection =
      given != nullptr
          ? selector.selection_of(*given, job)
          : selector.select("auto", job, sim::summarize(rig.machine, job.memory, drawn.cyclic))
                .front();
  return selector.point_for(selection, rig.machine, drawn.cyclic, {}, {});
}

template <class Law>
void for_each_random_job(const Law& law) {
  const char* wanted = std::getenv("COLLSIM_LAW_SEEDS");
  const std::uint64_t seeds = wanted != nullptr ? std::stoull(wanted) : 120;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const RandomJob drawn(seed);
    SCOPED_TRACE(drawn.describe());
    law(drawn, Rig(drawn.system, drawn.keys, drawn.shape));
  }
}

TEST(Laws, NoSetbackSpeedsAJobUp) {
  for_each_random_job([](const RandomJob& drawn, const Rig& rig) {
    const sim::Point healthy = point_for(drawn, rig, drawn.size);
    const double before = sim::predict_in_process(healthy).seconds;
    for (const std::string& setback : drawn.setbacks) {
      const Rig worse(drawn.system, drawn.keys + Words{setback}, drawn.shape);
      // `auto` ranks by formulas, which can miss the best algorithm on one fabric and find it on a
      // thinner one. So there the law holds for the algorithm; a fault never changes the choice.
      const bool keeps_algorithm = drawn.library.empty() && setback.starts_with("fabric.");
      const sim::Point point =
          point_for(drawn, worse, drawn.size, keeps_algorithm ? &healthy.variant : nullptr);
      EXPECT_LE(before, 1.15 * sim::predict_in_process(point).seconds)
          << setback << ": " << healthy.variant.name() << ", then " << point.variant.name();
    }
  });
}

TEST(Laws, TimeNeverHalvesAsSizeDoubles) {
  for_each_random_job([](const RandomJob& drawn, const Rig& rig) {
    const Variant variant = point_for(drawn, rig, drawn.size).variant;
    double before = 0;
    for (Bytes size = std::max<Bytes>(drawn.size / 32, 256); size <= 2 * drawn.size; size *= 2) {
      const double seconds = sim::predict_in_process(point_for(drawn, rig, size, &variant)).seconds;
      EXPECT_GT(seconds, before / 2) << variant.name() << " at " << size;
      before = seconds;
    }
  });
}

TEST(Laws, NoRunBeatsItsLowerBound) {
  int bounded = 0;
  for_each_random_job([&](const RandomJob& drawn, const Rig& /*rig*/) {
    const Rig worse(drawn.system, drawn.keys + Words{drawn.setbacks.back()}, drawn.shape);
    sim::Point point = point_for(drawn, worse, drawn.size);
    const double bound = studies::lower_bound(point).value_or(0);
    bounded += bound > 0 ? 1 : 0;
    std::vector<Variant> variants = select(builtins(), "all", point.job,
                                           sim::summarize(worse.machine, point.job.memory, false));
    variants.push_back(point.variant);
    for (const Variant& variant : variants) {
      point = point_for(drawn, worse, drawn.size, &variant);
      EXPECT_GE(sim::predict_in_process(point).seconds, bound * (1 - 1e-6)) << variant.name();
    }
  });
  EXPECT_GT(bounded, 60);
}

}  // namespace
}  // namespace collsim::test
