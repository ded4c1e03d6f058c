#include "drawing_plan.hpp"

#include <tandem/haar/image_file.hpp>
#include <tandem/queues/error.hpp>

#include <sys/stat.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

namespace tandem::cli {
namespace {

namespace fs = std::filesystem;

/// The same for all the names and links that lead to one file.
using FileIdentity = std::pair<dev_t, ino_t>;

std::optional<FileIdentity> identity_of(const fs::path& path) {
    // A path such as new/../a.jpg leads nowhere yet, but will once its folder is created.
    std::error_code unknown;
    const fs::path resolved = fs::weakly_canonical(path, unknown);
    struct stat status {};
    if (stat(resolved.c_str(), &status) != 0) return std::nullopt;
    return FileIdentity{status.st_dev, status.st_ino};
}

/// Each input keeps its name where it can. Namesakes from different folders become a.jpg, a-2.jpg and so on.
std::vector<fs::path> files_in(const fs::path& folder, std::span<const fs::path> inputs) {
    std::vector<fs::path> files;
    std::set<fs::path> taken;
    std::map<fs::path, int> last_numbers;
    for (const fs::path& input : inputs) {
        fs::path wanted = input.filename();
        if (!haar::has_writable_extension(wanted)) wanted += ".png";
        fs::path name = wanted;
        while (!taken.insert(name).second) {
            const int number = ++last_numbers.try_emplace(wanted, 1).first->second;
            name = wanted.stem().string() + "-" + std::to_string(number) + wanted.extension().string();
        }
        files.push_back(folder / name);
    }
    return files;
}

}  // namespace

void check_inputs_survive(const std::string& option, std::span<const fs::path> files,
                          std::span<const fs::path> inputs) {
    std::map<FileIdentity, const fs::path*> input_of;
    for (const fs::path& input : inputs) {
        if (const auto identity = identity_of(input)) input_of.emplace(*identity, &input);
    }
    for (const fs::path& file : files) {
        if (const auto identity = identity_of(file); identity && input_of.contains(*identity)) {
            throw UsageError(option + " would overwrite the input " + input_of.at(*identity)->string());
        }
    }
}

DrawingPlan plan_drawings(const fs::path& destination, std::span<const fs::path> inputs) {
    std::error_code unknown;
    const bool names_folder = !destination.has_filename() || fs::is_directory(destination, unknown);
    const bool names_picture = !names_folder && haar::has_writable_extension(destination);
    if (inputs.size() > 1 && names_picture) {
        throw UsageError("--draw takes a folder for several inputs, not the file " + destination.string());
    }
    if (inputs.size() == 1 && !names_folder && !names_picture) {
        throw UsageError("--draw takes a .jpg, .png, .pgm or .ppm file, or a folder ending in /, not '" +
                         destination.string() + "'");
    }

    DrawingPlan plan =
        names_picture ? DrawingPlan{{}, {destination}} : DrawingPlan{destination, files_in(destination, inputs)};
    check_inputs_survive("--draw", plan.files, inputs);
    return plan;
}

}  // namespace tandem::cli
