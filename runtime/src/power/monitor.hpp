#pragma once

#include <tandem/engine/engine.hpp>
#include <tandem/queues/doorbell.hpp>

#include "power/instruments.hpp"

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace tandem::detail {

/// The thread that reads sensors and turns knobs, so that no dispatch waits for them. It starts when the planner first
/// has a use for it, and sleeps once the runtime has been idle for a moment.
class PowerMonitor final : public PowerWatch {
public:
    /// `options` and `warn` must outlive it.
    PowerMonitor(Engine& engine, const PowerOptions& options, const WarningHandler& warn)
        : engine_(engine), options_(options), warn_(warn) {}
    ~PowerMonitor() { stop(); }
    PowerMonitor(const PowerMonitor&) = delete;
    PowerMonitor& operator=(const PowerMonitor&) = delete;

    void add_device(const DeviceInfo& device) override;
    void watch_clocks() override {
        if (!is_awake_.load()) wake();
    }
    void watch_energy() override {
        if (!wants_energy_.load() && !wants_energy_.exchange(true)) return wake();
        watch_clocks();
    }
    void wish(DeviceId device, const Wish& wish) override;

    // These two wait for the hardware.
    std::vector<DevicePower> read();
    /// Puts the settings back.
    void stop();

private:
    /// A device, and what the planner has been told of it.
    struct Watched {
        Watched(const DeviceInfo& device, const PowerOptions& options, const WarningHandler& warn)
            : instruments(device, options, warn) {}

        Instruments instruments;
        bool is_introduced = false;
        Wish granted = {};
        double clock = 1;
        std::size_t level_count = 0;
        std::optional<double> joules = {};
        double next_reading_time = 0;
        int unchanged_readings = 0;
    };

    using Report = std::vector<std::function<void(CostModel&, Governor&)>>;

    void wake();
    void run();
    std::vector<Wish> open_new_devices();
    bool seems_idle(DeviceId device);
    bool is_needed();
    Doorbell::Duration take_round(Report& report);
    void watch_clock(Watched& device, const Wish& wish, Report& report);
    void watch_energy(Watched& device, Report& report);

    Engine& engine_;
    const PowerOptions& options_;
    const WarningHandler& warn_;

    /// Both are sequentially consistent: a caller that finds the thread awake has shown its activity before the
    /// thread's last look for any.
    std::atomic<bool> is_awake_{false};
    std::atomic<bool> wants_energy_{false};
    Doorbell doorbell_;

    /// Held only for moments.
    std::mutex inbox_mutex_;
    std::vector<DeviceInfo> devices_;
    std::vector<Wish> wishes_;
    bool is_stopping_ = false;
    std::thread thread_;

    /// Held while the hardware is asked.
    std::mutex hardware_mutex_;
    std::deque<Watched> watched_;
    std::uint64_t activity_ = 0;
    double last_active_time_ = 0;
};

}  // namespace tandem::detail
