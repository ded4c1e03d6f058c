#include <tandem/lab/experiments.hpp>
#include <tandem/lab/report.hpp>

#include "report/chart.hpp"
#include "text.hpp"

#include <algorithm>

namespace tandem::lab {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tandem lab report</title><style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1b1b; background: #f6f7f9; margin: 0 auto; padding: 1em 1.5em 3em;
       max-width: 1660px; overflow-wrap: anywhere }
h2 { margin: 2em 0 0.2em; border-bottom: 2px solid #0072b2 } h3 { margin: 1.4em 0 0.4em } a { color: #005c91 }
nav a, .files a { margin-right: 1em } .files { font-size: 13px }
.row { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(460px, 100%), 1fr)); gap: 1em; margin: 1em 0 }
figure { margin: 0; background: #fff; border: 1px solid #d9dce1; border-radius: 6px; overflow: hidden }
figure svg { display: block; width: 100%; height: auto } figcaption { padding: 0 0.9em 0.7em } figcaption p { margin: 0.3em 0 }
.wide { overflow-x: auto } table { border-collapse: collapse; background: #fff; font-size: 14px; overflow-wrap: normal }
th, td { border: 1px solid #d9dce1; padding: 0.25em 0.7em; text-align: left; vertical-align: top }
th { background: #eceff3 } summary { cursor: pointer; font-size: 13px } .quiet { color: #555 }
</style></head><body><h1>Tandem lab report</h1>
<p>Each chart says how it was got: <b>measured</b> on that machine, measured on a <b>stand-in</b> APU (a few units of a real
GPU, a few cores and zero-copy memory), or <b>simulated</b>. Points are medians, and whiskers their confidence intervals.
Charts in one row share their scale, unless they cover different things.</p>
)";

using Row = std::vector<std::string>;

std::string element(const std::string& tag, const std::string& text) {
    return "<" + tag + ">" + escaped(text) + "</" + tag + ">";
}

std::string table(const Row& headings, const std::vector<Row>& rows) {
    std::string html = "<div class=\"wide\"><table><tr>";
    for (const std::string& heading : headings) html += element("th", heading);
    for (const Row& row : rows) {
        html += "</tr>\n<tr>";
        for (const std::string& cell : row) html += element("td", cell);
    }
    return html + "</tr></table></div>\n";
}

std::string download(const std::string& label, const std::string& file, const char* type, std::string_view content) {
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string link = "<a download=\"" + escaped(file) + "\" href=\"data:" + type + ";charset=utf-8,";
    for (const unsigned char letter : content) {
        const bool is_plain = letter > ' ' && letter < 0x7f &&
                              std::string_view{"\"#%&'<>"}.find(static_cast<char>(letter)) == std::string_view::npos;
        link += is_plain ? std::string(1, static_cast<char>(letter))
                         : std::string{'%', digits[letter >> 4], digits[letter & 15]};
    }
    return link + "\">" + escaped(label) + "</a>";
}

/// The values of `key` in the order in which they first appear.
template <class Element, class Key>
auto distinct(const std::vector<Element>& elements, Key key) {
    std::vector<std::decay_t<std::invoke_result_t<Key, const Element&>>> keys;
    for (const Element& one : elements) {
        if (std::ranges::find(keys, key(one)) == keys.end()) keys.push_back(key(one));
    }
    return keys;
}

Row machine_row(const Result* result) {
    std::vector<std::string> devices;
    devices.reserve(result->devices.size());
    for (const auto& [name, model, units] : result->devices)
        devices.push_back((name + ": ").append(model).append(", " + std::to_string(units) + " units"));
    std::vector<std::string> versions;
    versions.reserve(result->versions.size());
    for (const auto& [name, version] : result->versions) versions.push_back((name + " ").append(version));
    return {result->machine,  to_string(result->way),
            listed(devices),  result->governor.empty() ? "not known" : result->governor,
            listed(versions), result->date.substr(0, result->date.find('T'))};
}

struct Shown {
    const Result* result;
    const Figure* figure;
};

std::string numbers_of(const Figure& figure) {
    std::vector<Row> rows;
    for (const Series& series : figure.series) {
        for (const Point& point : series.points) {
            const Summary summary = summarize(point.samples);
            const bool has_interval = point.samples.size() > 1;
            rows.push_back({series.name, figure.kind == Figure::Kind::lines ? rounded(point.x) : point.label,
                            rounded(summary.median),
                            has_interval ? rounded(summary.low) + " to " + rounded(summary.high) + " (" +
                                               percent(summary.confidence) + ")"
                                         : "",
                            std::to_string(point.samples.size())});
        }
    }
    return "<details><summary>Numbers</summary>" +
           table({"", caption_of(figure.x), caption_of(figure.y), "interval", "samples"}, rows) + "</details>";
}

std::string card(const Shown& shown, const std::vector<Shown>& beside) {
    const Figure& figure = *shown.figure;
    Extent values;
    for (const auto& [result, other] : beside) {
        if (other->scope == figure.scope && other->y.unit == figure.y.unit) values.include(value_extent(*other));
    }
    std::string html =
        "<figure>" + draw_chart(figure, *shown.result, values) + "<figcaption>" + element("p", figure.finding);
    if (!figure.series.empty())
        html += numbers_of(figure) + "<span class=\"files\">" +
                download("SVG", "chart.svg", "image/svg+xml", to_svg(figure, *shown.result)) + "</span>";
    return html + "</figcaption></figure>\n";
}

std::string charts(const std::vector<const Result*>& results) {
    std::vector<Shown> all;
    for (const Result* result : results) {
        for (const Figure& figure : result->figures) all.push_back({result, &figure});
    }
    std::string html = "<div class=\"row\">";
    for (const std::string& title : distinct(all, [](const Shown& shown) { return shown.figure->title; })) {
        std::vector<Shown> alike;
        std::ranges::copy_if(all, std::back_inserter(alike),
                             [&](const Shown& shown) { return shown.figure->title == title; });
        for (const Shown& shown : alike) html += card(shown, alike);
        if (results.size() == 1) continue;
        html += "</div>";
        std::erase_if(alike, [](const Shown& shown) { return shown.figure->series.empty(); });
        if (distinct(alike, [](const Shown& shown) { return shown.figure->scope; }).size() > 1)
            html += "<p class=\"quiet\">These cover different things, so they cannot be ranked.</p>";
        html += "<div class=\"row\">";
    }
    return html + "</div>\n";
}

std::string advice_table(const std::vector<const Result*>& results) {
    std::vector<Row> rows;
    for (const Result* result : results) {
        for (const Advice& advice : result->advice) {
            Row& row = rows.emplace_back(Row{result->machine, advice.kernel, advice.device, to_string(advice.bound)});
            for (const double gain : advice.gains) row.push_back(times(gain));
        }
    }
    if (rows.empty()) return "";
    return "<h3>What bounds each kernel</h3><p class=\"quiet\">Simulated, from a recording of the job on one device. "
           "The last five "
           "columns say how many times as fast the whole job would be without that bound.</p>" +
           table({"machine", "kernel", "device", "bound by", "link", "memory", "arithmetic", "overhead",
                  "too little work"},
                 rows);
}

std::string section(const std::string& name, std::size_t number, const std::vector<const Result*>& results) {
    std::string html = "<h2 id=\"section" + std::to_string(number) + "\">" + escaped(name) + "</h2>";
    const auto known = std::ranges::find(experiments(), name, &Experiment::name);
    if (known != experiments().end()) html += element("p", std::string{known->summary} + ".");
    html += charts(results) + advice_table(results) + "<ul class=\"quiet\">";
    for (const Result* result : results) {
        html += "<li>" + escaped(result->machine + ", after " + std::to_string(result->warm_up_runs) +
                                 " or more runs to warm up. ");
        for (const std::string& note : result->notes) html += escaped(note + " ");
        html += "<span class=\"files\">" + download("JSON", "result.json", "application/json", result->to_json()) +
                download("CSV", "result.csv", "text/csv", to_csv({result, 1})) + "</span></li>";
    }
    return html + "</ul>\n";
}

}  // namespace

std::string to_html(std::span<const Result> results) {
    std::vector<const Result*> all(results.size());
    std::ranges::transform(results, all.begin(), [](const Result& result) { return &result; });
    const std::vector<std::string> names = distinct(all, [](const Result* result) { return result->experiment; });

    std::string html{head};
    html += "<nav>";
    for (std::size_t number = 0; number < names.size(); ++number)
        html += "<a href=\"#section" + std::to_string(number) + "\">" + escaped(names[number]) + "</a> ";
    html += "</nav><h2>Machines</h2><p></p>" +
            table({"machine", "way", "devices", "governor", "versions", "date"}, distinct(all, machine_row));
    for (std::size_t number = 0; number < names.size(); ++number) {
        std::vector<const Result*> own;
        std::ranges::copy_if(all, std::back_inserter(own),
                             [&](const Result* result) { return result->experiment == names[number]; });
        html += section(names[number], number, own);
    }
    return html + "</body></html>\n";
}

}  // namespace tandem::lab
