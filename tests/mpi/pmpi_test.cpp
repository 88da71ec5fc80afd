// collsim's algorithms inside real MPI programs.
#include "tests/mpi/launch.hpp"
#include "tests/support/conformance.hpp"

namespace collsim::test {
namespace {

class Pmpi : public UnderMpi {};
INSTANTIATE_TEST_SUITE_P(Each, Pmpi, every_mpi, mpi_name);

TEST_P(Pmpi, ServesEveryCollectiveOnEveryCommunicator) {
  const Outcome outcome = launch("", "collectives");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, says({"and 0 went to the MPI library", "MPI_Ialltoallw", "MPI_Exscan"}));
}

TEST_P(Pmpi, AdvancesNonBlockingCallsWhileARankBlocks) {
  const Outcome outcome = launch("", "progress");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_P(Pmpi, LeavesToTheLibraryWhatItCannotServe) {
  const Outcome outcome = launch("", "library");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, says({"a user-defined operator", "unequal blocks"}));
  if (GetParam() == "smpi") return;
  EXPECT_THAT(outcome.err, says({"1 collective call ran", "and 3 went", "an intercommunicator"}));
}

TEST_P(Pmpi, PassesTheConformanceSuite) {
  for (const Algorithm& program : conformance_programs()) {
    const Outcome outcome = launch(
        "--plugin $BUILT/libconformance_plugin.so --algorithm " + program.name, "conformance");
    EXPECT_EQ(outcome.status, 0) << program.name << outcome.err;
    EXPECT_THAT(outcome.err, says({" " + program.name + "\n"}));
  }
}

TEST_P(Pmpi, PassesOnTheExitStatus) { EXPECT_EQ(launch("", "exit 7").status, 7); }

TEST_P(Pmpi, EndsAJobWhoseArgumentsAreWrong) {
  for (const auto& [fault, cause] :
       {std::pair("sizes", "disagree on the size"), std::pair("truncation", "disagree on the size"),
        std::pair("root", "the root is")}) {
    const Outcome outcome = launch("--algorithm bcast=binomial", std::string("fault ") + fault);
    EXPECT_NE(outcome.status, 0);
    // MPICH ends the job itself on a truncation.
    if (GetParam() == "mpich" && fault == std::string("truncation")) continue;
    EXPECT_THAT(outcome.err, says({"in MPI_Bcast on rank", cause}));
  }
}

class OpenMpiLaunch : public testing::Test {
 protected:
  void SetUp() override {
    if (!can_launch("openmpi")) GTEST_SKIP() << "it needs namespaces and Open MPI";
  }
  static Outcome script(const std::string& text) { return under("openmpi", text); }
};

// hpcc's few calls with operators of its own belong to the MPI library.
TEST_F(OpenMpiLaunch, HpccPassesItsOwnVerification) {
  const Outcome outcome = script(R"(
    sed -E 's/^[0-9]+( +Ns)/400\1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
    launch 4 --record run -- hpcc 2>summary && grep -x Success=1 hpccoutf.txt && ! grep FAILED hpccoutf.txt &&
      ! grep "left to the MPI" summary | grep -v 'user-defined operator' && cat summary &&
      otf2-print run/traces.otf2 >/dev/null && collsim replay run --system hdr-cpu)");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out, says({"MPI_Alltoall", "MPI_Bcast", "MPI_Gather", "MPI_Comm_split"}));
}

TEST_F(OpenMpiLaunch, FollowsATableAndSaysWhatItCouldNotFollow) {
  const Outcome outcome = script(R"(
    printf 'collsim selection table 1\nallreduce 3 0 ring\n' >table
    launch 3 --algorithm table --algorithm bcast=binomial --algorithm scan=linear -- $PROGRAM rounding
    launch 3 --algorithm allgather=neighbor_exchange -- $PROGRAM conformance)");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err,
              testing::ContainsRegex("9  MPI_Allreduce +ring\n +9  MPI_Bcast +binomial"));
  EXPECT_THAT(outcome.err, says({"--algorithm linear served no call",
                                 "calls that allgather/neighbor_exchange cannot serve"}));
}

TEST_F(OpenMpiLaunch, RefusesAProgramThatItCannotServe) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"echo 'int main() {}' | g++ -static -x c++ - -o app && collsim mpi -- ./app",
       "statically linked"},
      {"collsim mpi -- ./absent", "does not exist"},
      {"collsim mpi -- true", "give --mpi"},
      {"collsim mpi $PROGRAM", "follows --"},
      {"collsim mpi --mpi mpich -- $PROGRAM", "was built for Open MPI"},
      {"MPI_LOCALRANKID=0 collsim mpi -- $PROGRAM", "launcher of MPICH"},
      {"collsim mpi --algorithm allreduce=rung -- $PROGRAM", "ring"},
      {"collsim mpi --algorithm native --algorithm ring -- $PROGRAM", "takes no other"},
      {"mkdir run && touch run/notes && collsim mpi --record run -- $PROGRAM", "not an empty"}};
  for (const auto& [command, cause] : cases) {
    const Outcome outcome = script(command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, says({cause}));
  }
}

TEST_F(OpenMpiLaunch, RefusesAnotherMpiBehindAScript) {
  if (!can_launch("mpich")) GTEST_SKIP() << "it needs MPICH";
  const Outcome outcome = script("collsim mpi --mpi mpich -- env $PROGRAM exit 0");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says({"the program uses Open MPI", "--mpi openmpi"}));
}

TEST_F(OpenMpiLaunch, RefusesRanksWithDifferentFlags) {
  // The mpirun of Debian 13 crashes on a line with several programs.
  const Outcome outcome = script(R"sh(start 2 bash -c 'flags=("" "--algorithm ring")
        exec collsim mpi ${flags[OMPI_COMM_WORLD_RANK]} -- $0 exit 0' $PROGRAM)sh");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, says({"rank 1 has other flags"}));
}

TEST_F(OpenMpiLaunch, FailsIfTheLibraryWasBypassed) {
  const Outcome outcome = script("collsim mpi --mpi openmpi -- true");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, says({"did not see it call MPI_Finalize"}));
}

}  // namespace
}  // namespace collsim::test
