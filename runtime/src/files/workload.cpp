#include <tandem/queues/error.hpp>
#include <tandem/runtime/files.hpp>
#include <tandem/runtime/json_reader.hpp>
#include <tandem/runtime/workload.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <climits>

namespace tandem {
namespace {

using detail::JsonValue;
using Json = nlohmann::ordered_json;
using Names = std::vector<std::string_view>;
using Kind = Workload::Step::Kind;

constexpr const char* format_name = "tandem-workload";
constexpr int format_version = 2;
constexpr std::uintmax_t max_file_bytes = std::uintmax_t{1} << 30;
/// A million steps with a dozen accesses each.
constexpr Index max_values = 100'000'000;
/// Wide enough for any real figure, narrow enough that no product of a few overflows.
constexpr double largest_number = 1e30;
constexpr Index largest_count = Index{1} << 56;
constexpr double longest_seconds = 1e6;

// By the values of their enumerations.
Names names_of(DeviceKind /*any*/) {
    return {"cpu", "gpu", "emulated"};
}
Names names_of(Placement /*any*/) {
    return {"automatic", "mirrored", "zero_copy", "managed", "system"};
}
Names names_of(AccessMode /*any*/) {
    return {"read", "write", "update", "append", "reduce", "overwrite"};
}
Names names_of(Workload::Buffer::Start /*any*/) {
    return {"filled", "blank", "wrapped"};
}
Names names_of(Kind /*any*/) {
    return {"kernel", "host_task", "host_access", "marker", "wait"};
}

template <class Enumeration>
std::string name_of(Enumeration value) {
    return std::string{names_of(value)[static_cast<std::size_t>(value)]};
}

template <class Enumeration>
Enumeration named_by(const JsonValue& json) {
    return static_cast<Enumeration>(json.choice(names_of(Enumeration{})));
}

Json to_json(const Workload::Step& step) {
    Json json{{"kind", name_of(step.kind)},
              {"delay_seconds", step.delay_seconds},
              {"accesses", Json::array()},
              {"after", step.after},
              {"follows_all", step.follows_all}};
    for (const Workload::Access& access : step.accesses) {
        json["accesses"].push_back({{"buffer", access.buffer},
                                    {"mode", name_of(access.mode)},
                                    {"first", access.bytes.first},
                                    {"last", access.bytes.last},
                                    {"follows_chunk", access.follows_chunk},
                                    {"halo_bytes", access.halo_bytes}});
    }
    if (step.kind == Kind::host_task) json["seconds"] = step.seconds;
    if (step.kind != Kind::kernel) return json;
    json.update(Json{{"kernel", step.kernel},
                     {"items", step.items},
                     {"slices", step.slices},
                     {"granule", step.granule},
                     {"cpu_pieces", step.cpu_pieces},
                     {"work", step.work},
                     {"divisible", step.divisible},
                     {"may_use_cpu", step.may_use_cpu},
                     {"may_use_accelerators", step.may_use_accelerators}});
    return json;
}

Index count(const JsonValue& json) {
    return json.whole_number(0, largest_count);
}

int position(const JsonValue& json) {
    return static_cast<int>(json.whole_number(0, INT_MAX));
}

double number(const JsonValue& json) {
    return json.number(0, largest_number);
}

/// For what version 1 lacks.
std::optional<double> number_in(const JsonValue& object, std::string_view key) {
    const std::optional<JsonValue> found = object.find(key);
    return found ? std::optional{number(*found)} : std::nullopt;
}

/// Its "write" fetched nothing.
void upgrade_version_1(Workload& workload) {
    for (Workload::Step& step : workload.steps) {
        for (Workload::Access& access : step.accesses) {
            if (access.mode == AccessMode::write) access.mode = AccessMode::overwrite;
        }
    }
}

Workload::Step step_from(const JsonValue& json) {
    Workload::Step step{.kind = named_by<Kind>(json["kind"]),
                        .delay_seconds = number(json["delay_seconds"]),
                        .follows_all = json["follows_all"].flag()};
    for (const JsonValue& access : json["accesses"].list()) {
        step.accesses.push_back({position(access["buffer"]),
                                 named_by<AccessMode>(access["mode"]),
                                 {count(access["first"]), count(access["last"])},
                                 access["follows_chunk"].flag(),
                                 count(access["halo_bytes"])});
    }
    for (const JsonValue& earlier : json["after"].list()) step.after.push_back(position(earlier));
    if (step.kind == Kind::host_task) step.seconds = number(json["seconds"]);
    if (step.kind != Kind::kernel) return step;
    step.kernel = position(json["kernel"]);
    step.items = count(json["items"]);
    step.slices = count(json["slices"]);
    step.granule = count(json["granule"]);
    step.cpu_pieces = count(json["cpu_pieces"]);
    step.work = number(json["work"]);
    step.divisible = json["divisible"].flag();
    step.may_use_cpu = json["may_use_cpu"].flag();
    step.may_use_accelerators = json["may_use_accelerators"].flag();
    return step;
}

bool is_within(double value, double least, double most = largest_number) {
    return value >= least && value <= most;
}

/// Null if all is well.
const char* fault_of(const Workload& workload, const Workload::Step& step, int own_position) {
    if (!is_within(step.delay_seconds, 0, longest_seconds) || !is_within(step.seconds, 0, longest_seconds))
        return "has an impossible time";
    if (!std::ranges::all_of(step.after, [&](int earlier) { return earlier >= 0 && earlier < own_position; }))
        return "follows a step that is not before it";
    for (const Workload::Access& access : step.accesses) {
        if (access.buffer < 0 || access.buffer >= std::ssize(workload.buffers))
            return "names a buffer that is not there";
        const Range& bytes = access.bytes;
        if (bytes.first < 0 || bytes.last < bytes.first || bytes.last > workload.buffers[access.buffer].bytes ||
            access.halo_bytes < 0)
            return "reaches outside a buffer";
    }
    if (step.kind != Kind::kernel) return nullptr;
    if (step.kernel < 0 || step.kernel >= std::ssize(workload.kernels)) return "names a kernel that is not there";
    if (std::min({step.items, step.slices, step.granule, step.cpu_pieces}) < 1 ||
        !is_within(step.work, 1 / largest_number))
        return "has no work";
    const auto& seconds = workload.kernels[step.kernel].seconds_per_work;
    if (std::ranges::none_of(seconds, &std::optional<double>::has_value)) return "names a kernel that has no time";
    const double thread_seconds = workload.kernels[step.kernel].thread_seconds_per_work.value_or(0);
    const double zero_copy_seconds = workload.kernels[step.kernel].zero_copy_seconds_per_work.value_or(0);
    if (std::max({*std::ranges::max(seconds), thread_seconds / workload.devices.front().units, zero_copy_seconds}) *
            step.work >
        longest_seconds)
        return "has an impossible time";
    return nullptr;
}

}  // namespace

void Workload::validate() const {
    const auto check = [](const char* list, std::size_t index, const char* fault) {
        if (fault != nullptr) throw Error(std::string{list} + "[" + std::to_string(index) + "] " + fault);
    };
    for (std::size_t index = 0; index < devices.size(); ++index) {
        const Device& device = devices[index];
        const bool is_sound = device.units >= 1 && is_within(device.operations_per_second, 1) &&
                              is_within(device.memory_bytes_per_second, 1) &&
                              is_within(device.host_bytes_per_second, 1) && is_within(device.cache_bytes, 0) &&
                              is_within(device.cache_bytes_per_second, device.cache_bytes > 0 ? 1 : 0);
        check("devices", index, is_sound ? nullptr : "has a size or rate below 1");
    }
    for (std::size_t index = 0; index < kernels.size(); ++index) {
        const auto& seconds = kernels[index].seconds_per_work;
        const auto is_sound = [](std::optional<double> one) { return is_within(one.value_or(0), 0); };
        check("kernels", index,
              seconds.size() <= devices.size() && std::ranges::all_of(seconds, is_sound) &&
                      is_sound(kernels[index].thread_seconds_per_work) &&
                      is_sound(kernels[index].zero_copy_seconds_per_work) && is_within(kernels[index].launches, 1)
                  ? nullptr
                  : "has an impossible time");
    }
    for (int index = 0; index < std::ssize(steps); ++index) check("steps", index, fault_of(*this, steps[index], index));
}

std::string Workload::to_text() const {
    Json json{{"format", format_name}, {"version", format_version}};
    for (const char* list : {"devices", "buffers", "kernels", "steps"}) json[list] = Json::array();
    for (const Device& device : devices) {
        json["devices"].push_back({{"kind", name_of(device.kind)},
                                   {"model", device.model},
                                   {"units", device.units},
                                   {"operations_per_second", device.operations_per_second},
                                   {"memory_bytes_per_second", device.memory_bytes_per_second},
                                   {"host_bytes_per_second", device.host_bytes_per_second},
                                   {"cache_bytes", device.cache_bytes},
                                   {"cache_bytes_per_second", device.cache_bytes_per_second}});
    }
    for (const Buffer& buffer : buffers)
        json["buffers"].push_back(
            {{"bytes", buffer.bytes}, {"placement", name_of(buffer.placement)}, {"start", name_of(buffer.start)}});
    for (const Kernel& kernel : kernels) {
        Json seconds = Json::array();
        for (const std::optional<double> one : kernel.seconds_per_work) seconds.push_back(one ? Json(*one) : Json());
        json["kernels"].push_back({{"name", kernel.name},
                                   {"seconds_per_work", seconds},
                                   {"zero_copy", kernel.zero_copy},
                                   {"launches", kernel.launches},
                                   {"has_workgroups", kernel.has_workgroups}});
        if (kernel.thread_seconds_per_work)
            json["kernels"].back()["thread_seconds_per_work"] = *kernel.thread_seconds_per_work;
        if (kernel.zero_copy_seconds_per_work)
            json["kernels"].back()["zero_copy_seconds_per_work"] = *kernel.zero_copy_seconds_per_work;
    }
    for (const Step& step : steps) json["steps"].push_back(to_json(step));
    return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Workload Workload::parse(std::string_view text) {
    const JsonValue json = JsonValue::parse(text, format_name, format_version, max_values);
    Workload workload;
    for (const JsonValue& device : json["devices"].list()) {
        workload.devices.push_back({named_by<DeviceKind>(device["kind"]), device["model"].text(),
                                    position(device["units"]), number(device["operations_per_second"]),
                                    number(device["memory_bytes_per_second"]), number(device["host_bytes_per_second"]),
                                    number_in(device, "cache_bytes").value_or(0),
                                    number_in(device, "cache_bytes_per_second").value_or(0)});
    }
    for (const JsonValue& buffer : json["buffers"].list()) {
        workload.buffers.push_back({count(buffer["bytes"]), named_by<Placement>(buffer["placement"])});
        if (const auto start = buffer.find("start")) workload.buffers.back().start = named_by<Buffer::Start>(*start);
    }
    for (const JsonValue& kernel : json["kernels"].list()) {
        Kernel& added = workload.kernels.emplace_back(Kernel{kernel["name"].text(),
                                                             {},
                                                             kernel["zero_copy"].flag(),
                                                             number_in(kernel, "thread_seconds_per_work"),
                                                             number_in(kernel, "launches").value_or(1)});
        if (const auto has_workgroups = kernel.find("has_workgroups")) added.has_workgroups = has_workgroups->flag();
        added.zero_copy_seconds_per_work = number_in(kernel, "zero_copy_seconds_per_work");
        for (const JsonValue& seconds : kernel["seconds_per_work"].list())
            added.seconds_per_work.push_back(seconds.is_null() ? std::nullopt : std::optional{number(seconds)});
    }
    for (const JsonValue& step : json["steps"].list()) workload.steps.push_back(step_from(step));
    if (json["version"].whole_number(1, format_version) == 1) upgrade_version_1(workload);
    workload.validate();
    return workload;
}

Workload Workload::load(const std::filesystem::path& file) {
    try {
        return parse(detail::read_file(file, max_file_bytes));
    } catch (const Error& error) {
        throw Error("the workload '" + file.string() + "' cannot be used: " + error.what());
    }
}

}  // namespace tandem
