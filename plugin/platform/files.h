#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <span>

namespace correlate {

// A new file to write and read, of which nothing outlasts the process, however that ends. Null sets errno.
std::FILE* open_transient_file(const std::filesystem::path& path);

// Renames `draft`. A file that it replaces hands on who may read it, and is not given up before the new bytes
// are on the disk.
std::error_code put_in_place(const std::filesystem::path& draft, const std::filesystem::path& path);

// Makes a file readable under a second name.
void make_alias(const std::filesystem::path& file, const std::filesystem::path& alias);

// Takes the pages of a mapped file out of this process's memory, until they are next read.
void release_mapped_pages(std::span<char> file);

}  // namespace correlate
