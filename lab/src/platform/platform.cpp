#include <tandem/devices/device_info.hpp>
#include <tandem/lab/platform.hpp>
#include <tandem/queues/error.hpp>
#include <tandem/runtime/files.hpp>
#include <tandem/runtime/json_reader.hpp>

#include "platform/shipped.hpp"
#include "text.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::lab {
namespace {

using detail::JsonValue;

constexpr const char* format_name = "tandem-platform";
constexpr int format_version = 1;
constexpr std::uintmax_t max_file_bytes = 1 << 20;
constexpr std::size_t max_clock_states = 32;
constexpr const char* origin_names[] = {"assumed", "published", "measured"};

/// A figure, and the values that it may have.
template <class Owner>
struct Field {
    const char* key;
    Value Owner::*member;
    double least;
    double most;
};

constexpr Field<Platform> host_field{"host_gb_per_second", &Platform::host_gb_per_second, 1e-3, 1e6};
constexpr Field<Platform> limit_field{"shared_limit_watts", &Platform::shared_limit_watts, 0, 1e6};
constexpr Field<Processor> processor_fields[] = {{"units", &Processor::units, 1, 4096},
                                                 {"gflops", &Processor::gflops, 1e-3, 1e9},
                                                 {"memory_gb_per_second", &Processor::memory_gb_per_second, 1e-3, 1e6},
                                                 {"memory_latency_ns", &Processor::memory_latency_ns, 0, 1e6},
                                                 {"launch_us", &Processor::launch_us, 0, 1e6},
                                                 {"idle_watts", &Processor::idle_watts, 0, 1e5},
                                                 {"busy_watts", &Processor::busy_watts, 1e-3, 1e5}};
constexpr Field<Gpu> gpu_fields[] = {{"host_gb_per_second", &Gpu::host_gb_per_second, 1e-3, 1e6},
                                     {"host_latency_ns", &Gpu::host_latency_ns, 0, 1e6},
                                     {"link_gb_per_second", &Gpu::link_gb_per_second, 1e-3, 1e6},
                                     {"copy_latency_us", &Gpu::copy_latency_us, 0, 1e6}};

/// What `{"published": 4}` holds, and its origin. A bare value is assumed.
JsonValue unwrap(const JsonValue& json, Origin& origin) {
    if (!json.is_object()) return json;
    json.allow_only({origin_names[0], origin_names[1], origin_names[2]});
    const std::vector<std::string> keys = json.keys();
    if (keys.size() != 1) json.refuse("one value, such as {\"published\": 4}");
    origin = static_cast<Origin>(std::ranges::find(origin_names, keys.front()) - origin_names);
    return json[keys.front()];
}

template <class Owner>
void read_field(const JsonValue& json, const Field<Owner>& field, Owner& owner) {
    Value& value = owner.*field.member;
    value.number = unwrap(json[field.key], value.origin).number(field.least, field.most);
}

void read_processor(const JsonValue& json, Processor& processor) {
    processor.model = json["model"].text();
    for (const auto& field : processor_fields) read_field(json, field, processor);
    unwrap(json["units"], processor.units.origin).whole_number(1, 4096);
    if (processor.busy_watts.number <= processor.idle_watts.number)
        unwrap(json["busy_watts"], processor.busy_watts.origin).refuse("more than idle_watts");

    const JsonValue clocks = unwrap(json["clocks"], processor.clocks_origin);
    processor.clocks.clear();
    for (const JsonValue& state : clocks.list()) {
        const std::vector<JsonValue> pair = state.list();
        if (pair.size() != 2) state.refuse("a pair of MHz and volts");
        const ClockState last = processor.clocks.empty() ? ClockState{0, 0.01} : processor.clocks.back();
        processor.clocks.push_back({pair[0].number(last.megahertz + 1, 1e5), pair[1].number(last.volts, 10)});
    }
    if (processor.clocks.empty() || processor.clocks.size() > max_clock_states)
        clocks.refuse("one with 1 to 32 states");
}

Gpu read_gpu(const JsonValue& json, int most) {
    json.allow_only({"model", "count", "integrated", "units", "gflops", "memory_gb_per_second", "memory_latency_ns",
                     "launch_us", "idle_watts", "busy_watts", "clocks", "host_gb_per_second", "host_latency_ns",
                     "link_gb_per_second", "copy_latency_us"});
    Gpu gpu;
    read_processor(json, gpu);
    for (const auto& field : gpu_fields) read_field(json, field, gpu);
    if (const auto count = json.find("count")) gpu.count = static_cast<int>(count->whole_number(1, most));
    if (const auto integrated = json.find("integrated")) gpu.integrated = integrated->flag();
    return gpu;
}

std::string line(const std::string& indent, const char* key, const std::string& value) {
    return ",\n" + indent + json_string(key) + ": " + value;
}

std::string marked(Origin origin, const std::string& value) {
    return "{" + json_string(origin_names[static_cast<int>(origin)]) + ": " + value + "}";
}

template <class Owner>
std::string line(const std::string& indent, const Field<Owner>& field, const Owner& owner) {
    const Value& value = owner.*field.member;
    return line(indent, field.key, marked(value.origin, exact(value.number)));
}

/// Without its closing brace.
std::string open_processor(const std::string& indent, const Processor& processor) {
    std::string text = "{\n" + indent + "\"model\": " + json_string(processor.model);
    for (const auto& field : processor_fields) text += line(indent, field, processor);
    std::string states;
    for (const auto& [megahertz, volts] : processor.clocks)
        states += (states.empty() ? "[" : ", [") + exact(megahertz) + ", " + exact(volts) + "]";
    return text + line(indent, "clocks", marked(processor.clocks_origin, "[" + states + "]"));
}

}  // namespace

