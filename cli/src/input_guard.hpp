#pragma once

#include <tandem/haar/inputs.hpp>

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace tandem::cli {

/// Knows the files that a run reads, under whatever name, so that it writes over none of them.
class InputGuard {
public:
    /// The inputs and the model's path must outlive the guard.
    InputGuard(std::span<const haar::Input> inputs, const std::filesystem::path& model);

    /// Why `option` must not write `file`, or nothing if it may.
    std::optional<std::string> objection(const std::string& option, const std::filesystem::path& file) const;

    /// Throws the objection, if there is one, as a UsageError.
    void check(const std::string& option, const std::filesystem::path& file) const;

private:
    /// The same for all the names and links that lead to one file.
    using Identity = std::pair<dev_t, ino_t>;

    std::map<Identity, const std::string*> names_;
};

}  // namespace tandem::cli
