#include "records/trace.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <ostream>
#include <set>
#include <unordered_map>

namespace tandem::detail {
namespace {

using Json = nlohmann::json;

/// About 150 MB in memory, and near the most that a viewer opens.
constexpr std::size_t max_records = 2'000'000;
/// Sets the thread numbers of one unit's lanes apart from the next's.
constexpr int lanes_per_unit = 100'000;

/// Where a span is drawn, in microseconds.
struct Spot {
    int process;
    int thread;
    double start;
    double end;
};

class EventWriter {
public:
    explicit EventWriter(std::ostream& out) : out_(out) { out_ << R"({"displayTimeUnit":"ns","traceEvents":[)"; }
    ~EventWriter() { out_ << "\n]}\n"; }
    EventWriter(const EventWriter&) = delete;
    EventWriter& operator=(const EventWriter&) = delete;

    void write(const char* phase, const Spot& place, Json event) {
        event.update({{"ph", phase}, {"pid", place.process}, {"tid", place.thread}, {"ts", place.start}});
        out_ << std::exchange(separator_, ",\n") << event.dump(-1, ' ', false, Json::error_handler_t::replace);
    }

    void name(const char* what, const Spot& place, const std::string& text) {
        write("M", place, {{"name", what}, {"args", {{"name", text}}}});
    }

private:
    std::ostream& out_;
    const char* separator_ = "\n";
};

/// Spans of one lane must not overlap, so a unit gets as many lanes as it had spans at once.
class Lanes {
public:
    /// In the order of their starts.
    Spot place(const Trace::Span& span, double start, EventWriter& writer) {
        const int unit = static_cast<int>(span.unit);
        std::vector<double>& ends = ends_[{span.device, unit}];
        const auto lane =
            static_cast<int>(std::ranges::find_if(ends, [&](double end) { return end <= start; }) - ends.begin());
        const Spot place{span.device + 1, unit * lanes_per_unit + lane + 1, start, start + span.timing.seconds * 1e6};
        if (lane == std::ssize(ends)) {
            constexpr const char* names[] = {"compute", "upload", "download"};
            writer.name("thread_name", place, names[unit] + (lane > 0 ? " " + std::to_string(lane + 1) : ""));
            ends.emplace_back();
        }
        ends[lane] = place.end;
        return place;
    }

private:
    std::map<std::pair<DeviceId, int>, std::vector<double>> ends_;
};

}  // namespace

bool Trace::has_room() {
    const bool full = spans_.size() + dependencies_.size() >= max_records;
    if (full) ++dropped_;
    return !full;
}

void Trace::add(std::string_view name, const Span& span) {
    if (has_room()) spans_.push_back({span, &*names_.emplace(name).first});
}

void Trace::add_dependency(std::uint64_t from_task, std::uint64_t to_task) {
    if (from_task != 0 && from_task != to_task && has_room()) dependencies_.push_back({from_task, to_task});
}

void Trace::write(std::ostream& out, const std::vector<DeviceInfo>& devices) const {
    EventWriter writer{out};
    for (const DeviceInfo& device : devices)
        writer.name("process_name", {device.id + 1, 0, 0, 0}, device.name + ": " + device.model);

    std::vector<NamedSpan> spans(spans_.begin(), spans_.end());
    std::ranges::sort(spans, {}, [](const Span& span) { return span.timing.start; });
    struct Ends {
        Spot first;
        Spot last;
    };
    std::unordered_map<std::uint64_t, Ends> tasks;
    Lanes lanes;
    for (const NamedSpan& span : spans) {
        const Spot place = lanes.place(span, (span.timing.start - start_seconds_) * 1e6, writer);
        const Json details = span.unit == Unit::compute
                                 ? Json{{"task", span.task}, {"first", span.extent.first}, {"last", span.extent.last}}
                                 : Json{{"bytes", span.extent.size()}};
        writer.write("X", place, {{"name", *span.name}, {"dur", place.end - place.start}, {"args", details}});
        Ends& ends = tasks.try_emplace(span.task, Ends{place, place}).first->second;
        if (place.end > ends.last.end) ends.last = place;
    }

    // An arrow runs from the chunk that ended last to the one that started first.
    std::size_t arrow = 0;
    for (const Dependency& dependency : std::set(dependencies_.begin(), dependencies_.end())) {
        const auto from = tasks.find(dependency.from);
        const auto to = tasks.find(dependency.to);
        if (from == tasks.end() || to == tasks.end()) continue;
        const Json flow{{"name", "dependency"}, {"cat", "dependency"}, {"id", ++arrow}, {"bp", "e"}};
        writer.write("s", from->second.last, flow);
        writer.write("f", to->second.first, flow);
    }
}

}  // namespace tandem::detail