std::vector<std::string> Platform::names() {
    std::vector<std::string> all;
    for (const ShippedFile& file : shipped_platforms()) all.emplace_back(file.name);
    return all;
}

Platform Platform::load(const std::filesystem::path& name_or_file) {
    std::string name = name_or_file.string();
    std::ranges::transform(name, name.begin(), [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    });
    for (const ShippedFile& file : shipped_platforms()) {
        if (file.name == name) return parse(file.content);
    }
    if (std::error_code ignored; !std::filesystem::exists(name_or_file, ignored))
        throw Error("there is no platform or file '" + name_or_file.string() + "'; the platforms are " +
                    listed(names()));
    try {
        return parse(detail::read_file(name_or_file, max_file_bytes));
    } catch (const Error& error) {
        throw Error("the platform '" + name_or_file.string() + "' cannot be used: " + error.what());
    }
}

Platform Platform::parse(std::string_view text) {
    const JsonValue json = JsonValue::parse(text, format_name, format_version);
    json.allow_only(
        {"format", "version", "name", "description", "host_gb_per_second", "shared_limit_watts", "cpu", "gpus"});
    Platform platform{json["name"].text()};
    if (const auto description = json.find("description")) platform.description = description->text();
    read_field(json, host_field, platform);
    if (json.find(limit_field.key)) read_field(json, limit_field, platform);
    json["cpu"].allow_only({"model", "units", "gflops", "memory_gb_per_second", "memory_latency_ns", "launch_us",
                            "idle_watts", "busy_watts", "clocks"});
    read_processor(json["cpu"], platform.cpu);

    int room = DeviceSet::capacity - 1;
    double idle_watts = platform.cpu.idle_watts.number;
    for (const JsonValue& gpu : json["gpus"].list()) {
        if (room == 0) json["gpus"].refuse("one of at most 63 GPUs");
        const Gpu& added = platform.gpus.emplace_back(read_gpu(gpu, room));
        room -= added.count;
        idle_watts += added.count * added.idle_watts.number;
    }
    if (Value& limit = platform.shared_limit_watts; limit.number > 0 && limit.number <= idle_watts)
        unwrap(json[limit_field.key], limit.origin)
            .refuse("more than the " + rounded(idle_watts) + " W that are drawn idle");
    return platform;
}

std::string Platform::to_text() const {
    std::string text = "{\n  \"format\": " + json_string(format_name) +
                       line("  ", "version", std::to_string(format_version)) + line("  ", "name", json_string(name)) +
                       line("  ", "description", json_string(description)) + line("  ", host_field, *this);
    if (shared_limit_watts.number > 0) text += line("  ", limit_field, *this);
    text += line("  ", "cpu", open_processor("    ", cpu) + "\n  }");
    std::string cards;
    for (const Gpu& gpu : gpus) {
        cards += (cards.empty() ? "" : ", ") + open_processor("    ", gpu) +
                 line("    ", "count", std::to_string(gpu.count)) +
                 line("    ", "integrated", gpu.integrated ? "true" : "false");
        for (const auto& field : gpu_fields) cards += line("    ", field, gpu);
        cards += "\n  }";
    }
    return text + line("  ", "gpus", "[" + cards + "]") + "\n}\n";
}

}  // namespace tandem::lab
