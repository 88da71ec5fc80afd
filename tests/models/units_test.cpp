#include "models/base/units.hpp"

#include "models/base/text.hpp"
#include "tests/support/support.hpp"

namespace collsim::test {
namespace {

TEST(Units, ReadRatesAsPeopleTypeThem) {
  for (const char* text :
       {"400Gb/s", "400 Gbps", "400Gbit/s", "50GB/s", "0.4Tb/s", "50000 MB/sec", "4e11b/s"}) {
    EXPECT_DOUBLE_EQ(parse_bandwidth(text).bytes_per_second, 50e9) << text;
  }
  EXPECT_DOUBLE_EQ(parse_bandwidth("1GiB/s").bytes_per_second, 1 << 30);
  EXPECT_TRUE(parse_bandwidth("unlimited").unlimited());
}

TEST(Units, RefuseRatesThatAreAmbiguousOrImpossible) {
  const auto refuse = [](const char* text) { return refusal([&] { parse_bandwidth(text); }); };
  EXPECT_THAT(refuse("400"), says({"has no unit", "400Gb/s", "400GB/s"}));
  EXPECT_THAT(refuse("25e9"), says({"25e9b/s", "25e9B/s"}));
  EXPECT_THAT(refuse("400gb/s"), says({"bits or bytes"}));
  EXPECT_THAT(refuse("0Gb/s"), says({"above zero"}));
  EXPECT_THAT(refuse("-1Gb/s"), says({"negative"}));
  EXPECT_THAT(refuse("12,5GB/s"), says({"comma"}));
  EXPECT_THAT(refuse("nanGb/s"), says({"number"}));
  EXPECT_THAT(refuse("250ns"), says({"not a data rate"}));
}

TEST(Units, ReadTimes) {
  for (const char* text : {"250ns", "0.25 us", "0.25\u00b5s", "250000ps", "2.5e-7s"}) {
    EXPECT_EQ(parse_time(text).count(), 250'000) << text;
  }
  EXPECT_THAT(refusal([] { parse_time("250"); }), says({"has no unit"}));
  EXPECT_THAT(refusal([] { parse_time("1e-06"); }), says({"1e-06s"}));
}

TEST(Units, ReadSizesAsBinary) {
  EXPECT_EQ(parse_size("6G", BareNumber::is_bytes), 6'442'450'944U);
  EXPECT_EQ(parse_size("64MiB", BareNumber::is_bytes), 67'108'864U);
  EXPECT_EQ(parse_size("1.5k", BareNumber::is_bytes), 1536U);
  EXPECT_THAT(refusal([] { parse_size("17T", BareNumber::is_bytes); }), says({"limit of 16 TiB"}));
  EXPECT_THAT(refusal([] { parse_size("4096", BareNumber::is_refused); }), says({"has no unit"}));
}

TEST(Units, NeverTakeBitsForBytes) {
  EXPECT_EQ(parse_bandwidth("8Gb/s").bytes_per_second, parse_bandwidth("1GB/s").bytes_per_second);
  for (const char* text : {"1Gb", "1gb", "1Gib", "1Gbit", "8b"})
    EXPECT_THAT(refusal([&] { parse_size(text, BareNumber::is_bytes); }), says({"in bytes"}))
        << text;
}

TEST(Text, OrdersNamesNaturally) {
  Names names{"n10", "n9", "m100", "n9a", "n"};
  std::ranges::sort(names, natural_less);
  EXPECT_THAT(names, testing::ElementsAre("m100", "n", "n9", "n9a", "n10"));
}

}  // namespace
}  // namespace collsim::test
