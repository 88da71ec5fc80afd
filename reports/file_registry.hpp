// Every file that this run reads or writes. Files are told apart by device and inode, so links and
// other spellings of a path count as the same file.
#pragma once

#include <filesystem>
#include <string>

namespace collsim::reports {

// The input hook. Throws an InputError if the file is an output, or has changed since this run last
// read it.
void register_input(const std::string& path);
// Throws an InputError if the file or folder is an input, or another output.
void register_output(const std::filesystem::path& path);

// The absolute path that writing to `path` would reach, even through a dangling symbolic link.
std::filesystem::path resolve_symlinks(const std::filesystem::path& path);

}  // namespace collsim::reports
