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

// The number of tasks, as the launcher's variables give it, or "".
std::string_view launcher_tasks() {
  // mpirun may run inside a step of Slurm, so its own variable comes first.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* tasks = std::getenv(name)) return tasks;
  }
  return {};
}

bool has_pmix() { return std::getenv("PMIX_RANK") != nullptr; }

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
  PmixBootstrap(const PmixBootstrap&) = delete;
  PmixBootstrap& operator=(const PmixBootstrap&) = delete;

  // srun leaves the other ranks running when one exits, unless that rank aborts the job.
  ~PmixBootstrap() override {
    if (exit_status == 0) return;
    // The launcher needs a moment to pass on the error message.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    PMIx_Abort(exit_status, "", nullptr, 0);
  }

  int exit_status = 1;

  [[nodiscard]] int rank() const override { return static_cast<int>(self_.rank); }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] std::string node_name() const override {
    return get(self_.rank, PMIX_HOSTNAME)->data.string;
  }
  [[nodiscard]] bool are_local() const override { return false; }

  void publish(const std::string& bytes) override {
    if (!bytes.empty()) put(bytes);
    fence_ = pending;
    const auto on_fence = [](pmix_status_t status, void* fence) {
      *static_cast<std::atomic<pmix_status_t>*>(fence) = status;
    };
    const pmix_status_t status = bytes.empty()
                                     ? PMIx_Fence_nb(nullptr, 0, nullptr, 0, on_fence, &fence_)
                                     : PMIx_Fence_nb(nullptr, 0, &collect_, 1, on_fence, &fence_);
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
    return {value->data.bo.bytes, value->data.bo.size};
  }
  PeerWatch* peer_watch() override { return &peer_watch_; }
  // A rank that computes is never idle, and must still notice a death.
  void heartbeat() override {
    if (++heartbeats_ == 0) peer_watch_.require_alive();
  }
  void note_progress() override {}
  [[nodiscard]] std::uint64_t progress_count() const override { return 0; }
  void set_activity(const std::string& /*activity*/) override {}

 private:
  static constexpr pmix_status_t pending = 1;  // errors are negative

  void put(std::string bytes) {
    key_ = fmt::format("collsim.{}", ++exchanges_);
    pmix_value_t value{};
    value.type = PMIX_BYTE_OBJECT;
    value.data.bo = {bytes.data(), bytes.size()};
    require_pmix(PMIx_Put(PMIX_GLOBAL, key_.c_str(), &value), "PMIx_Put");
    require_pmix(PMIx_Commit(), "PMIx_Commit");
  }

  [[nodiscard]] std::unique_ptr<pmix_value_t, FreeValue> get(pmix_rank_t rank,
                                                             const char* key) const {
    pmix_proc_t process = self_;
    process.rank = rank;
    pmix_value_t* value = nullptr;
    const pmix_status_t status = PMIx_Get(&process, key, nullptr, 0, &value);
    if (status == PMIX_ERR_NOT_FOUND && key == key_)
      throw RunError("hears nothing from rank {}, which has probably died", rank);
    require_pmix(status, "PMIx_Get");
    return std::unique_ptr<pmix_value_t, FreeValue>(value);
  }

  pmix_proc_t self_{};
  int size_ = 0;
  pmix_info_t collect_{};
  std::uint64_t exchanges_ = 0;
  std::string key_;
  std::atomic<pmix_status_t> fence_ = PMIX_SUCCESS;
  PeerWatch peer_watch_;
  std::uint16_t heartbeats_ = 0;  // wraps round
};

// Lasts until the process exits, as PMIx's thread may complete a fence after an exception has
// unwound the stack.
PmixBootstrap& launcher() {
  static PmixBootstrap bootstrap;
  return bootstrap;
}

}  // namespace

bool has_launcher(const Setup& setup) {
  const std::string_view tasks = launcher_tasks();
  if (has_pmix()) return tasks != "1" || setup.ranks == 0;
  if (tasks.empty() || tasks == "1") return false;
  throw InputError(
      "the launcher started {} tasks, but without PMIx.\n  Use `srun --mpi=pmix`, or Open MPI's "
      "mpirun.",
      tasks);
}

void join_launcher(const RankMain& rank_main) {
  try {
    rank_main(launcher());
  } catch (const RunError&) {
    // A broken connection is only the symptom of a peer's death.
    launcher().peer_watch()->require_alive(std::chrono::milliseconds(100));
    throw;
  }
  launcher().exit_status = 0;
  PMIx_Finalize(nullptr, 0);
}

void let_rank_0_report_first(int exit_status) {
  if (!has_pmix() || launcher_tasks() == "1") return;
  try {
    launcher().exit_status = exit_status;
  } catch (const std::exception&) {
    return;  // PMIx itself is at fault, so each rank reports for itself
  }
  if (launcher().rank() != 0) std::this_thread::sleep_for(std::chrono::seconds(3));
}

}  // namespace collsim::emu
