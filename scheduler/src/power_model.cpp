#include <tandem/scheduler/hardware.hpp>
#include <tandem/scheduler/power_model.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace tandem::detail {
namespace {

constexpr double square(double value) {
    return value * value;
}

}  // namespace

void PowerModel::Device::add_work(double seconds) {
    exposure[1] += seconds * setting.speed();
    exposure[2] += seconds * setting.speed() * square(setting.clock);
}

void PowerModel::Device::advance_to(double now) {
    const double seconds = std::max(now - time.value_or(now), 0.0);
    time = time.value_or(now) + seconds;
    exposure[0] += seconds;
    if (chunks == 0) return;
    add_work(seconds * working_part);
    counted_seconds += seconds * working_part;
}

double PowerModel::Device::modelled_joules() const {
    return std::inner_product(exposure.begin(), exposure.end(), coefficients.begin(), 0.0);
}

double PowerModel::prior_variance(std::size_t index) const {
    const Terms& prior = devices_[index / terms].prior;
    return square(tuning::guessed_power_deviation *
                  (index % terms == 0 ? std::max(prior[0], 1.0) : prior[1] + prior[2]));
}

void PowerModel::assume(DeviceId device, PowerDraw draw, bool knows_idle) {
    devices_.resize(std::max<std::size_t>(devices_.size(), device + 1));
    Device& one = devices_[device];
    one.settled_joules += one.modelled_joules();
    one.exposure = {};
    one.knows_idle = knows_idle;
    const double working = draw.busy_watts - draw.idle_watts;
    one.prior =
        one.coefficients = {draw.idle_watts, hardware::linear_power * working, (1 - hardware::linear_power) * working};
    for (Device& other : devices_) other.counter_joules.reset();

    const std::size_t count = terms * devices_.size();
    covariance_.assign(count * count, 0);
    for (std::size_t index = 0; index < count; ++index) {
        const bool is_known = index % terms == 0 && devices_[index / terms].knows_idle;
        covariance(index, index) = prior_variance(index) *
                                   (is_known ? square(tuning::reading_deviation / tuning::guessed_power_deviation) : 1);
    }
}

double PowerModel::idle_watts(DeviceSet devices) const {
    double watts = 0;
    for (const DeviceId id : devices) {
        if (!has(id)) break;
        watts += devices_[id].coefficients[0];
    }
    return std::max(watts, 0.0);
}

double PowerModel::working_watts(DeviceId device, Setting setting) const {
    const auto at_setting = [&](const Terms& by) { return setting.speed() * (by[1] + by[2] * square(setting.clock)); };
    // Few readings can leave a coefficient below 0.
    return std::max(at_setting(devices_[device].coefficients),
                    tuning::reading_deviation * at_setting(devices_[device].prior));
}

void PowerModel::begin_chunk(DeviceId device, Setting setting, double working_part, double now) {
    devices_[device].advance_to(now);
    devices_[device].setting = setting;
    devices_[device].working_part = working_part;
    ++devices_[device].chunks;
}

void PowerModel::end_chunk(DeviceId device, double seconds, double now) {
    Device& one = devices_[device];
    one.advance_to(now);
    one.add_work(seconds - std::exchange(one.counted_seconds, 0));
    --one.chunks;
}

void PowerModel::set_clock(DeviceId device, double clock, double now) {
    devices_[device].advance_to(now);
    devices_[device].setting.clock = clock;
}

void PowerModel::observe(DeviceSet devices, double counter_joules, double now) {
    Device& first = devices_[*devices.begin()];
    const std::optional<double> before = std::exchange(first.counter_joules, counter_joules);
    std::vector<std::size_t> indices;
    double modelled = 0;
    for (const DeviceId id : devices) {
        devices_[id].advance_to(now);
        modelled += devices_[id].modelled_joules();
        for (std::size_t term = 0; term < terms; ++term) indices.push_back(terms * id + term);
    }
    // A counter that has gone back was reset.
    const bool is_measured = before && counter_joules >= *before && first.exposure[0] > 0;
    const double joules = is_measured ? counter_joules - *before : modelled;
    const auto count = static_cast<double>(indices.size()) / terms;
    for (const DeviceId id : devices) {
        Device& one = devices_[id];
        one.settled_joules += joules * (modelled > 0 ? one.modelled_joules() / modelled : 1 / count);
    }
    if (is_measured) learn(indices, modelled, joules - modelled, first.exposure[0]);
    for (const DeviceId id : devices) devices_[id].exposure = {};
}

void PowerModel::learn(const std::vector<std::size_t>& indices, double modelled_joules, double error_joules,
                       double seconds) {
    const auto exposure = [&](std::size_t index) { return devices_[index / terms].exposure[index % terms]; };
    for (const std::size_t index : indices) {
        const double drift =
            square((index % terms == 0 ? tuning::power_drift / tuning::patience : tuning::power_drift) /
                   tuning::guessed_power_deviation) *
            seconds;
        // What no reading has shown for long is no less certain than the first guess.
        const double room = std::max(prior_variance(index) - covariance(index, index), 0.0);
        covariance(index, index) += std::min(drift * prior_variance(index), room);
    }
    std::vector<double> gains(indices.size());
    // Going by the reading would trust the low ones more.
    double variance = square(tuning::reading_deviation * modelled_joules) + 1e-12;
    for (std::size_t row = 0; row < indices.size(); ++row) {
        for (const std::size_t column : indices) gains[row] += covariance(indices[row], column) * exposure(column);
        variance += gains[row] * exposure(indices[row]);
    }
    for (std::size_t row = 0; row < indices.size(); ++row) {
        devices_[indices[row] / terms].coefficients[indices[row] % terms] += gains[row] / variance * error_joules;
        for (std::size_t column = 0; column < indices.size(); ++column)
            covariance(indices[row], indices[column]) -= gains[row] * gains[column] / variance;
    }
}

double PowerModel::joules(DeviceSet devices, double now) {
    double sum = 0;
    for (const DeviceId id : devices) {
        if (!has(id)) break;
        devices_[id].advance_to(now);
        sum += devices_[id].settled_joules + devices_[id].modelled_joules();
    }
    return sum;
}

}  // namespace tandem::detail
