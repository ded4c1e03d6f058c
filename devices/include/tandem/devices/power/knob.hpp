#pragma once

#include <tandem/devices/power.hpp>

#include <memory>
#include <string>
#include <vector>

namespace tandem::detail {

enum class KnobKind { clock, limit };

/// One setting of the hardware, in hertz or watts. Each call may take milliseconds, and throws Error.
class Knob {
public:
    virtual ~Knob() = default;

    /// Rising. A limit also takes the values between them.
    virtual std::vector<double> levels() = 0;
    virtual void set(double level) = 0;

    /// The present state, as text for `restore`, which may be called by another process.
    virtual std::string save() = 0;
    virtual void restore(const std::string& state) = 0;
};

/// A knob that this runtime alone may turn. Its state is noted in a journal, which is locked while this object lives,
/// so an unlocked journal is that of a process which has died.
class HeldKnob {
public:
    /// Throws Error if the device has no such knob, or another runtime holds it.
    HeldKnob(const DeviceInfo& device, KnobKind kind, const PowerOptions& options);
    ~HeldKnob();
    HeldKnob(const HeldKnob&) = delete;
    HeldKnob& operator=(const HeldKnob&) = delete;

    const std::vector<double>& levels() const { return levels_; }

    /// These two throw Error. After a failed `put_back`, the journal stays for the next start.
    void set(double level);
    void put_back();

private:
    class Journal;

    void undo_first_change();

    std::unique_ptr<Knob> knob_;
    std::unique_ptr<Journal> journal_;
    std::vector<double> levels_;
    std::optional<double> level_;
};

}  // namespace tandem::detail
