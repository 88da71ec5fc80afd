#include "models/base/input_hook.hpp"

#include <filesystem>
#include <list>
#include <memory>
#include <mutex>

namespace collsim {
namespace {

using Paths = std::vector<std::string>;

InputHook input_hook = nullptr;
std::mutex recordings_mutex;
std::list<std::weak_ptr<Paths>> recordings;

}  // namespace

void set_input_hook(InputHook hook) { input_hook = hook; }

void announce_input(const std::string& path) {
  if (input_hook != nullptr) input_hook(path);
  const std::scoped_lock lock(recordings_mutex);
  recordings.remove_if([](const std::weak_ptr<Paths>& each) { return each.expired(); });
  std::error_code missing;
  for (const std::weak_ptr<Paths>& each : recordings) {
    if (const auto paths = each.lock(); paths && std::filesystem::is_regular_file(path, missing))
      paths->push_back(path);
  }
}

Paths inputs_of(const std::function<void()>& read) {
  const auto paths = std::make_shared<Paths>();
  std::unique_lock lock(recordings_mutex);
  recordings.push_back(paths);
  lock.unlock();
  read();
  lock.lock();
  return *paths;
}

}  // namespace collsim
