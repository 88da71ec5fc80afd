#include "cli/output_file.hpp"

#include <unistd.h>

#include <fstream>

#include "models/units/errors.hpp"
#include "models/units/text.hpp"

namespace collsim::cli {

namespace fs = std::filesystem;

OutputFile::OutputFile(const fs::path& path) {
  std::error_code error;
  path_ = fs::weakly_canonical(path, error);
  draft_ = path_.string() + fmt::format(".{}.tmp", getpid());
  const std::string name = in_quotes(path.string());
  if (error) throw InputError("cannot write {}: {}.", name, error.message());
  if (!path_.has_filename() || (fs::exists(path_) && !fs::is_regular_file(path_)))
    throw InputError("cannot write {}: it is not a plain file.", name);
  if ((fs::exists(path_) && access(path_.c_str(), W_OK) != 0) || !std::ofstream(draft_))
    throw InputError("cannot write {}: {}.", name, std::generic_category().message(errno));
  fs::remove(draft_);
}

void OutputFile::replace_with(std::string_view contents) const {
  std::ofstream file(draft_, std::ios::binary);
  file << contents;
  file.close();
  if (!file) {
    const std::string cause = std::generic_category().message(errno);
    fs::remove(draft_);
    throw RunError("cannot write {}: {}.", in_quotes(path_.string()), cause);
  }
  fs::rename(draft_, path_);
}

}  // namespace collsim::cli
