#include <pmix.h>

#include <atomic>
#include <thread>

#include "emu/launch/bootstrap.hpp"
#include "models/base/errors.hpp"

namespace collsim::emu {
namespace {

void require_pmix(pmix_status_t status, std::string_view call) {
  if (status != PMIX_SUCCESS) throw RunError("fails in {}: {}", call, PMIx_Error_string(status));
}

struct FreeValue {
  void operator()(pmix_value_t* value) const {
    PMIx_Value_destruct(value);
    std::free(value);
  }
};

// The launcher ends the job when a rank dies, so no supervisor is needed.
class PmixBootstrap final : public Bootstrap {
 public:
  PmixBootstrap() {
    const pmix_status_t status = PMIx_Init(&self_, nullptr, 0);
    if (status != PMIX_SUCCESS)
      throw InputError("cannot join the launcher through PMIx: {}.", PMIx_Error_string(status));
    size_ = static_cast<int>(get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32);
    const bool collect = true;
    PMIx_Info_load(&collect_, PMIX_COLLECT_DATA, &collect, PMIX_BOOL);
  }

  [[nodiscard]] int rank() const override { return static_cast<int>(self_.rank); }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] std::string node_name() const override {
    return get(self_.rank, PMIX_HOSTNAME)->data.string;
  }
  [[nodiscard]] bool are_local() const override { return false; }

  void publish(const std::string& bytes) override {
    key_ = fmt::format("collsim.{}", ++exchanges_);
    // Some PMIx servers drop empty values, hence the prefix.
    std::string copy = "." + bytes;
    pmix_value_t value{};
    value.type = PMIX_BYTE_OBJECT;
    value.data.bo = {copy.data(), copy.size()};
    require_pmix(PMIx_Put(PMIX_GLOBAL, key_.c_str(), &value), "PMIx_Put");
    require_pmix(PMIx_Commit(), "PMIx_Commit");
    fence_ = pending;
    const auto on_fence = [](pmix_status_t status, void* fence) {
      *static_cast<std::atomic<pmix_status_t>*>(fence) = status;
    };
    const pmix_status_t status = PMIx_Fence_nb(nullptr, 0, &collect_, 1, on_fence, &fence_);
    if (status == PMIX_OPERATION_SUCCEEDED) {
      fence_ = PMIX_SUCCESS;
    } else {
      require_pmix(status, "PMIx_Fence_nb");
    }
  }
  bool all_published() override {
    if (fence_ == pending) return false;
    require_pmix(fence_, "PMIx_Fence_nb");
    return true;
  }
  std::string read(int rank) override {
    const auto value = get(static_cast<pmix_rank_t>(rank), key_.c_str());
    return {value->data.bo.bytes + 1, value->data.bo.size - 1};
  }
  void heartbeat() override {}
  void note_progress() override {}
  [[nodiscard]] std::uint64_t progress_count() const override { return 0; }
  void set_activity(const std::string& /*activity*/) override {}

 private:
  static constexpr pmix_status_t pending = 1;  // errors are negative

  [[nodiscard]] std::unique_ptr<pmix_value_t, FreeValue> get(pmix_rank_t rank,
                                                             const char* key) const {
    pmix_proc_t process = self_;
    process.rank = rank;
    pmix_value_t* value = nullptr;
    require_pmix(PMIx_Get(&process, key, nullptr, 0, &value), "PMIx_Get");
    return std::unique_ptr<pmix_value_t, FreeValue>(value);
  }

  pmix_proc_t self_{};
  int size_ = 0;
  pmix_info_t collect_{};
  std::uint64_t exchanges_ = 0;
  std::string key_;
  std::atomic<pmix_status_t> fence_ = PMIX_SUCCESS;
};

}  // namespace

bool has_launcher() {
  if (std::getenv("PMIX_RANK") != nullptr) return true;
  for (const char* name : {"SLURM_STEP_NUM_TASKS", "PMI_SIZE"}) {
    const char* tasks = std::getenv(name);
    if (tasks == nullptr || std::string_view(tasks) == "1") continue;
    throw InputError(
        "the launcher started {} tasks, but without PMIx.\n  Use `srun --mpi=pmix`, or Open MPI's "
        "mpirun.",
        tasks);
  }
  return false;
}

void join_launcher(const RankMain& rank_main) {
  // Static, as PMIx's thread may complete a fence after an exception has unwound the stack.
  static PmixBootstrap bootstrap;
  try {
    rank_main(bootstrap);
  } catch (const InputError&) {
    // All ranks find the same fault. The launcher ends the others once rank 0 has reported it.
    if (bootstrap.rank() != 0) std::this_thread::sleep_for(std::chrono::seconds(3));
    throw;
  }
  PMIx_Finalize(nullptr, 0);
}

}  // namespace collsim::emu
