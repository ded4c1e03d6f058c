// How changed settings get put back, also after a kill.

#include <tandem/queues/error.hpp>

#include "power/sources.hpp"
#include "power/sysfs.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace tandem {
namespace detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path) {
    throw Error("cannot use the journal " + path.string() + ": " + std::generic_category().message(errno));
}

/// Whoever can write a journal can have its settings applied.
bool is_private_folder(const fs::path& folder) {
    struct stat status {};
    return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// A file that holds the state to put back. It is empty while the setting is as it was.
class JournalFile {
public:
    explicit JournalFile(fs::path path)
        : path_(std::move(path)),
          descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR)) {
        if (descriptor_ < 0) refuse(path_);
    }

    ~JournalFile() {
        if (is_locked_ && lseek(descriptor_, 0, SEEK_END) == 0) unlink(path_.c_str());
        close(descriptor_);
    }

    JournalFile(const JournalFile&) = delete;
    JournalFile& operator=(const JournalFile&) = delete;

    /// The lock ends with the process, however that ends. A file that its last holder has removed is of no use.
    bool try_lock() {
        struct stat status {};
        return is_locked_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor_, &status) == 0 &&
                            status.st_nlink > 0;
    }

    void write(const std::string& state) const {
        if (pwrite(descriptor_, state.data(), state.size(), 0) != std::ssize(state)) refuse(path_);
    }

    std::string read() const {
        std::string state(std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0), '\0');
        if (pread(descriptor_, state.data(), state.size(), 0) != std::ssize(state)) refuse(path_);
        return state;
    }

    void clear() const {
        if (ftruncate(descriptor_, 0) != 0) refuse(path_);
    }

    void apply_to(Knob& knob) const {
        if (const std::string state = read(); !state.empty()) knob.restore(state);
        clear();
    }

private:
    fs::path path_;
    int descriptor_;
    bool is_locked_ = false;
};

}  // namespace

class HeldKnob::Journal {
public:
    explicit Journal(const fs::path& path) : file(path) {}

    JournalFile file;
};

HeldKnob::HeldKnob(const DeviceInfo& device, KnobKind kind, const PowerOptions& options)
    : knob_(open_knob(knob_name(device, kind), options)) {
    const fs::path folder = journal_folder(options);
    if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) refuse(folder);
    if (!is_private_folder(folder)) throw Error("the journal folder " + folder.string() + " is not this user's alone");
    journal_ = std::make_unique<Journal>(folder / knob_name(device, kind));
    if (!journal_->file.try_lock()) throw Error("another runtime is setting it");
    journal_->file.apply_to(*knob_);
    levels_ = knob_->levels();
}

HeldKnob::~HeldKnob() {
    try {
        put_back();
    } catch (const Error&) {
        // The journal stays.
    }
}

void HeldKnob::set(double level) {
    if (level == level_) return;
    const bool is_first = !level_;
    if (is_first) journal_->file.write(knob_->save());
    level_ = level;
    try {
        knob_->set(level);
    } catch (const Error&) {
        // Some of it may have been set. If undoing that is refused too, the cause is a privilege and nothing was.
        if (is_first) undo_first_change();
        throw;
    }
}

void HeldKnob::undo_first_change() {
    try {
        put_back();
    } catch (const Error&) {
        journal_->file.clear();
        level_.reset();
    }
}

void HeldKnob::put_back() {
    journal_->file.apply_to(*knob_);
    level_.reset();
}

}  // namespace detail

std::vector<std::string> restore_power_settings(const PowerOptions& options) {
    std::vector<std::string> failures;
    const std::filesystem::path folder = detail::journal_folder(options);
    if (!detail::is_private_folder(folder)) return failures;
    for (const std::filesystem::path& path : detail::sysfs::entries(folder, "")) {
        const std::string name = path.filename();
        if (!name.ends_with("-clock") && !name.ends_with("-limit")) continue;
        try {
            detail::JournalFile journal{path};
            if (journal.try_lock() && !journal.read().empty()) journal.apply_to(*detail::open_knob(name, options));
        } catch (const Error& error) {
            failures.push_back("the setting " + name + " was not put back: " + error.what());
        }
    }
    return failures;
}

}  // namespace tandem
