#pragma once

#include "emu/bytes.hpp"
#include "emu/fabric/router.hpp"
#include "emu/progress_engine.hpp"

namespace collsim::emu {

// The untimed collectives by which ranks set a job up and report on it. They start on the
// launcher's channel. PMIx sends all earlier data again at each fence, so its jobs then move to the
// fabric.
class Exchange {
 public:
  Exchange(Bootstrap& bootstrap, ProgressEngine& progress)
      : bootstrap_(bootstrap), progress_(progress) {}

  // Collective. With null, returns to the launcher's channel.
  void use_fabric(Router* router) { router_ = router; }

  void barrier();
  Strings allgather(const std::string& own);
  // Empty except on rank 0. Also a barrier.
  Strings gather(const std::string& own);
  bool all_true(bool holds);

 private:
  template <class Condition>
  void wait_until(const Condition& is_met);
  void publish(const std::string& bytes);
  Strings gather_by_launcher(const std::string& own, bool keeps);

  // On a binomial tree.
  std::string gather_by_fabric(const std::string& own);
  std::string broadcast_by_fabric(std::string bytes);
  [[nodiscard]] std::vector<int> children() const;
  void send(int peer, const std::string& bytes);
  std::string receive(int peer);

  Bootstrap& bootstrap_;
  ProgressEngine& progress_;
  Router* router_ = nullptr;
};

}  // namespace collsim::emu
