#include <tandem/haar/inputs.hpp>

#include <algorithm>
#include <utility>

namespace tandem::haar {
namespace {

namespace fs = std::filesystem;

struct Entry {
    std::string path;
    bool is_folder = false;
};

/// Those that are worth a visit, sorted. After an error, those that were read before it.
std::vector<Entry> entries_of(const std::string& folder, std::error_code& error) {
    std::vector<Entry> entries;
    for (fs::directory_iterator entry{folder, error}; entry != fs::directory_iterator{}; entry.increment(error)) {
        // An entry of unknown type, such as a broken link, is kept, so that opening it names the cause.
        std::error_code unknown;
        const bool is_folder = entry->is_directory(unknown);
        // A link to a folder may lead in a circle, and a pipe may never answer.
        if (is_folder ? entry->is_symlink(unknown) : entry->is_other(unknown)) continue;
        entries.push_back({entry->path().string(), is_folder});
    }
    std::ranges::sort(entries, {}, &Entry::path);
    return entries;
}

void walk(const std::string& folder, std::size_t root_length, std::vector<Input>& inputs) {
    std::error_code error;
    std::vector<Entry> entries = entries_of(folder, error);
    if (error) inputs.push_back({.path = folder, .listing_error = error});
    for (Entry& entry : entries) {
        if (entry.is_folder) {
            walk(entry.path, root_length, inputs);
        } else {
            inputs.push_back({std::move(entry.path), root_length});
        }
    }
}

}  // namespace

std::vector<Input> list_inputs(std::span<const fs::path> paths) {
    std::vector<Input> inputs;
    for (const fs::path& path : paths) {
        Input input{path.string()};
        std::error_code unknown;
        if (!input.is_standard_input() && fs::is_directory(path, unknown)) {
            walk(input.path, (path / "").native().size(), inputs);
        } else {
            inputs.push_back(std::move(input));
        }
    }
    return inputs;
}

}  // namespace tandem::haar
