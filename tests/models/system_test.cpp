#include "models/fabric/params.hpp"
#include "models/machine/adapter_params.hpp"
#include "models/machine/cluster.hpp"
#include "models/machine/params.hpp"
#include "models/system/presets.hpp"
#include "models/system/system_file.hpp"
#include "tests/support/support.hpp"

namespace collsim::test {
namespace {

class SystemFile : public testing::Test {
 protected:
  System load(const std::string& yaml, const Words& overrides = {}) {
    return load_system(dir_.write("my.yaml", yaml), overrides);
  }
  std::string refuse(const std::string& yaml, const Words& overrides = {}) {
    return refusal([&] { load(yaml, overrides); });
  }
  TempDir dir_;
};

TEST(Presets, LoadWithoutWarnings) {
  ASSERT_GE(presets().size(), 5U);
  for (const Preset& preset : presets()) {
    const Cluster cluster(load_system(std::string(preset.name)));
    EXPECT_THAT(cluster.warnings(), testing::IsEmpty()) << preset.name;
    EXPECT_NE(cluster.system().description, "") << preset.name;
  }
}

TEST(Parameters, HaveValidDefaultsAndFiguresHaveOrigins) {
  for (const AnyParam& any : all_params()) {
    std::visit(
        []<class T>(const Param<T>* param) {
          EXPECT_NO_THROW(parse(*param, param->default_value)) << param->key;
          constexpr bool is_shape =
              std::is_same_v<T, int> || std::is_same_v<T, bool> || std::is_convertible_v<T, Choice>;
          EXPECT_TRUE(is_shape || !param->origin.empty()) << param->key;
        },
        any);
  }
}

TEST_F(SystemFile, OverridesWhatItExtendsAndSetOverridesAll) {
  dir_.write("site/base.yaml",
             "extends: ideal\nnodes: 5\nfabric: {import: dump.txt, link: {latency: 3us}}\n");
  const System system =
      load("extends: site/base.yaml\nnodes: 6\nnic.mtu: 1KiB\n", {"nic.mtu = 2KiB"});
  EXPECT_EQ(system.get(param::nodes), 6);
  EXPECT_EQ(system.get(param::mtu), 2048U);
  EXPECT_EQ(system.get(param::link_latency), std::chrono::microseconds(3));
  EXPECT_EQ(system.get(param::link_bandwidth).bytes_per_second, 12.5e9);
  EXPECT_EQ(system.get(param::fabric_import), dir_.path() / "site/dump.txt");
}

TEST_F(SystemFile, ReadsTheSameAsEditorsSaveIt) {
  for (const char* yaml : {"\xef\xbb\xbfnodes: 7\r\nfabric:\r\n  topology: star\r\n",
                           "---\nnodes: '7'  # seven\n...\n", "schema: 1\nfabric:\nnodes: 7\n---\n",
                           "{\"nodes\": 7}"}) {
    EXPECT_EQ(load(yaml).get(param::nodes), 7) << yaml;
  }
}

TEST_F(SystemFile, FollowsAliasesOfValuesAndMaps) {
  const System system =
      load("fabric:\n  link: &link {latency: &time 3us}\n  switch_latency: *time\nnic: *link\n");
  EXPECT_EQ(system.get(param::switch_latency), std::chrono::microseconds(3));
  EXPECT_EQ(system.get(param::nic_latency), std::chrono::microseconds(3));
}

TEST_F(SystemFile, NamesFileLineAndCause) {
  EXPECT_THAT(refuse("nodes: 2\nfabric:\n  link:\n    bandwidth: 400\n"),
              says({"my.yaml:4: fabric.link.bandwidth", "no unit"}));
  EXPECT_THAT(refuse("fabric:\n  link: {bandwith: 1GB/s}\n"),
              says({"my.yaml:2:", "mean \"fabric.link.bandwidth\""}));
  EXPECT_THAT(refuse("fabric:\n  bandwidth: 1GB/s\n"), says({"mean \"fabric.link.bandwidth\""}));
  EXPECT_THAT(refuse("fabrik:\n  topology: star\n"), says({"my.yaml:1:", "mean \"fabric\""}));
  EXPECT_THAT(refuse("fabric: {topology: fat_tre}\n"), says({"mean \"fat_tree\""}));
  EXPECT_THAT(refuse("\nextends: dgx-h10\n"), says({"my.yaml:2:", "mean \"dgx-h100\""}));
  EXPECT_THAT(refuse("extends: gone.yaml\n"), says({"my.yaml:1:", "gone.yaml", "No such file"}));
  EXPECT_THAT(refuse("nodes: 1\nnodes: 2\n"), says({"my.yaml:2:", "twice"}));
  EXPECT_THAT(refuse("nodes:\n"), says({"my.yaml:1:", "no value"}));
  EXPECT_THAT(refuse("nodes: [1, 2]\n"), says({"not a list"}));
  EXPECT_THAT(refuse("fabric: star\n"), says({"group of keys"}));
  EXPECT_THAT(refuse("nodes: 1\n---\nnodes: 2\n"), says({"my.yaml:2:", "first YAML document"}));
  EXPECT_THAT(refuse("{nodes: 1},"), says({"my.yaml:1:"}));
  EXPECT_THAT(refuse("fabric:\n\ttopology: star\n"), says({"my.yaml:2:", "tabs"}));
  EXPECT_THAT(refuse("schema: 2\nnew_key: 1\n"), says({"reads schema 1"}));
  EXPECT_THAT(refuse("# nothing\n"), says({"no keys"}));
  EXPECT_THAT(refuse("nodes: 1\n", {"nic.latency=5"}), says({"--set: nic.latency", "no unit"}));
  EXPECT_THAT(refuse("nodes: 1\n", {"nodes"}), says({"no \"=\""}));
}

TEST_F(SystemFile, RefusesALoop) {
  dir_.write("b.yaml", "nodes: 1\nextends: ./my.yaml\n");
  EXPECT_THAT(refuse("extends: b.yaml\n"), says({"b.yaml:2: extends makes a loop"}));
}

TEST_F(SystemFile, RefusesOversizedInput) {
  EXPECT_THAT(refuse(std::string(2'000'000, '#')), says({"limit of 1 MiB"}));
  EXPECT_THAT(refuse("nodes: " + std::string(100'000, '[')), says({"my.yaml:1:"}));
  EXPECT_THAT(refuse("fabric: &a {link: *a}\n"), says({"the alias is inside what it names"}));
}

TEST_F(SystemFile, NamesAKeyThatHasNoEffect) {
  EXPECT_THAT(Cluster(load("extends: ideal\nfabric: {uplinks_per_leaf: 4}\n")).warnings(),
              testing::ElementsAre(says({"my.yaml:2: fabric.uplinks_per_leaf has no effect"})));
  EXPECT_THAT(Cluster(load("extends: hdr-cpu\nfabric: {topology: star}\n")).warnings(),
              testing::IsEmpty());
}

}  // namespace
}  // namespace collsim::test
