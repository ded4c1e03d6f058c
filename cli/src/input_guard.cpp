#include "input_guard.hpp"

#include <tandem/queues/error.hpp>

#include <sys/stat.h>
#include <unistd.h>

namespace tandem::cli {

namespace fs = std::filesystem;

InputGuard::InputGuard(std::span<const haar::Input> inputs, const fs::path& model) {
    struct stat status {};
    for (const haar::Input& input : inputs) {
        const int error = input.is_standard_input() ? fstat(STDIN_FILENO, &status) : stat(input.path.c_str(), &status);
        if (error == 0) names_.try_emplace({status.st_dev, status.st_ino}, &input.path);
    }
    if (stat(model.c_str(), &status) == 0) names_.try_emplace({status.st_dev, status.st_ino}, &model.native());
}

std::optional<std::string> InputGuard::objection(const std::string& option, const fs::path& file) const {
    // A path such as new/../a.jpg leads nowhere yet, but will once its folder is created.
    std::error_code unknown;
    const fs::path resolved = fs::weakly_canonical(file, unknown);
    struct stat status {};
    if (stat(resolved.c_str(), &status) != 0) return std::nullopt;
    const auto input = names_.find({status.st_dev, status.st_ino});
    if (input == names_.end()) return std::nullopt;
    return option + " would overwrite the input " + *input->second;
}

void InputGuard::check(const std::string& option, const fs::path& file) const {
    if (const std::optional<std::string> reason = objection(option, file)) throw UsageError(*reason);
}

}  // namespace tandem::cli
