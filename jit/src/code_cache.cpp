// An entry is the CRC of the rest, the key with a null behind it, and the code.

#include "code_cache.hpp"

#include "files.hpp"

#include <boost/crc.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace tandem::detail::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t default_limit_bytes = std::uintmax_t{256} << 20;
constexpr std::string_view entry_prefix = "kernel-";

fs::path named_by(const char* variable) {
    const char* const value = std::getenv(variable);
    return value != nullptr ? value : "";
}

/// Empty if there is none that only this user can write to.
fs::path open_folder() {
    fs::path folder = named_by("TANDEM_CACHE");
    if (folder.empty() && named_by("XDG_CACHE_HOME").is_absolute()) folder = named_by("XDG_CACHE_HOME") / "tandem";
    if (folder.empty() && named_by("HOME").is_absolute()) folder = named_by("HOME") / ".cache/tandem";
    std::error_code ignored;
    fs::create_directories(folder.parent_path(), ignored);
    mkdir(folder.c_str(), S_IRWXU);
    struct stat status {};
    const bool is_private = stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                            status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
    return is_private ? folder : fs::path{};
}

std::string name_of(std::string_view key) {
    return std::string{entry_prefix} + std::to_string(std::hash<std::string_view>{}(key));
}

std::string checksum_of(std::string_view bytes) {
    boost::crc_32_type crc;
    crc.process_bytes(bytes.data(), bytes.size());
    const std::uint32_t sum = crc.checksum();
    return {reinterpret_cast<const char*>(&sum), sizeof sum};
}

void trim(const fs::path& folder) {
    struct Entry {
        fs::file_time_type used;
        std::uintmax_t bytes;
        fs::path path;
    };
    std::vector<Entry> entries;
    std::error_code error;
    for (fs::directory_iterator next{folder, error}; next != fs::directory_iterator{}; next.increment(error)) {
        if (!next->path().filename().string().starts_with(entry_prefix)) continue;
        const std::uintmax_t bytes = next->file_size(error);
        if (!error) entries.push_back({next->last_write_time(error), bytes, next->path()});
    }
    std::ranges::sort(entries, std::greater{}, &Entry::used);
    const char* const megabytes = std::getenv("TANDEM_CACHE_MEGABYTES");
    const double limit = megabytes != nullptr ? std::strtod(megabytes, nullptr) * (1 << 20) : default_limit_bytes;
    double total = 0;
    for (const Entry& entry : entries) {
        total += static_cast<double>(entry.bytes);
        if (total > limit) fs::remove(entry.path, error);
    }
}

}  // namespace

std::optional<std::string> find_cached(std::string_view key) {
    const fs::path folder = open_folder();
    if (folder.empty()) return std::nullopt;
    const fs::path file = folder / name_of(key);
    const std::string entry = contents_of(file);
    const std::string_view rest = std::string_view{entry}.substr(std::min(sizeof(std::uint32_t), entry.size()));
    if (!entry.starts_with(checksum_of(rest)) || !rest.starts_with(std::string{key} + '\0')) return std::nullopt;
    std::error_code ignored;
    fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
    return std::string{rest.substr(key.size() + 1)};
}

void add_to_cache(std::string_view key, std::string_view code) {
    const fs::path folder = open_folder();
    if (folder.empty()) return;
    const fs::path file = folder / name_of(key);
    std::string draft = file.string() + ".XXXXXX";
    const int descriptor = mkstemp(draft.data());
    if (descriptor < 0) return;
    close(descriptor);
    const std::string rest = std::string{key} + '\0' + std::string{code};
    if (!write_file(draft, checksum_of(rest) + rest) || std::rename(draft.c_str(), file.c_str()) != 0)
        unlink(draft.c_str());
    trim(folder);
}

}  // namespace tandem::detail::jit
