#include "power/monitor.hpp"

#include <algorithm>
#include <cmath>
#include <system_error>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;

constexpr auto clock_period = 20ms;
/// A counter is read this often while its next update is due, since the time of that update is not known otherwise.
constexpr auto update_period = 10ms;
constexpr int most_unchanged_readings = 20;
constexpr double linger_seconds = 0.2;
/// Often enough to see each time that an energy counter wraps around.
constexpr auto dormant_period = 60s;
/// A smaller change of a clock is noise.
constexpr double least_clock_change = 0.03;

}  // namespace

void PowerMonitor::add_device(const DeviceInfo& device) {
    {
        const std::lock_guard lock{inbox_mutex_};
        devices_.push_back(device);
        wishes_.emplace_back();
    }
    is_awake_.store(false);
    if (wants_energy_.load()) wake();
}

void PowerMonitor::wish(DeviceId device, const Wish& wish) {
    const std::lock_guard lock{inbox_mutex_};
    wishes_[device] = wish;
}

void PowerMonitor::wake() {
    is_awake_.store(true);
    const std::lock_guard lock{inbox_mutex_};
    if (thread_.joinable() || is_stopping_) return doorbell_.wake();
    try {
        thread_ = std::thread{[this] { run(); }};
    } catch (const std::system_error&) {
        // The planner goes on without sensors.
    }
}

void PowerMonitor::stop() {
    {
        const std::lock_guard lock{inbox_mutex_};
        is_stopping_ = true;
    }
    doorbell_.wake();
    if (thread_.joinable()) thread_.join();
    const std::lock_guard lock{hardware_mutex_};
    for (Watched& device : watched_) device.instruments.release_knobs();
}

/// Under the hardware's lock. Returns a wish for each watched device.
std::vector<PowerMonitor::Wish> PowerMonitor::open_new_devices() {
    std::unique_lock lock{inbox_mutex_};
    const std::vector<DeviceInfo> added(devices_.begin() + std::ssize(watched_), devices_.end());
    std::vector<Wish> wishes = wishes_;
    lock.unlock();
    for (const DeviceInfo& device : added) watched_.emplace_back(device, options_, warn_);
    return wishes;
}

std::vector<DevicePower> PowerMonitor::read() {
    const std::lock_guard lock{hardware_mutex_};
    open_new_devices();
    std::vector<DevicePower> readings;
    readings.reserve(watched_.size());
    for (Watched& device : watched_) readings.push_back(device.instruments.read());
    if (std::ranges::any_of(readings, &DevicePower::is_estimate)) wake();
    return readings;
}

void PowerMonitor::run() {
    for (Report report;; report.clear()) {
        if (const std::lock_guard lock{inbox_mutex_}; is_stopping_) return;
        Doorbell::Duration pause = clock_period;
        try {
            pause = take_round(report);
            for (const auto& tell : report) engine_.planner.with_models(tell);
        } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the planner does without this round.
        }
        doorbell_.doze(pause);
    }
}

bool PowerMonitor::seems_idle(DeviceId device) {
    return device == cpu_device ? engine_.graph.workers().at_work() == 0 : !engine_.lane(device).needs_polling();
}

/// Whether the runtime has been at work lately.
bool PowerMonitor::is_needed() {
    const std::uint64_t activity = engine_.graph.pool().taken() + engine_.progress();
    if (std::exchange(activity_, activity) != activity || engine_.needs_polling() || !seems_idle(cpu_device))
        last_active_time_ = now_seconds();
    return now_seconds() - last_active_time_ < linger_seconds;
}

/// Returns how long to sleep.
Doorbell::Duration PowerMonitor::take_round(Report& report) {
    const std::lock_guard lock{hardware_mutex_};
    const std::vector<Wish> wishes = open_new_devices();
    bool has_work = false;
    bool is_update_due = false;
    bool sums_samples = false;
    for (Watched& device : watched_) {
        if (wants_energy_.load()) {
            watch_energy(device, report);
        } else if (device.instruments.sums_samples()) {
            device.instruments.read_joules();
        }
        watch_clock(device, wishes[device.instruments.device().id], report);
        has_work |= device.instruments.has_sensor() || device.level_count > 0;
        is_update_due |= device.unchanged_readings > 0;
        sums_samples |= device.instruments.sums_samples();
    }
    // With nothing to watch it counts as awake, which spares the planner waking it.
    if (!has_work) return Doorbell::forever;
    if (!is_needed() && !sums_samples) {
        is_awake_.store(false);
        if (!is_needed()) return dormant_period;
    }
    return is_update_due ? update_period : clock_period;
}

void PowerMonitor::watch_clock(Watched& device, const Wish& wish, Report& report) {
    Instruments& instruments = device.instruments;
    const DeviceId id = instruments.device().id;
    if (device.is_introduced && wish != device.granted) {
        if (wish.clock != device.granted.clock) instruments.set_clock(wish.clock);
        instruments.set_limit(wish.limit_watts);
        device.granted = wish;
    }
    if (std::vector<double> levels = instruments.clock_levels(); levels.size() != device.level_count) {
        device.level_count = levels.size();
        report.emplace_back([id, levels](CostModel&, Governor& governor) { governor.set_clock_levels(id, levels); });
    }
    const double clock = instruments.read_clock(seems_idle(id));
    if (std::abs(clock / device.clock - 1) < least_clock_change) return;
    device.clock = clock;
    report.emplace_back([id, clock](CostModel& costs, Governor& governor) {
        costs.device(id).clock = clock;
        governor.note_clock(id, clock, now_seconds());
    });
}

void PowerMonitor::watch_energy(Watched& device, Report& report) {
    Instruments& instruments = device.instruments;
    const DeviceId id = instruments.device().id;
    if (!std::exchange(device.is_introduced, true)) {
        if (const auto expected = instruments.expected_draw(seems_idle(id))) {
            report.emplace_back([id, expected](CostModel&, Governor& governor) {
                governor.assume(id, expected->draw, expected->knows_idle);
            });
        }
        instruments.take_knobs();
    }
    const auto covers_cpu = [](const Watched& other) { return other.instruments.scope() == EnergyScope::whole_chip; };
    if (now_seconds() < device.next_reading_time || (id == cpu_device && std::ranges::any_of(watched_, covers_cpu)))
        return;

    const std::optional<double> joules = instruments.read_joules();
    const double now = now_seconds();
    if (joules && joules == device.joules && ++device.unchanged_readings < most_unchanged_readings) return;
    device.unchanged_readings = 0;
    device.next_reading_time = now + tuning::reading_seconds - std::chrono::duration<double>{update_period}.count();
    if (!joules || std::exchange(device.joules, joules) == joules) return;
    const DeviceSet covered = covers_cpu(device) ? DeviceSet{cpu_device, id} : DeviceSet{id};
    report.emplace_back([=](CostModel&, Governor& governor) { governor.note_energy(covered, *joules, now); });
}

}  // namespace tandem::detail
